#include "cpu/compiler/tokens.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <string>

#include "base/call_site.h"

namespace cudacpu {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word_character(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || c == '_' || c == '$' || byte >= 0x80;
}

class Scanner {
 public:
  explicit Scanner(std::string_view source) : source_(source) {}

  std::vector<Token> run() {
    std::vector<Token> tokens;
    tokens.reserve(source_.size() / 4);
    while (at_ < source_.size()) {
      const char c = source_[at_];
      if (c == '#' && (at_ == 0 || source_[at_ - 1] == '\n')) {
        read_directive();
      } else if (c == '/' && peek(1) == '/') {
        advance_to(find("\n", at_));
      } else if (c == '/' && peek(1) == '*') {
        advance_to(find("*/", at_ + 2) + 2);
      } else if (std::isspace(static_cast<unsigned char>(c)) != 0) {
        advance_to(at_ + 1);
      } else {
        const std::size_t end = token_end();
        tokens.push_back({source_.substr(at_, end - at_), at_, file_, line_, in_library_});
        advance_to(end);
      }
    }
    return tokens;
  }

 private:
  char peek(std::size_t ahead) const {
    return at_ + ahead < source_.size() ? source_[at_ + ahead] : '\0';
  }

  std::size_t find(std::string_view text, std::size_t from) const {
    return std::min(source_.find(text, from), source_.size());
  }

  void advance_to(std::size_t end) {
    for (; at_ < end && at_ < source_.size(); ++at_) line_ += source_[at_] == '\n' ? 1 : 0;
  }

  // A line marker reads: # 12 "file" 1 3. Its flags are no use: a library's macro sets them too.
  void read_directive() {
    const std::string_view text = source_.substr(at_, find("\n", at_) - at_);
    at_ += text.size();
    const std::size_t open = text.find('"');
    const std::size_t close = text.rfind('"');
    if (text.size() < 3 || !is_digit(text[2]) || open == close) return;
    line_ = static_cast<int>(std::strtol(text.data() + 2, nullptr, 10)) - 1;
    file_ = text.substr(open + 1, close - open - 1);
    in_library_ = course::is_library_file(file_);
  }

  std::size_t token_end() const {
    const char c = peek(0);
    std::size_t length = 1;
    if (c == '"' || c == '\'') {
      while (peek(length) != c && peek(length) != '\n' && peek(length) != '\0') {
        length += peek(length) == '\\' ? 2 : 1;
      }
      return std::min(at_ + length + 1, source_.size());
    }
    if (is_digit(c)) {  // 1'000 holds no character literal
      while (is_word_character(peek(length)) || peek(length) == '.' ||
             (peek(length) == '\'' && is_word_character(peek(length + 1)))) {
        ++length;
      }
    } else if (is_word_character(c)) {
      while (is_word_character(peek(length))) ++length;
      if (peek(length) == '"' && peek(length - 1) == 'R' && length <= 3) {
        return raw_string_end(at_ + length);
      }
    } else if ((c == ':' && peek(1) == ':') || (c == '-' && peek(1) == '>')) {
      length = 2;
    }
    return at_ + length;
  }

  std::size_t raw_string_end(std::size_t quote) const {
    const std::size_t open = find("(", quote);
    const std::string closer = ")" + std::string(source_.substr(quote + 1, open - quote - 1)) + '"';
    return std::min(find(closer, open) + closer.size(), source_.size());
  }

  std::string_view source_;
  std::size_t at_ = 0;
  std::string_view file_ = "<source>";
  int line_ = 1;
  bool in_library_ = false;
};

}  // namespace

bool Token::is_word() const {
  return !text.empty() && is_word_character(text[0]) && !is_digit(text[0]) && text.back() != '"';
}

std::vector<Token> tokenize(std::string_view source) { return Scanner(source).run(); }

}  // namespace cudacpu
