// Knows which bytes hold nothing yet, and reports when a value from them comes to matter.
#pragma once

#include <map>
#include <unordered_map>

#include "cpu/core/observer.h"

namespace cudacpu {

class UnwrittenCheck : public Observer {
 public:
  UnwrittenCheck(FindingLog& log, Buffers& buffers, const Launch& launch)
      : log_(log), buffers_(buffers), launch_(launch) {}

  bool watches_accesses() const override { return true; }
  void on_access(const WarpAccess& access) override;
  void on_block_start(const Thread& first, std::size_t shared_bytes) override;
  void on_garbage_use(const GarbageUse& use) override;
  void on_stray_access(const StrayAccess& access) override;
  void on_kernel_end() override;

  const ByteSet& written_in_shared_memory(unsigned seat) const { return blocks_[seat].written; }

  // Following garbage is slow, so it ends soon after a kernel's first finding.
  bool follows_garbage() const { return loads_left_ > 0; }

 private:
  struct SharedMemory {
    ByteSet written;
    std::unordered_map<std::size_t, GarbageSource> garbage;  // where some was stored, by offset
  };

  // The memory behind a run.
  struct Target {
    ByteSet* written;  // null if all of it counts as written
    Address shift;     // from an address to its offset
    SharedMemory* shared;
  };

  Target target_of(const WarpAccess& access, const Run& run);
  void watch_closely(const WarpAccess& access);
  void load_garbage(const WarpAccess& access, const Target& target, int lane, Cargo& cargo) const;
  void store_garbage(const WarpAccess& access, const Run& run, int lane, const Cargo& cargo);
  void note_writer(const WarpAccess& access, const Run& run);
  const Buffer* buffer_of(const GarbageSource& source) const;
  UnplacedFinding explain_read(const GarbageSource& source, const Buffer* buffer) const;

  FindingLog& log_;
  Buffers& buffers_;
  const Launch& launch_;
  std::vector<SharedMemory> blocks_;                                // by seat
  std::vector<std::pair<Contents*, std::size_t>> written_buffers_;  // with their elements' size
  // One for each array. They wait for the kernel's end, since a race may turn out to be the cause.
  std::map<Address, std::pair<Place, UnplacedFinding>> findings_;
  std::optional<Address> in_address_;
  int loads_left_ = 256;  // they are counted from the first finding on
  bool has_named_a_variable_ = false;
};

}  // namespace cudacpu
