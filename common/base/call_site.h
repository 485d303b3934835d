// A place in the running program, turned into FILE:LINE only when a message needs it.
#pragma once

#include <execinfo.h>
#include <link.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

namespace course {

// The folder of NVIDIA's headers. The CPU backend knows it, and sets this.
inline std::string_view toolkit_headers = "/include/crt/";

// Whether a path is of code that a student never wrote. nvcc reaches its own headers by bin/../.
inline bool is_library_file(std::string_view path) {
  for (const std::string_view part : std::initializer_list<std::string_view>{
           toolkit_headers, "/usr/include/", "/include/c++/", "/bin/../", "/include/cccl/",
           "/cuda_runtime", ".stub.c", "/cpu/include/", "/common/harness/", "/common/trace/"}) {
    if (path.find(part) != std::string_view::npos) return true;
  }
  return false;
}

class CallSite {
 public:
  CallSite() = default;
  explicit CallSite(void* return_address) : frames_{return_address}, depth_(1) {}

  static CallSite here() {
    CallSite site;
    site.depth_ = backtrace(site.frames_.data(), static_cast<int>(site.frames_.size()));
    return site;
  }

  // Inside a signal handler that returns to `trampoline`. The frame after that one is the
  // interrupted instruction itself, not a return address.
  static CallSite interrupted(const void* trampoline) {
    CallSite site = here();
    for (int i = 1; i < site.depth_; ++i) {
      if (site.frames_[i - 1] == trampoline)
        site.frames_[i] = static_cast<char*>(site.frames_[i]) + 1;
    }
    return site;
  }

  // The innermost line outside the libraries, or "" without debug information or addr2line.
  std::string line() const {
    const std::vector<std::string> all = lines();
    return all.empty() ? "" : all.front();
  }

  // That line, and those of its callers.
  std::vector<std::string> lines() const {
    if (depth_ == 0) return {};
    std::string command = "addr2line -i -e /proc/" + std::to_string(getpid()) + "/exe";
    for (int i = 0; i < depth_; ++i) {
      // A return address points just past its call, which may be on the next line.
      const auto offset = reinterpret_cast<std::uintptr_t>(frames_[i]) - 1 - load_address();
      char hex[24];
      std::snprintf(hex, sizeof hex, " %zx", offset);
      command += hex;
    }
    // NOLINTNEXTLINE(bugprone-command-processor): only numbers are put into the command
    FILE* answers = popen((command + " 2>/dev/null").c_str(), "r");
    if (answers == nullptr) return {};
    std::vector<std::string> found;
    char buffer[4096];
    while (std::fgets(buffer, sizeof buffer, answers) != nullptr) {
      std::string place(buffer, std::strcspn(buffer, "\n"));
      place = place.substr(0, place.find(" (discriminator"));
      if (is_users(place)) found.push_back(place);
    }
    pclose(answers);
    return found;
  }

  bool operator<(const CallSite& other) const { return frames_ < other.frames_; }
  bool operator==(const CallSite& other) const { return frames_ == other.frames_; }

 private:
  static std::uintptr_t load_address() {
    std::uintptr_t address = 0;
    dl_iterate_phdr(
        [](dl_phdr_info* object, std::size_t, void* out) {
          *static_cast<std::uintptr_t*>(out) = object->dlpi_addr;
          return 1;  // the first object is the executable
        },
        &address);
    return address;
  }

  static bool is_users(const std::string& place) {
    return !is_library_file(place) &&
           std::strtol(place.c_str() + place.rfind(':') + 1, nullptr, 10) > 0;
  }

  std::array<void*, 24> frames_{};
  int depth_ = 0;
};

}  // namespace course
