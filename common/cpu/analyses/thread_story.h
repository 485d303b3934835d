// Follows one thread of a launch, and prints its lines with what it loads, stores and prints.
#pragma once

#include <optional>

#include "cpu/core/observer.h"

namespace cudacpu {

struct FollowedThread {
  Extent thread, block;  // positions

  int launch = 0;  // counted from 1; 0 for the first few

  // From LABS_CPU_FOLLOW, which is X,Y,Z of the thread and then of its block, and maybe the launch.
  static std::optional<FollowedThread> from_environment();
};

class ThreadStory : public Observer {
 public:
  ThreadStory(const Launch& launch, const FollowedThread& followed);

  bool watches_accesses() const override { return true; }
  bool watches_instructions() const override { return true; }
  void on_instruction(const Thread& first_of_warp, Lanes lanes, const Effort& effort) override;
  void on_access(const WarpAccess& access) override;
  void on_print(const Thread& thread, const std::string& text) override;
  void on_stray_access(const StrayAccess& access) override;

 private:
  bool is_followed(const Thread& thread) const;
  std::string values_of(const WarpAccess& access, const Run& run) const;
  void say(const std::string& words);

  const Launch& launch_;
  std::optional<Thread> thread_;  // none if the launch is too small to have it
  int lane_ = 0;
  const std::string* line_ = nullptr;
  bool is_float_ = false;  // the instruction that is running
  int said_ = 0;
};

}  // namespace cudacpu
