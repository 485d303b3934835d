// Finds two threads of a kernel that touch the same bytes with nothing to order them.
#pragma once

#include <map>

#include "cpu/analyses/access_history.h"
#include "cpu/analyses/hand_overs.h"
#include "cpu/analyses/race_advice.h"

namespace cudacpu {

class RaceCheck : public Observer {
 public:
  // It leaves every access of the kernel in `global`.
  RaceCheck(FindingLog& log, const Launch& launch, GlobalHistory& global)
      : log_(log), launch_(launch), signals_(launch.facts->signals), global_(global) {}

  bool watches_accesses() const override { return true; }
  void on_access(const WarpAccess& access) override;
  void on_block_start(const Thread& first, std::size_t shared_bytes) override;
  void on_arrival(const Arrival& arrival) override;
  void on_opening(unsigned seat, unsigned barrier, std::uint32_t waiting,
                  bool whole_block) override;
  void on_meeting(const Meeting& meeting) override;
  void on_signal(const Signal& signal) override;
  void on_fence(const Thread& first_of_warp, Lanes lanes, bool within_block) override;
  void on_incident(const Incident& /*incident*/) override { on_kernel_end(); }
  void on_kernel_end() override;

  bool has_found_a_race() const { return !races_.empty(); }
  const BlockOrder& order_in(unsigned seat) const { return blocks_[seat]->order; }

 private:
  struct BlockHistory {
    explicit BlockHistory(Flags& grid_flags) : order(grid_flags) {}
    void forget_shared_memory();

    BlockOrder order;
    std::uint32_t number = 0;
    bool has_fenced = false;
    bool has_signalled = false;  // it has read or written what may be a flag
    Time last_global_access = 0;
    std::uint64_t accesses_known = 0;  // all its threads come after so many of the grid's first
    std::vector<Granule> granules;
    std::vector<Granule*> used;
    VisitPool visits;
    const std::string* next_barrier = nullptr;
    const std::string* last_barrier = nullptr;
    bool has_listened = false;
    std::map<unsigned, Race> unless_fenced;  // by thread: a lock orders it, if released properly
  };

  // One visit on its way into the history.
  struct Newcomer {
    const WarpAccess& access;
    const Run& run;
    BlockHistory& block;
    bool is_kept;   // else it is only compared with the history
    Address start;  // of the granule
    Visit visit;
  };

  template <class Granules>
  [[gnu::always_inline]] inline void visit_run(const WarpAccess& access, const Run& run,
                                               Granules& granules, Address shift,
                                               std::uint32_t visitor);
  template <class Granules>
  [[gnu::noinline]] void record(const WarpAccess& access, const Run& run, Granules& granules,
                                Address shift);
  void compact_history();
  void forget_what_all_know(BlockHistory& block);
  bool has_its_last_word(const Buffer& buffer) const;
  void check_sharers(const Newcomer& mine);
  void compare(const Newcomer& mine, Granule& granule, VisitPool& visits);
  void examine(const Newcomer& mine, const Visit& theirs, std::uint64_t bytes);
  Race race_between(const Newcomer& mine, int lane, const Visit& theirs, int their_lane,
                    int byte) const;
  void note(const Race& race);
  void look_for_second_writers(const WarpAccess& access);

  FindingLog& log_;
  const Launch& launch_;
  const bool signals_;
  GlobalHistory& global_;
  HandOvers hand_overs_;
  std::uint64_t global_accesses_ = 0;                  // to buffers that are not small
  std::vector<std::unique_ptr<BlockHistory>> blocks_;  // by seat
  // One for each array. They wait for the kernel's end, since later accesses decide the advice.
  std::vector<std::pair<Address, Race>> races_;
};

}  // namespace cudacpu
