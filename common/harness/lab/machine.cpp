#include "harness/lab/machine.h"

#include <strings.h>

#include <algorithm>
#include <fstream>
#include <limits>

#include "base/stop.h"
#include "harness/lab/buffer.h"
#include "harness/lab/peaks.h"
#include "harness/platform/diagnosis.h"
#include "harness/platform/platform.h"

namespace course {
namespace {

constexpr std::size_t no_limit = std::numeric_limits<std::size_t>::max();

void require_gpu(cudaError_t status) {
  if (status == cudaSuccess) return;
  const Diagnosis diagnosis = diagnose(status);
  throw Stop{exit_cannot_run,
             "cannot run: " + diagnosis.cause + ".\n  Fix: " + diagnosis.fix + "."};
}

// The number after the word `key`, or the file's first word if `key` is empty.
std::size_t number_in(const std::string& path, const std::string& key, std::size_t otherwise) {
  std::ifstream file(path);
  for (std::string word; word != key && file >> word;) {
  }
  std::size_t number = 0;
  return file >> number ? number : otherwise;
}

// A limit on any enclosing group applies too. Cached files give way, so they count as free.
std::size_t cgroup_room(const std::string& mount, std::string group, bool version_2) {
  std::size_t room = no_limit;
  while (true) {
    const std::string files = mount + group + "/memory.";
    const std::size_t limit =
        number_in(files + (version_2 ? "max" : "limit_in_bytes"), "", no_limit);
    std::size_t used = number_in(files + (version_2 ? "current" : "usage_in_bytes"), "", 0);
    used -= std::min(used, number_in(files + "stat", "inactive_file", 0));
    room = std::min(room, limit - std::min(limit, used));
    if (!contains(group, "/")) return room;
    group.erase(group.rfind('/'));
  }
}

}  // namespace

Machine open_device(int device, Probe probe) {
  int count = 0;
  require_gpu(cudaGetDeviceCount(&count));
  if (device >= count) {
    throw Stop{exit_bad_usage, text("--device ", device, ": this machine has ", count,
                                    count == 1 ? " device" : " devices", ", numbered from 0")};
  }
  require_gpu(cudaSetDevice(device));
  require_gpu(probe());
  cudaDeviceProp properties{};
  int driver = 0;
  require_gpu(cudaGetDeviceProperties(&properties, device));
  require_gpu(cudaDriverGetVersion(&driver));
  return {properties.name,
          text(properties.major, ".", properties.minor),
          version_text(driver),
          version_text(CUDART_VERSION),
          device,
          properties.totalGlobalMem};
}

std::size_t available_host_bytes(const std::string& root) {
  std::size_t room = number_in(root + "/proc/meminfo", "MemAvailable:", no_limit >> 10) << 10;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::string group = line.substr(line.rfind(':') + 1);
    if (line.rfind("0::", 0) == 0) {
      room = std::min(room, cgroup_room(root + "/sys/fs/cgroup", group, true));
    } else if (contains(line, ":memory:")) {
      room = std::min(room, cgroup_room(root + "/sys/fs/cgroup/memory", group, false));
    }
  }
  return room;
}

std::size_t free_device_bytes() {
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  CUDA_CHECK(cudaMemGetInfo(&free_bytes, &total_bytes));
  return free_bytes;
}

void require_spare(Memory memory, std::size_t bytes) {
  constexpr std::size_t worth_asking = 32 << 20;
  if (bytes < worth_asking || !platform::has_data()) return;
  const std::size_t room =
      memory == Memory::device ? free_device_bytes() : available_host_bytes() / 10 * 8;
  if (bytes > room) throw OutOfMemory{memory, bytes};
}

std::string why_no_managed_memory(int device) {
#ifdef LABS_MANAGED_MEMORY_OFF
  const char* setting = "OFF";
#else
  const char* setting = platform::is_gpu() ? std::getenv("LABS_MANAGED_MEMORY") : nullptr;
#endif
  for (const char* off : {"OFF", "0", "NO", "FALSE"}) {
    if (setting != nullptr && strcasecmp(setting, off) == 0) return "LABS_MANAGED_MEMORY is OFF";
  }
  return attribute_of(device, cudaDevAttrManagedMemory) == 0 ? "this GPU has no managed memory"
                                                             : "";
}

std::string why_no_prefetch(int device) {
  std::string reason = why_no_managed_memory(device);
  if (reason.empty() && attribute_of(device, cudaDevAttrConcurrentManagedAccess) == 0) {
    reason = "no concurrent managed access here (as on WSL2)";
  }
  return reason;
}

std::string why_no_oversubscription(int device, std::size_t managed_bytes) {
  std::string reason = why_no_prefetch(device);
  if (!reason.empty()) return reason;
  if (attribute_of(device, cudaDevAttrIntegrated) != 0) {
    return "an integrated GPU shares the host's memory";
  }
  const std::size_t room = available_host_bytes() / 10 * 8;
  if (managed_bytes <= room) return "";
  return text("the host can spare ", memory_text(static_cast<double>(room)), ", not ",
              memory_text(static_cast<double>(managed_bytes)), "; try --leave-mib");
}

}  // namespace course
