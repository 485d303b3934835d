// The thread that last stored a value. Only the CPU backend knows this.
#pragma once

#include <string>

namespace course {

struct Author {
  std::string description;  // such as "thread 3 of block 1 of add"
  std::string line;         // FILE:LINE
  std::string flags;        // with which `scripts/lab debug` follows it
  bool is_atomic = false;   // then it is only the last of those that added to the value
  bool adds = false;        // its line holds a +=
};

}  // namespace course
