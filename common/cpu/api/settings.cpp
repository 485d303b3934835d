#include "cpu/api/settings.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "base/stop.h"
#include "cpu/api/errors.h"
#include "cudacpu/control.h"

namespace cudacpu {
namespace {

void fail_if_asked(int error) {
  if (error == 0) return;
  fail_call(static_cast<cudaError_t>(error), "LABS_CPU_DEVICE asks for this",
            "unset that variable");
}

// Each takes memory of its own, and few kernels would keep more of them busy.
constexpr int most_cores = 16;

int usable_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return most_cores;
  return std::min(CPU_COUNT(&allowed), most_cores);
}

// An H100's, or three quarters of the host's.
int usable_memory_mib() {
  constexpr long of_an_h100 = 81079;
  const long of_the_host = sysconf(_SC_PHYS_PAGES) / 1024 * sysconf(_SC_PAGESIZE) / 1024;
  return static_cast<int>(std::min(of_an_h100, of_the_host / 4 * 3));
}

}  // namespace

__attribute__((weak)) bool is_a_lab() { return false; }

Settings::Settings() {
  // A lab's verdict and its advice must be the same on every machine.
  if (!is_a_lab()) {
    cores = usable_cores();
    memory_mib = std::max(memory_mib, usable_memory_mib());
  }
  read_environment();
}

Patience Settings::patience() const {
  return {1.0 * kernel_seconds, is_a_lab() ? 0.0 : std::max(long_kernel_seconds, kernel_seconds)};
}

void Settings::imitate(const course::model::Properties& card) {
  const auto whole = [](double value) { return static_cast<int>(std::min(value, 1e9)); };
  sms = whole(card.sms);
  copy_engines = whole(card.copy_engines);
  l2_bytes = whole(card.l2_bytes);
  sm_khz = whole(card.sm_khz);
  memory_khz = whole(card.memory_khz);
  bus_bits = whole(card.bus_bits);
  read_environment();
}

Settings Settings::as_reported_by(int device) const {
  Settings own = *this;
  own.sms += unlike * device;
  own.sm_khz += unlike * device * 15000;
  own.memory_khz += unlike * device * 37000;
  return own;
}

void Settings::read_environment() {
  const char* items = std::getenv("LABS_CPU_DEVICE");
  change(items == nullptr ? "" : items);
}

void Settings::change(const std::string& items) {
  const std::map<std::string, int*> by_name = {{"devices", &devices},
                                               {"memory_mib", &memory_mib},
                                               {"pin_limit_mib", &pin_limit_mib},
                                               {"major", &major},
                                               {"minor", &minor},
                                               {"sms", &sms},
                                               {"copy_engines", &copy_engines},
                                               {"managed", &managed},
                                               {"concurrent_managed", &concurrent_managed},
                                               {"integrated", &integrated},
                                               {"driver", &driver},
                                               {"runtime", &runtime},
                                               {"unlike", &unlike},
                                               {"spills", &spills},
                                               {"polls", &polls},
                                               {"sm_threads", &sm_room.threads},
                                               {"sm_blocks", &sm_room.blocks},
                                               {"sm_khz", &sm_khz},
                                               {"memory_khz", &memory_khz},
                                               {"start_error", &start_error},
                                               {"launch_error", &launch_error},
                                               {"cores", &cores},
                                               {"long_kernel_seconds", &long_kernel_seconds},
                                               {"kernel_seconds", &kernel_seconds}};
  std::istringstream list(items);
  for (std::string item; std::getline(list, item, ',');) {
    const std::size_t equals = item.find('=');
    const std::string number = equals == std::string::npos ? "" : item.substr(equals + 1);
    const auto found = by_name.find(item.substr(0, equals));
    if (found == by_name.end() || number.empty() || number.size() > 9 ||
        number.find_first_not_of("0123456789") != std::string::npos) {
      std::fprintf(stderr, "LABS_CPU_DEVICE: '%s' is not NAME=NUMBER with one of:", item.c_str());
      for (const auto& known : by_name) std::fprintf(stderr, " %s", known.first.c_str());
      std::fputc('\n', stderr);
      _exit(course::exit_bad_usage);
    }
    *found->second = std::stoi(number);
  }
  sms = std::max(sms, 1);
  cores = std::min(cores, 256);
}

int Settings::device_count() const {
  fail_if_asked(start_error == 0 && devices == 0 ? cudaErrorNoDevice : start_error);
  return devices;
}

void Settings::require_device(int device) const {
  if (device >= 0 && device < device_count()) return;
  fail_call(cudaErrorInvalidDevice, "there is no device " + std::to_string(device),
            "number devices from 0 to cudaGetDeviceCount() - 1");
}

void Settings::require_launches() const { fail_if_asked(launch_error); }

}  // namespace cudacpu
