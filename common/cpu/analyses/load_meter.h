// Tallies what a kernel asks of the card, for the model of time. It also gives each warp a clock,
// which shows how long a block would take if it only ever waited for its own results.
#pragma once

#include "cpu/analyses/cache_model.h"

namespace cudacpu {

class LoadMeter : public Observer {
 public:
  LoadMeter(const course::model::Card& card, const course::model::RecentUse& earlier_work,
            const Launch& launch, int resident_blocks);

  bool watches_accesses() const override { return true; }
  bool watches_instructions() const override { return true; }
  void on_block_start(const Thread& first, std::size_t shared_bytes) override;
  void on_instruction(const Thread& first_of_warp, Lanes lanes, const Effort& effort) override;
  void on_access(const WarpAccess& access) override;
  void on_opening(unsigned seat, unsigned barrier, std::uint32_t waiting,
                  bool whole_block) override;
  void on_copies_awaited(const Thread& first_of_warp, Lanes lanes, unsigned batches_left) override;
  void on_kernel_end() override;

  double instructions() const { return load_.tallies[course::model::issued]; }

  // The blocks that run from now on are a sample of all that have not run yet.
  void begin_sample();

  course::model::KernelLoad load() const;

 private:
  // ptxas moves instructions up as far as their operands allow, but not across a branch.
  struct WarpClock {
    double stretch_start = 0;     // of the code since the last branch
    double issuing = 0;           // how long that code takes to issue
    double latest = 0;            // when its last instruction starts
    double last_store[2] = {};    // a load does not pass it; global memory, and shared
    double copies_arrive = 0;     // the last of its asynchronous ones
    bool went_to_memory = false;  // since its last barrier
    unsigned rounds = 0;
    unsigned loaded = 0;
    std::array<double, 16> arrivals =
        {};                          // ptxas spares only so many registers for loads under way
    std::vector<double> ready = {};  // by register

    double now() const { return std::max(latest, stretch_start + issuing); }
    void restart_at(double time) { stretch_start = latest = time, issuing = 0; }
  };

  struct BlockClock {
    std::optional<double> start;
    std::vector<WarpClock> warps;
  };

  void finish(BlockClock& block);
  void deliver_at(double time);
  void use_in_background(const WarpAccess& access);
  double use_shared_memory(const WarpAccess& access);

  const course::model::Card& card_;
  std::size_t warps_a_block_;
  course::model::KernelLoad load_;
  CacheModel caches_;
  std::vector<BlockClock> blocks_;  // by seat
  double time_ = 0;                 // later than every clock, so a new block need not reset them

  // The instruction that is running.
  WarpClock* warp_ = nullptr;
  const Effort* effort_ = nullptr;
  double start_ = 0;

  bool takes_tickets_ = false;  // so even the last block of a sample works near the start
  double blocks_run_ = 0, blocks_before_sample_ = 0;
  course::model::Tallies before_sample_ = {};
};

}  // namespace cudacpu
