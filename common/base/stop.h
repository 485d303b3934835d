// Ends a lab early with one message and one of the documented exit codes.
#pragma once

#include <string>

namespace course {

constexpr int exit_failed = 1;
constexpr int exit_bad_usage = 2;
constexpr int exit_cannot_run = 77;
constexpr int exit_unsupported = 78;  // valid CUDA that the CPU backend lacks

struct Stop {
  int exit_code;
  std::string message;
};

}  // namespace course
