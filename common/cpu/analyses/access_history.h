// Who has touched each byte of some memory. One record covers a warp's neighbouring lanes, so a
// coalesced kernel needs about as much of this as it touches.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "base/bits.h"
#include "cpu/analyses/first_visits.h"
#include "cpu/analyses/visit_packs.h"
#include "cpu/core/touched_bytes.h"

namespace cudacpu {

// 64 aligned bytes.
struct Granule {
  std::uint64_t all_touched() const {
    return touched[reading] | touched[writing] | touched[atomic_update];
  }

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

  // Puts the visit before the one that `link` leads to.
  void insert(std::uint32_t& link, const Visit& visit) {
    std::uint32_t number = unused_;
    if (number != 0) {
      unused_ = (*this)[number].next;
    } else {
      number = count_++;
      if (number / chunk == chunks_.size()) chunks_.emplace_back(new Chunk);
    }
    Visit& added = (*this)[number] = visit;
    added.next = std::exchange(link, number);
  }

  // Takes the visit that `link` leads to out of its list.
  void remove(std::uint32_t& link) {
    const std::uint32_t number = link;
    link = std::exchange((*this)[number].next, unused_);
    unused_ = number;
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
    OfBuffer(GlobalHistory& all, Range bytes)
        : read_as_input(bytes, nullptr),
          all_(all),
          bytes_(bytes),
          pages_(bytes.size() / 64 / granules_a_page + 2) {}

    Granule& operator[](std::size_t number) {
      Page*& page = pages_[number / granules_a_page];
      if (page == nullptr) page = all_.new_page();
      return (*page)[number % granules_a_page];
    }

    // `is_first` if none of its bytes had been touched.
    void add(std::size_t number, const Visit& visit, bool is_first) {
      const bool can_wait = is_first && all_.packs_.are_varied() && !is_small(bytes_);
      if (!can_wait || !first_visits_.add(number, visit)) all_.add((*this)[number], visit);
    }

    // Call this before reading a granule's list.
    void complete_list(std::size_t number) {
      if (first_visits_.may_have_some_of(number)) list_first_visits(number);
    }

    // Null unless its page was touched.
    const Granule* find(std::size_t number) const {
      const std::size_t page = number / granules_a_page;
      if (page >= pages_.size() || pages_[page] == nullptr) return nullptr;
      return &(*pages_[page])[number % granules_a_page];
    }

    // Nothing can race in a buffer that the kernel does not write, so it needs no granules.
    TouchedBytes read_as_input;

   private:
    friend GlobalHistory;
    void list_first_visits(std::size_t number);

    GlobalHistory& all_;
    Range bytes_;
    std::vector<Page*> pages_;
    FirstVisits first_visits_;
  };

  static Address start_of(const Buffer& buffer) { return buffer.bytes.begin / 64 * 64; }

  OfBuffer& of(const Buffer& buffer) {
    Recent& recent = recent_[course::spread(address_of(&buffer)) >> 58];
    if (recent.buffer != &buffer) recent = {&buffer, &find(buffer)};
    return *recent.granules;
  }

  // For host code, which has no visits.
  void mark(const Buffer& buffer, Range range, Access kind);

  bool has_written(const Buffer& buffer, Range range);

  // It has outgrown the processor's cache, and its pages are full enough to pay for a look at each.
  bool is_worth_emptying() const {
    return packs_.are_varied() ||
           visits.size() >
               2 * visits_kept_ + std::max<std::size_t>(8192, pages_in_use_ * granules_a_page / 2);
  }

  bool is_large() const { return visits.size() > plain_visits; }

  // Has the processor fetch what this instruction will touch if it goes on in equal steps. Those of
  // a loop over the grid are too long for it to foresee.
  void look_ahead(const WarpAccess& access);

  // Soon, while the crowded granules are still in the processor's cache.
  bool is_due_for_compacting() const { return crowded_.size() + unpacked_ > 256; }

  // Joins the visits that have one line, role and audience, and packs those that are left.
  void compact(const std::function<Audience(const Visit&)>& audience_of);

  // Replaces the pack that `link` leads to with its visits.
  void unpack(std::uint32_t& link);

  // For when no later access can race with an earlier one, but in a small buffer.
  void forget_visits();

  // A barrier of the grid keeps its words in such a one, and is still using them as it opens.
  static bool is_small(Range buffer) { return buffer.size() <= 16384; }

  // Returns all that was touched, and forgets it.
  Footprint take_footprint();

  VisitPool visits;

 private:
  // Strided or scattered lanes leave a visit each, of eight times a float's size. Up to this many
  // stay as they are.
  static constexpr std::size_t plain_visits = 1 << 21;

  struct Recent {
    const Buffer* buffer = nullptr;
    OfBuffer* granules = nullptr;
  };

  struct Stride {
    Address address = 0;
    Address step = 0;
  };

  OfBuffer& find(const Buffer& buffer);
  Page* new_page();

  void add(Granule& granule, const Visit& visit) {
    visits.insert(granule.newest, visit);
    if (is_large() && is_crowded(granule)) crowded_.push_back(&granule);
  }

  // Two visits take as much room as the granule's data.
  bool is_crowded(const Granule& granule) {
    const std::uint32_t second = visits[granule.newest].next;
    return second != 0 && visits[second].next != 0;
  }
  void clear_packs();
  void take_out(Granule& granule, std::vector<Visit>& newest_first);
  void put_back(const std::vector<Visit>& newest_first, std::uint32_t& link);

  std::map<Address, OfBuffer> buffers_;
  std::array<Recent, 64> recent_;
  std::vector<std::unique_ptr<Page>> pages_;
  std::size_t pages_in_use_ = 0;
  VisitPacks packs_;
  std::vector<Granule*> crowded_;
  std::size_t unpacked_ = 0;     // visits, since the last compact()
  std::size_t visits_kept_ = 0;  // by the last forget_visits()
  std::vector<Visit> loose_;
  std::array<Stride, 16> recent_strides_ = {};  // by a hash of the instruction
};

}  // namespace cudacpu
