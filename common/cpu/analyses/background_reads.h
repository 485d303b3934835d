// wgmma, and a bulk copy out of shared memory, read a tile long after their instruction, and by
// another way than loads do. Checks that they can see it, and that it stays until they are done.
#pragma once

#include <map>
#include <vector>

#include "cpu/analyses/races.h"

namespace cudacpu {

class BackgroundReadCheck : public Observer {
 public:
  BackgroundReadCheck(FindingLog& log, const RaceCheck& races) : log_(log), races_(races) {}

  bool watches_accesses() const override { return true; }
  void on_block_start(const Thread& first, std::size_t shared_bytes) override;
  void on_access(const WarpAccess& access) override;
  void on_opening(unsigned seat, unsigned barrier, std::uint32_t waiting,
                  bool whole_block) override;
  void on_signal(const Signal& signal) override;
  void on_phase_seen(const Thread& thread, Address barrier) override;
  void on_proxy_fence(const Thread& first_of_warp, Lanes lanes) override;
  void on_reads_committed(const Thread& first_of_warp, Lanes lanes, Reader reader) override;
  void on_reads_awaited(const Thread& first_of_warp, Lanes lanes, Reader reader,
                        unsigned batches_left) override;
  void on_stray_access(const StrayAccess& /*access*/) override { is_reported_ = true; }
  void on_incident(const Incident& /*incident*/) override { is_reported_ = true; }
  void on_kernel_end() override;

 private:
  struct Batches {
    unsigned committed = 0;
    std::vector<Time> awaited_at;  // by batch
  };

  struct Read {
    const std::string* line;
    Reader reader;
    unsigned thread;  // the first of a warpgroup
    unsigned batch;
    const std::string* idle_wait;
  };

  // 16 bytes, the least that either reader takes.
  struct Piece {
    std::vector<Read> reads;                  // the latest of each warpgroup or thread
    const std::string* store_line = nullptr;  // null unless a thread stored it
    unsigned storer = 0;
    std::uint64_t stored_at = 0;  // 0 until it is filled
  };

  struct Wait {
    const std::string* line = nullptr;
    unsigned phases = 0;  // that had ended
  };

  struct BarrierObject {
    unsigned phases = 0;
    std::array<Wait, 32> latest_wait;  // by warp
  };

  struct Block {
    Batches& batches_of(unsigned thread, Reader reader) {
      return batches[thread][reader == Reader::tensor_cores ? 0 : 1];
    }

    Thread first{};
    std::vector<Piece> pieces;
    std::vector<std::array<Batches, 2>> batches;  // by thread
    std::vector<std::uint64_t> fenced_at;         // by thread
    std::map<Address, BarrierObject> barriers;
    std::array<const std::string*, 32> idle_wait =
        {};  // by warp: its latest, if no phase had ended for it
    std::uint64_t last_barrier = 0;
    std::uint64_t fenced_for_all = 0;  // a barrier that some thread's fence has followed
  };

  void read(const Thread& thread, Reader reader, Piece& piece, Address address);
  void overwrite(const Thread& thread, Piece& piece, Address address);
  void require_stores_awaited(Block& block);
  bool is_over(const Read& read, const Thread& writer);

  FindingLog& log_;
  const RaceCheck& races_;
  std::vector<Block> blocks_;  // by seat
  std::uint64_t events_ = 0;
  bool is_reported_ = false;
};

}  // namespace cudacpu
