// Whose code a thread is running.
#pragma once

namespace cudacpu {

// The runtime's own accesses and allocations are not checked.
enum class Mode { host, callback, runtime };
inline thread_local Mode mode = Mode::host;

inline thread_local int mutexes_held = 0;  // of the program's own

class ModeScope {
 public:
  explicit ModeScope(Mode inner) : outer_(mode) { mode = inner; }
  ~ModeScope() { mode = outer_; }
  ModeScope(const ModeScope&) = delete;
  ModeScope& operator=(const ModeScope&) = delete;

  Mode outer() const { return outer_; }

 private:
  Mode outer_;
};

}  // namespace cudacpu
