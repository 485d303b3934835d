// Checks that threads wait where CUDA wants them to: all at one __syncthreads, and each in its
// mask.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "cpu/core/observer.h"

namespace cudacpu {

class BarrierCheck : public Observer {
 public:
  explicit BarrierCheck(FindingLog& log) : log_(log) {}

  void on_block_start(const Thread& first, std::size_t shared_bytes) override;
  void on_arrival(const Arrival& arrival) override;
  void on_opening(unsigned seat, unsigned barrier, std::uint32_t waiting,
                  bool whole_block) override;
  void on_detour(const Thread& thread, const void* barrier_instruction) override;
  void on_meeting(const Meeting& meeting) override;

 private:
  FindingLog& log_;
  // Since the block's last barrier.
  struct Phase {
    std::optional<Arrival> first_waiting;
    std::vector<std::pair<const void*, Thread>> detours;  // the first around each barrier
  };
  void report_detour(const Phase& phase);
  std::vector<Phase> phases_;  // by seat
  std::set<const std::string*> returning_lines_;
  bool barrier_reported_ = false;
  bool mask_reported_ = false;
};

}  // namespace cudacpu
