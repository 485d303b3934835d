// Who has touched each byte of some memory. One record covers a warp's neighbouring lanes, so a
// coalesced kernel needs about as much of this as it touches.
#pragma once

#include <map>
#include <memory>
#include <vector>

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

  // From the first lane that still has a byte to the last.
  Lanes lanes() const {
    if (sharers != 0) return lanes_at(0);
    return static_cast<Lanes>(bits_between(first_of(lanes_at(__builtin_ctzll(bytes))),
                                           first_of(lanes_at(63 - __builtin_clzll(bytes))) + 1));
  }

  // One of its lanes stands for all the threads of both.
  void absorb(const Visit& other) {
    origin = static_cast<std::int8_t>(first_of(lanes()));
    sharers = 1;
    bytes |= other.bytes;
    is_summary = 1;
  }

  std::uint64_t bytes;  // a bit for each
  const std::string* line;
  std::uint32_t block;
  Time time;
  std::uint32_t next;  // an older visit, or 0
  std::uint8_t warp : 5;
  std::uint8_t is_summary : 1;  // of threads that have ended, and are no longer told apart
  std::int8_t origin;           // the lane that has, or would have, the first byte
  std::uint16_t sharers : 6;  // lanes that all touch the same bytes; 0 if each has the next element
  std::uint16_t log_bytes : 3;
  std::uint16_t kind : 2;
  std::uint16_t strength : 2;
  std::uint16_t within_block : 1;
  std::uint16_t listens : 1;
  std::uint16_t under_lock : 1;
};

// 64 aligned bytes.
struct Granule {
  std::array<std::uint64_t, access_kinds> touched;
  // Read or updated by an earlier visitor. Any later write races with that one, so no more
  // visits need a record.
  std::uint64_t settled;
  std::uint32_t visitor;  // the latest block or, in shared memory, warp
  std::uint32_t newest;   // visit
};

// Visits by number. 0 stands for none.
class VisitPool {
 public:
  Visit& operator[](std::uint32_t number) { return (*chunks_[number / chunk])[number % chunk]; }

  void add_to(Granule& granule, const Visit& visit) {
    std::uint32_t number = unused_;
    if (number != 0) {
      unused_ = (*this)[number].next;
    } else {
      number = count_++;
      if (number / chunk == chunks_.size()) chunks_.emplace_back(new Chunk);
    }
    Visit& added = (*this)[number] = visit;
    added.next = std::exchange(granule.newest, number);
  }

  // Takes the visit that `link` leads to out of its list.
  void remove(std::uint32_t& link) {
    const std::uint32_t number = link;
    link = std::exchange((*this)[number].next, unused_);
    unused_ = number;
  }

  // Joins the visits that have one line and role, and that no later thread can tell apart.
  template <class Alike>
  void summarise(Granule& granule, Alike are_known_alike) {
    for (std::uint32_t number = granule.newest; number != 0; number = (*this)[number].next) {
      Visit& kept = (*this)[number];
      for (std::uint32_t* link = &kept.next; *link != 0;) {
        Visit& older = (*this)[*link];
        if (older.line == kept.line && older.has_same_role(kept) && are_known_alike(kept, older)) {
          kept.absorb(older);
          remove(*link);
        } else {
          link = &older.next;
        }
      }
    }
  }

  std::size_t size() const { return count_; }

  void clear() {
    count_ = 1;
    unused_ = 0;
  }

  // Also gives a very large pool back to the system.
  void release();

 private:
  static constexpr std::uint32_t chunk = 1024;
  using Chunk = std::array<Visit, chunk>;

  std::vector<std::unique_ptr<Chunk>> chunks_;
  std::uint32_t count_ = 1;
  std::uint32_t unused_ = 0;
};

// The granules of global memory that a kernel touches. Its memory serves one kernel after another.
class GlobalHistory {
 public:
  static constexpr std::size_t granules_a_page = 128;
  using Page = std::array<Granule, granules_a_page>;

  class OfBuffer {
   public:
    OfBuffer(GlobalHistory& all, std::size_t bytes)
        : all_(all), pages_(bytes / 64 / granules_a_page + 2) {}

    Granule& operator[](std::size_t number) {
      Page*& page = pages_[number / granules_a_page];
      if (page == nullptr) page = all_.new_page();
      return (*page)[number % granules_a_page];
    }

   private:
    friend GlobalHistory;
    GlobalHistory& all_;
    std::vector<Page*> pages_;
  };

  static Address start_of(const Buffer& buffer) { return buffer.bytes.begin / 64 * 64; }

  OfBuffer& of(const Buffer& buffer) {
    Recent& recent = recent_[address_of(&buffer) * 0x9E3779B97F4A7C15U >> 58];
    if (recent.buffer != &buffer) recent = {&buffer, &find(buffer)};
    return *recent.granules;
  }

  // For host code, which has no visits.
  void mark(const Buffer& buffer, Range range, Access kind);

  bool has_written(const Buffer& buffer, Range range);

  // It has outgrown the processor's cache, and its pages are full enough to pay for a look at each.
  bool is_worth_emptying() const {
    return visits.size() > std::max<std::size_t>(8192, pages_in_use_ * granules_a_page / 2);
  }

  // Returns all that was touched, and forgets it.
  Footprint take_footprint();

  VisitPool visits;

 private:
  struct Recent {
    const Buffer* buffer = nullptr;
    OfBuffer* granules = nullptr;
  };

  OfBuffer& find(const Buffer& buffer);
  Page* new_page();

  std::map<Address, OfBuffer> buffers_;
  std::array<Recent, 64> recent_;
  std::vector<std::unique_ptr<Page>> pages_;
  std::size_t pages_in_use_ = 0;
};

}  // namespace cudacpu
