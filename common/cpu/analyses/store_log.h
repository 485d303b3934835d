// Remembers the latest stores and copies, so that a wrong value can be traced to its thread.
#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "cpu/core/observer.h"
#include "trace/author.h"

namespace cudacpu {

class StoreLog : public Observer {
 public:
  void begin(const Launch& launch, int number);
  bool watches_accesses() const override { return true; }
  void on_access(const WarpAccess& access) override;

  // `from` is 0 for a fill.
  void note_copy(Range to, Address from);
  void clear() { entries_.clear(); }

  std::optional<course::Author> author_of(Address address) const;

 private:
  struct NumberedLaunch {
    Launch launch;
    int number;
  };
  struct Entry {
    Range bytes;
    Address source;  // of a copy
    std::shared_ptr<const NumberedLaunch> launch = nullptr;
    Thread first = {};
    std::size_t bytes_each = 0;  // 0 if the threads' elements are not side by side
    bool is_atomic = false;
  };

  void add(Entry entry);

  std::shared_ptr<const NumberedLaunch> running_;
  std::deque<Entry> entries_;
};

}  // namespace cudacpu
