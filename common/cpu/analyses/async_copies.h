// Checks that nobody touches shared memory while an asynchronous copy may still be filling it. The
// engine makes each copy at once, so the result would not show that.
#pragma once

#include <vector>

#include "cpu/core/observer.h"

namespace cudacpu {

class AsyncCopyCheck : public Observer {
 public:
  explicit AsyncCopyCheck(FindingLog& log) : log_(log) {}

  bool watches_accesses() const override { return true; }
  void on_block_start(const Thread& first, std::size_t shared_bytes) override;
  void on_access(const WarpAccess& access) override;
  void on_copies_committed(const Thread& first_of_warp, Lanes lanes) override;
  void on_copies_awaited(const Thread& first_of_warp, Lanes lanes, unsigned batches_left) override;
  void on_copies_tied(const Thread& first_of_warp, Lanes lanes, const Address* barriers) override;
  void on_signal(const Signal& signal) override;

 private:
  // A thread numbers its batches from 1.
  struct Batches {
    unsigned committed = 0, finished = 0;
  };

  struct Copy {
    unsigned thread = 0, batch = 0;
    const std::string* line = nullptr;
  };

  // Copies that a barrier object waits for.
  struct Tie {
    unsigned thread, batch;
    Address barrier;
    bool phase_is_over = false;
  };
  struct Block {
    std::vector<Tie> ties;
    std::vector<Batches> threads;
    std::vector<Copy> words;  // the last copy into each
  };

  void report_second_copy(const Thread& thread, const Copy& first);
  void report(const Thread& thread, Access kind, const Copy& copy, const Block& block);

  FindingLog& log_;
  std::vector<Block> blocks_;  // by seat
  bool is_reported_ = false;
};

}  // namespace cudacpu
