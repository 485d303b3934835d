// Checks the registers that wgmma fills: that it is fenced first, and that nothing which comes from
// them is stored before the wait. The engine fills them at once, so the result would not show that.
#pragma once

#include <vector>

#include "cpu/core/observer.h"

namespace cudacpu {

class AccumulatorCheck : public Observer {
 public:
  explicit AccumulatorCheck(FindingLog& log) : log_(log) {}

  bool watches_instructions() const override { return true; }
  void on_block_start(const Thread& first, std::size_t shared_bytes) override;
  void on_instruction(const Thread& first_of_warp, Lanes lanes, const Effort& effort) override;
  void on_reads_committed(const Thread& first_of_warp, Lanes lanes, Reader reader) override;
  void on_reads_awaited(const Thread& first_of_warp, Lanes lanes, Reader reader,
                        unsigned batches_left) override;

 private:
  // The latest wgmma that a value depends on. A warp numbers its batches from 1.
  struct Origin {
    unsigned batch = 0;
    const std::string* line = nullptr;
  };

  struct WarpState {
    std::vector<Origin> registers;
    unsigned committed = 0, finished = 0;
    bool has_fenced = false;
  };

  WarpState& warp_of(const Thread& thread) { return blocks_[thread.seat][thread.warp()]; }
  void report(const Thread& thread, const std::string& what, const std::string& fix);

  FindingLog& log_;
  std::vector<std::array<WarpState, 32>> blocks_;  // by seat
  bool is_reported_ = false;
};

}  // namespace cudacpu
