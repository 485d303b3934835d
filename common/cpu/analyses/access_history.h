// Who has touched each byte of some memory. One record covers a warp's neighbouring lanes, so a
// coalesced kernel needs about as much of this as it touches.
#pragma once

#include <sys/mman.h>

#include <new>

#include "cpu/analyses/thread_order.h"

namespace cudacpu {

// Part of one warp's access, within 64 aligned bytes.
struct Visit {
  Lanes lanes_at(int byte) const {
    if (sharers == 0) return Lanes{1} << (origin + (byte >> log_bytes));
    return static_cast<Lanes>(bits_between(origin, origin + sharers));
  }

  bool has_same_lanes(const Visit& other) const {
    return origin == other.origin && sharers == other.sharers && log_bytes == other.log_bytes;
  }

  bool has_same_role(const Visit& other) const {
    return kind == other.kind && strength == other.strength && within_block == other.within_block &&
           listens == other.listens;
  }

  std::uint64_t bytes;  // a bit for each
  const std::string* line;
  std::uint32_t block;
  Time time;
  std::uint32_t next;  // an older visit, or 0
  std::uint8_t warp;
  std::int8_t origin;         // the lane that has, or would have, the first byte
  std::uint16_t sharers : 6;  // lanes that all touch the same bytes; 0 if each has the next element
  std::uint16_t log_bytes : 3;
  std::uint16_t kind : 2;
  std::uint16_t strength : 2;
  std::uint16_t within_block : 1;
  std::uint16_t listens : 1;
  std::uint16_t under_lock : 1;
};

// 64 aligned bytes.
struct Stretch {
  std::array<std::uint64_t, access_kinds> touched;
  // Read or updated by an earlier visitor. Any later write races with that one, so no more
  // visits need a record.
  std::uint64_t settled;
  std::uint32_t visitor;  // the latest block or, in shared memory, warp
  std::uint32_t newest;   // visit
};

// Zeroed pages that cost memory only once they are touched.
template <class T>
class SparseArray {
 public:
  explicit SparseArray(std::size_t count)
      : items_(static_cast<T*>(mmap(nullptr, count * sizeof(T), PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))),
        count_(count) {
    if (items_ == MAP_FAILED) throw std::bad_alloc();
  }
  ~SparseArray() { munmap(items_, count_ * sizeof(T)); }
  SparseArray(const SparseArray&) = delete;
  SparseArray& operator=(const SparseArray&) = delete;

  T* data() const { return items_; }

 private:
  T* items_;
  std::size_t count_;
};

// Visits by number. 0 stands for none.
class VisitPool {
 public:
  Visit& operator[](std::uint32_t number) { return (*chunks_[number / chunk])[number % chunk]; }

  void add_to(Stretch& stretch, const Visit& visit) {
    std::uint32_t number = unused_;
    if (number != 0) {
      unused_ = (*this)[number].next;
    } else {
      number = count_++;
      if (number / chunk == chunks_.size()) chunks_.emplace_back(new Chunk);
    }
    Visit& added = (*this)[number] = visit;
    added.next = std::exchange(stretch.newest, number);
  }

  // Takes the visit that `link` leads to out of its list.
  void remove(std::uint32_t& link) {
    const std::uint32_t number = link;
    link = std::exchange((*this)[number].next, unused_);
    unused_ = number;
  }

  void clear() {
    count_ = 1;
    unused_ = 0;
  }

 private:
  static constexpr std::uint32_t chunk = 1024;
  using Chunk = std::array<Visit, chunk>;

  std::vector<std::unique_ptr<Chunk>> chunks_;
  std::uint32_t count_ = 1;
  std::uint32_t unused_ = 0;
};

}  // namespace cudacpu
