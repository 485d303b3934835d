// What some blocks did to one buffer.
#pragma once

#include <optional>

#include "cpu/api/screening/ledger.h"

namespace cudacpu {

// The bytes of an exclusive buffer that a warp's lanes touched last, and so may touch again.
class Claim {
 public:
  bool covers(const WarpAccess& access) const {
    const Thread& first = access.first_of_warp;
    if (first.block != block_ || first.number != thread_ || access.bytes > bytes_) return false;
    Address differences = 0;
    for (const Run& run : access) {
      for (int lane = run.first_lane; lane < run.end_lane; ++lane)
        differences |= access.address(lane) ^ addresses_[lane];
    }
    return differences == 0;
  }

  void replace_by(const WarpAccess& access) {
    block_ = access.first_of_warp.block;
    thread_ = access.first_of_warp.number;
    bytes_ = access.bytes;
    addresses_ = {};
    for (const Run& run : access) {
      for (int lane = run.first_lane; lane < run.end_lane; ++lane)
        addresses_[lane] = access.address(lane);
    }
  }

 private:
  u64 block_ = 0;
  unsigned thread_ = 0;
  std::size_t bytes_ = 0;
  std::array<Address, warp_size> addresses_ = {};
};

struct BufferUse {
  BufferUse(const Buffer& buffer, Ledger& ledger)
      : buffer(buffer),
        sharing(ledger.sharing_of(buffer.bytes.begin)),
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
  const Sharing sharing;
  Claim claim;
  std::array<TouchedBytes, access_kinds> touched;
  std::array<bool, access_kinds> has_entered = {};
  std::optional<std::pair<u64, std::size_t>> first_store;  // its chunk, and its elements' size
};

}  // namespace cudacpu
