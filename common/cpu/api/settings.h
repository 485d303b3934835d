// The virtual device. LABS_CPU_DEVICE changes it, to stand in for cards that are not at hand.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstddef>
#include <string>

#include "cpu/engine/time_limit.h"
#include "model/card.h"

namespace cudacpu {

// What one SM holds at once. These are an H100's.
struct SmRoom {
  int threads = 2048;
  int blocks = 32;
};

struct Settings {
  Settings();

  // LABS_CPU_DEVICE still has the last word.
  void imitate(const course::model::Properties& card);
  void read_environment();
  void change(const std::string& items);  // NAME=NUMBER,NAME=NUMBER

  // With `unlike` set, each device has more SMs and faster clocks than the one before.
  Settings as_reported_by(int device) const;

  int devices = 1;
  int memory_mib = 2048;
  int pin_limit_mib = 1 << 20;
  int major = 9;
  int minor = 0;
  int sms = 4;
  int copy_engines = 2;
  int managed = 1;
  int concurrent_managed = 1;
  int integrated = 0;
  int driver = std::max(13000, CUDART_VERSION);
  int runtime = CUDART_VERSION;
  int unlike = 0;
  int spills = 0;  // cudaMalloc gives twice the card's memory, as WSL2's may
  int polls = 1;   // how often unfinished work answers that it is not ready
  SmRoom sm_room;
  int start_error = 0;
  int launch_error = 0;
  int kernel_seconds = 20;
  int long_kernel_seconds = 600;
  int cores = 0;  // for a kernel; with 0 it is not even screened
  int l2_bytes = 1 << 20;
  int sm_khz = 1000000;
  int memory_khz = 1000000;
  int bus_bits = 128;

  std::size_t memory_bytes() const { return static_cast<std::size_t>(memory_mib) << 20; }
  std::size_t pin_limit_bytes() const { return static_cast<std::size_t>(pin_limit_mib) << 20; }

  Patience patience() const;

  // These fail the call that is being made.
  int device_count() const;
  void require_device(int device) const;
  void require_launches() const;
};

inline thread_local int current_device = 0;

// An H100's limits, since the device code is compiled for one.
constexpr int most_threads_a_block = 1024;
constexpr int most_threads_in_z = 64;
constexpr int most_blocks_in_x = 2147483647;
constexpr int most_blocks_in_y_or_z = 65535;
constexpr int registers_an_sm = 65536;
constexpr int usual_shared_bytes = 48 << 10;
constexpr int reserved_shared_bytes = 1 << 10;  // for each block
constexpr int shared_bytes_an_sm = 228 << 10;
constexpr int most_shared_bytes = shared_bytes_an_sm - reserved_shared_bytes;
constexpr int pitch_alignment = 512;

cudaDeviceProp properties_of(const Settings& settings, int device);
int attribute_of(const Settings& settings, int device, cudaDeviceAttr attribute);

}  // namespace cudacpu
