// What the command line asked for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace course {

struct Options {
  int device = 0;
  std::size_t size = 0;  // 0: the lab's default
  int repeats = 0;       // 0: the lab's default
  std::uint64_t seed = 1;
  std::size_t leave_mib = 0;
  std::string reference, trace, scene, show, counts;
  bool help = false;
  bool json = false;
  bool sealed = false;  // by a grader: see harness/run/sealed.h
  bool stable = false;
  bool checks_only = false;
  bool under_sanitizer = false;
  bool oversubscribe = false;
  int task = 0;  // 0: all of them
};

}  // namespace course
