// Checks that a load through the read-only cache meets nothing that the same kernel has written.
#pragma once

#include <optional>

#include "cpu/analyses/access_history.h"
#include "cpu/core/arrays.h"
#include "cpu/core/observer.h"

namespace cudacpu {

class ReadOnlyCheck : public Observer {
 public:
  ReadOnlyCheck(FindingLog& log, GlobalHistory& history) : log_(log), history_(history) {}

  bool watches_accesses() const override { return true; }

  void on_access(const WarpAccess& access) override {
    const MemoryOperation& load = *access.operation;
    if (!load.is_read_only || load.unused_elements != 0 || access.first_of_warp.line == nullptr)
      return;
    for (const Run& run : access) {
      if (run.buffer == nullptr || finding_) continue;
      const Address start = GlobalHistory::start_of(*run.buffer);
      for_each_64({run.begin - start, run.end - start}, [&](Address number, std::uint64_t bits) {
        const Granule* granule = history_.of(*run.buffer).find(number);
        if (granule == nullptr) return;
        bits &= granule->touched[writing] | granule->touched[atomic_update];
        if (bits != 0 && !finding_) note(access, run, start + number * 64 + __builtin_ctzll(bits));
      });
    }
  }

  // A race between the two accesses would be the greater mistake.
  void on_kernel_end() override {
    if (finding_ && !log_.may_explain_garbage()) log_.report(finding_->first, finding_->second);
  }

 private:
  void note(const WarpAccess& access, const Run& run, Address address) {
    int lane = run.first_lane;
    while (address - access.address(lane) >= access.bytes) ++lane;
    const Thread thread = access.first_of_warp.lane(lane);
    const std::string element =
        element_text(*thread.launch, run.buffer, address, access.operation->element_bytes);
    finding_.emplace(thread.place(),
                     UnplacedFinding{Kind::race,
                                     thread.description() + " reads " + element +
                                         " through the read-only cache, which may not "
                                         "have what this kernel has written there",
                                     "use __ldg and const __restrict__ only for memory "
                                     "that the kernel does not write, by any pointer"});
  }

  FindingLog& log_;
  GlobalHistory& history_;
  std::optional<std::pair<Place, UnplacedFinding>> finding_;
};

}  // namespace cudacpu
