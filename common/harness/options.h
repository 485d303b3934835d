// The command line that every lab shares.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace course {

struct LabSpec;

struct Options {
  int device = 0;
  std::size_t size = 0;  // 0: the lab's default
  int repeats = 0;       // 0: the lab's default
  std::uint64_t seed = 1;
  std::size_t leave_mib = 0;
  std::string reference, trace, scene, show;
  bool help = false;
  bool json = false;
  bool stable = false;
  bool checks_only = false;
  bool under_sanitizer = false;
  bool oversubscribe = false;
};

// Throws Stop.
Options parse_options(const LabSpec& lab, const std::vector<std::string>& arguments);

std::string help_text(const LabSpec& lab);

}  // namespace course
