// One worker's checks. They only have to tell that nothing is wrong, and throw Doubt otherwise.
//
// Plain and exclusive memory need a bit for each byte, and the engine gets a shortcut to the first.
// Mixed memory goes through the usual check for races, which then knows only this worker's blocks.
#pragma once

#include "cpu/analyses/barriers.h"
#include "cpu/analyses/races.h"
#include "cpu/analyses/read_only.h"
#include "cpu/analyses/unwritten.h"
#include "cpu/api/screening/buffer_use.h"
#include "cpu/engine/grid.h"

namespace cudacpu {

class Screen final : public Observer {
 public:
  Screen(FindingLog& log, Buffers& buffers, const GridRequest& request, Ledger& ledger,
         Worker& worker);

  bool watches_accesses() const override { return true; }
  void on_access(const WarpAccess& access) override;
  void on_block_start(const Thread& first, std::size_t shared_bytes) override;
  void on_arrival(const Arrival& arrival) override;
  void on_opening(unsigned seat, unsigned barrier, std::uint32_t waiting,
                  bool whole_block) override;
  void on_detour(const Thread& thread, const void* barrier_instruction) override;
  void on_meeting(const Meeting& meeting) override;
  void on_garbage_use(const GarbageUse& use) override;
  void on_stray_access(const StrayAccess& /*access*/) override { throw Doubt{}; }
  void on_incident(const Incident& incident) override;
  void on_kernel_end() override;

  std::map<Address, BufferUse> uses;

  // Two findings are so common, and so slow to come by again, that a worker keeps them.
  UnwrittenCheck unwritten;
  std::optional<u64> first_chunk_with_garbage;
  std::optional<Incident> endless;

 private:
  struct SharedArrayUse {
    bool is_mixed = false;
    u64 phase = 0;  // the latest in which it was touched
    Access kind = reading;
  };

  BufferUse& use_of(const Buffer& buffer);
  void touch_shared(const WarpAccess& access);
  void touch_global(const WarpAccess& access);
  void touch_plain(const WarpAccess& access, const Run& run, BufferUse& use);
  void touch_exclusive(const WarpAccess& access, BufferUse& use);
  void require_written(const Run& run, const BufferUse& use);
  void store_garbage(const WarpAccess& access);
  void start_phase();
  void settle_history();

  Buffers& buffers_;
  const GridRequest& request_;
  Ledger& ledger_;
  Worker& worker_;
  FindingLog doubts_;
  GlobalHistory history_;
  BarrierCheck barriers_{doubts_};
  RaceCheck races_{doubts_, request_.launch, history_};
  ReadOnlyCheck read_only_{doubts_, history_};
  BufferUse* recent_ = nullptr;
  std::vector<SharedArrayUse> arrays_;  // by zone
  std::size_t shared_bytes_ = 0;
  ByteSet stored_in_phase_;
  u64 phase_ = 0;  // a block's time between two barriers
};

}  // namespace cudacpu
