// Counts each line's instructions, sectors and wavefronts, by an H100's rules.
#pragma once

#include <map>

#include "cpu/analyses/copies_under_way.h"
#include "cpu/core/observer.h"
#include "trace/counts.h"

namespace cudacpu {

class Counter : public Observer {
 public:
  bool watches_accesses() const override { return true; }
  bool watches_instructions() const override { return true; }
  void on_access(const WarpAccess& access) override;
  void on_instruction(const Thread& first_of_warp, Lanes lanes, const Effort& effort) override;
  void on_block_start(const Thread& first, std::size_t shared_bytes) override;
  void on_copies_committed(const Thread& first_of_warp, Lanes lanes) override;
  void on_copies_awaited(const Thread& first_of_warp, Lanes lanes, unsigned batches_left) override;
  void on_copies_tied(const Thread& first_of_warp, Lanes lanes, const Address* barriers) override;
  void on_phase_seen(const Thread& thread, Address barrier) override;

  // The blocks that run from now on are a sample of all that have not run yet.
  void begin_sample();

  std::uint64_t blocks_run() const { return blocks_run_; }

  // Scaled up to the whole grid, after begin_sample().
  std::vector<course::LineCounts> lines() const;

 private:
  course::LineCounts& counts_of(const std::string* line);
  void count_kind_of_request(course::LineCounts& counts, const WarpAccess& access, Lanes lanes);

  std::map<const std::string*, course::LineCounts> lines_, before_sample_;
  std::vector<CopiesUnderWay> copies_;  // by seat
  std::vector<bool> has_waited_;        // by seat
  bool is_sample_ = false;
  double blocks_ = 0;
  std::uint64_t blocks_run_ = 0, blocks_before_sample_ = 0;
  std::array<decltype(lines_)::value_type*, 64> recent_ = {};  // by a hash of the line
};

}  // namespace cudacpu
