// Splits preprocessed C++ into tokens, so that nothing looks inside a comment or string.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace cudacpu {

struct Token {
  std::string_view text;  // a word, a literal, "::", "->", or one other character
  std::size_t offset;
  std::string_view file;
  int line;
  bool in_library;  // from the system's or the toolkit's headers

  bool is_word() const;
  std::size_t end() const { return offset + text.size(); }
};

std::vector<Token> tokenize(std::string_view source);

}  // namespace cudacpu
