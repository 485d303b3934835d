// Follows a kernel's global accesses through L1 and L2, and tallies what gets past each.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <unordered_map>
#include <utility>

#include "cpu/core/observer.h"
#include "model/kernel_time.h"

namespace cudacpu {

class CacheModel {
 public:
  CacheModel(const course::model::Card& card, const course::model::RecentUse& earlier_work,
             double resident_warps, double blocks_at_once, course::model::KernelLoad& load)
      : card_(card),
        earlier_work_(earlier_work),
        resident_warps_(resident_warps),
        blocks_at_once_(blocks_at_once),
        load_(load) {}

  struct Outcome {
    int lines = 0;
    double wait_ns = 0;
  };

  Outcome on_access(const WarpAccess& access, bool is_float);

  // Only the blocks that are on the card together can queue at different places at once.
  void begin_wave() { queues_.clear(), earlier_queues_ns_ += std::exchange(longest_queue_ns_, 0); }
  double atomic_queue_ns() const { return earlier_queues_ns_ + longest_queue_ns_; }

  // A sample of a few blocks shows too little of what blocks share. Those that are on the card
  // together fetch each sector of a buffer for the first time only once.
  void share_first_reads(course::model::Tallies& scaled, double waves) const;

  // Each block that ran stood for `scale` blocks. If they did only the start of the work, the
  // others are taken to go on from there.
  std::vector<course::model::UsedRange> footprint(double scale, bool did_only_the_start) const;

 private:
  static constexpr std::size_t lines_a_page = page_bytes / 128;
  static constexpr std::size_t lines_a_slice = 4;  // neighbours that one part of L2 serves

  struct Line {
    std::uint32_t l2_time = 0, l1_time = 0;  // the clocks below, at its last use
    std::uint32_t written_words = 0;
    std::uint32_t l1_block = 0;  // plus 1
    std::uint16_t visitors = 0;  // blocks
    std::uint8_t l1_warp = 0, l1_sectors = 0, l2_sectors = 0, fetched_sectors = 0;
  };

  struct Page {
    double hit_share;  // of what earlier work left in L2
    std::array<Line, lines_a_page> lines = {};
  };

  struct Queues {
    double slice_ns = 0;
    std::array<double, lines_a_slice> address_ns = {};
  };

  // The words of one line that a request wants.
  struct Wish {
    Address line;
    std::uint32_t words;
    const Buffer* buffer;
  };

  Page& page_for(Address line);
  unsigned misses_in_l1(Line& line, unsigned sectors, const Thread& warp, bool in_small_table,
                        double& wait_ns);
  double l2_miss_share(Line& line, course::model::UsedRange& touched, bool is_own = false);
  bool is_lone(const Page& page, const Line& line, unsigned sectors) const;
  double use_lone_line(const Page& page, Line& line, std::uint32_t words, Access kind,
                       course::model::UsedRange& touched);
  double read_from_l2(const Page& page, Line& line, unsigned sectors,
                      course::model::UsedRange& touched, bool is_own);
  void write_to_l2(const Page& page, Line& line, std::uint32_t words,
                   course::model::UsedRange& touched);
  void queue_atomics(const WarpAccess& access, const Wish& wish, bool is_float);

  const course::model::Card& card_;
  const course::model::RecentUse& earlier_work_;
  double resident_warps_;  // on one SM
  double blocks_at_once_;  // on the whole card
  course::model::KernelLoad& load_;
  std::unordered_map<Address, std::unique_ptr<Page>> pages_;
  std::array<std::pair<Address, Page*>, 64> recent_pages_ = {};
  std::map<const Buffer*, course::model::UsedRange> touched_;
  double bytes_of_buffers_ = 0;  // that it has touched
  std::set<const Buffer*> read_buffers_;
  std::uint32_t l2_clock_ = 0, l1_clock_ = 0;  // the lines that each has taken in
  std::uint32_t lone_uses_ = 0;
  std::unordered_map<Address, Queues> queues_;  // by slice
  double earlier_queues_ns_ = 0, longest_queue_ns_ = 0;
};

}  // namespace cudacpu
