// A mistake that the CPU backend saw a program make.
#pragma once

#include <string>

namespace course {

struct Finding {
  std::string kind;
  std::string where;  // FILE:LINE, or empty
  std::string what;
  std::string fix;
};

}  // namespace course
