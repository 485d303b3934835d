// What some blocks did to one buffer.
#pragma once

#include <optional>

#include "cpu/api/screening/ledger.h"

namespace cudacpu {

struct BufferUse {
  BufferUse(const Buffer& buffer, Ledger& ledger)
      : buffer(buffer),
        is_mixed(ledger.is_mixed(buffer.bytes.begin)),
        touched{{{buffer.bytes, nullptr},
                 {buffer.bytes, ledger.undo_log.saver()},
                 {buffer.bytes, ledger.undo_log.saver()}}} {}

  // Null if every byte counts as written.
  const ByteSet* written() const {
    const Contents* contents = buffer.contents.get();
    return contents == nullptr || contents->written.is_full() ? nullptr : &contents->written;
  }

  // For what other blocks touched, as a Range or as TouchedBytes.
  template <class Bytes>
  void doubt_if_it_meets(const Bytes& bytes, Access kind) const {
    for (const Access own : {reading, writing, atomic_update}) {
      if ((own != kind || own == writing) && touched[own].overlaps(bytes)) throw Doubt{};
    }
  }

  void merge(BufferUse& other) {
    for (const Access kind : {reading, writing, atomic_update})
      doubt_if_it_meets(other.touched[kind], kind);
    for (const Access kind : {reading, writing, atomic_update})
      touched[kind].take_all_from(other.touched[kind]);
    if (other.first_store && (!first_store || other.first_store < first_store))
      first_store = other.first_store;
  }

  const Buffer& buffer;
  const bool is_mixed;
  std::array<TouchedBytes, access_kinds> touched;
  std::array<bool, access_kinds> has_entered = {};
  std::optional<std::pair<u64, std::size_t>> first_store;  // its chunk, and its elements' size
};

}  // namespace cudacpu
