// What the stream callback that is running has touched.
#pragma once

#include <algorithm>

#include "cpu/analyses/access_history.h"
#include "cpu/core/byte_set.h"

namespace cudacpu {

class CallbackAccesses {
 public:
  // Of ordinary memory only the argument is watched: the rest may belong to a library.
  void begin(Range argument) {
    argument_ = argument;
    read_.reset(argument.size());
  }

  void note(const Buffer& buffer, Range range, Access access, bool under_mutex) {
    (under_mutex ? under_mutex_ : unguarded_).mark(buffer, range, access);
  }

  // Shrinks `clear` to addresses around the access that are no part of the argument.
  void note_ordinary(Range range, Access access, bool under_mutex, Range& clear) {
    if (range.begin >= argument_.end) clear.begin = std::max(clear.begin, argument_.end);
    if (range.begin < argument_.end) clear.end = std::min(clear.end, argument_.begin);
    if (!argument_.holds(range)) return;
    const Range offsets{range.begin - argument_.begin, range.end - argument_.begin};
    // What it writes is a signal, which the host may look at whenever it likes.
    if (access != reading) read_.remove(offsets);
    if (access == reading && !under_mutex) read_.add(offsets);
  }

  void note_freed(Address block) {
    if (argument_.holds(block)) begin({});
  }

  Footprint take_under_mutex() { return under_mutex_.take_footprint(); }

  Footprint take_unguarded() {
    Footprint footprint = unguarded_.take_footprint();
    std::vector<Range> reads = footprint.ranges[reading].all();
    for (Address at = 0; at < argument_.size();) {
      const Range gap = read_.first_gap({at, argument_.size()});
      if (gap.begin > at) reads.push_back({argument_.begin + at, argument_.begin + gap.begin});
      at = gap.end;
    }
    footprint.ranges[reading] = reads;
    begin({});
    return footprint;
  }

 private:
  GlobalHistory unguarded_, under_mutex_;
  Range argument_;
  ByteSet read_;
};

}  // namespace cudacpu
