// Notes which thread made each store to global memory, and each print.
#pragma once

#include "cpu/core/observer.h"
#include "trace/effects.h"

namespace cudacpu {

class AuthorLog : public Observer {
 public:
  explicit AuthorLog(course::KernelEffects& effects) : effects_(effects) {}

  bool watches_accesses() const override { return true; }

  void on_access(const WarpAccess& access) override {
    if (access.kind == reading || effects_.stores.size() >= most_entries) return;
    for (const Run& run : access) {
      for (int lane = run.first_lane; run.space == Space::global && lane < run.end_lane; ++lane) {
        const Thread thread = access.first_of_warp.lane(lane);
        const Address address = access.address(lane);
        effects_.stores.push_back(
            {{thread.block, thread.number}, {address, address + access.bytes}});
      }
    }
  }

  void on_print(const Thread& thread, const std::string& text) override {
    if (effects_.prints.size() < most_entries)
      effects_.prints.push_back({{thread.block, thread.number}, text});
  }

 private:
  static constexpr std::size_t most_entries = 1 << 20;

  course::KernelEffects& effects_;
};

}  // namespace cudacpu
