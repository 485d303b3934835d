// NVIDIA's libraries that come as machine code, such as cuBLAS, and so cannot run on the CPU
// backend. Each function returns an error with the user's line, or "".
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cpu/compiler/tokens.h"

namespace cudacpu {

// Including such a library's header is fine, but calling it is not.
std::string first_library_call(const std::vector<Token>& tokens, bool has_cublas = false);

// For source that did not compile, since a small toolkit lacks the header too.
std::string first_missing_library(const std::string& path, const std::string& toolkit_headers,
                                  bool has_cublas = false);

}  // namespace cudacpu
