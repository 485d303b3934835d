// The virtual device. LABS_CPU_DEVICE changes it, to stand in for cards that are not at hand.
#pragma once

#include <cstddef>
#include <string>

namespace cudacpu {

// One of the settings listed in device.cpp.
long setting(const std::string& name);

inline std::size_t setting_in_bytes(const std::string& name) {
  return static_cast<std::size_t>(setting(name)) << 20;
}

inline thread_local int current_device = 0;
void require_device(int device);

constexpr int most_threads_a_block = 1024;
constexpr int most_threads_in_z = 64;
constexpr int most_blocks_in_x = 2147483647;
constexpr int most_blocks_in_y_or_z = 65535;
constexpr int most_shared_bytes = 48 << 10;

}  // namespace cudacpu
