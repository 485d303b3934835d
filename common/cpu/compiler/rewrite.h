// Turns preprocessed CUDA into plain C++. No line moves, so errors keep the student's line.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cudacpu {

struct Rewritten {
  std::string source;
  std::vector<std::string> errors;  // "FILE:LINE: error: ..."
};

Rewritten rewrite(std::string_view source);

}  // namespace cudacpu
