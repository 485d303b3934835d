// What the command line asked for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

namespace course {

struct Options {
  int device = 0;
  std::size_t size = 0;  // 0: the lab's default
  int repeats = 0;       // 0: the lab's default
  std::uint64_t seed = 1;
  std::string reference, trace, scene, show, counts;
  bool help = false;
  bool list_flags = false;
  bool json = false;
  bool sealed = false;  // by a grader: see harness/run/sealed.h
  bool stable = false;
  bool checks_only = false;
  bool under_sanitizer = false;
  int task = 0;       // 0: all of them
  int only_task = 0;  // the same, but with a verdict
  std::map<std::string, std::uint64_t> lab_flags;

  // The number that came with one of LabSpec::flags, 1 for a switch, or 0 if it was not given.
  std::uint64_t lab_flag(const std::string& name) const {
    const auto given = lab_flags.find(name);
    return given == lab_flags.end() ? 0 : given->second;
  }
};

}  // namespace course
