#include "cpu/ptx/lexer.h"

#include <algorithm>

namespace cudacpu::ptx {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' || c == '%';
}

}  // namespace

std::string_view Lexer::next() {
  const std::string_view previous = token_;
  skip_blanks_and_comments();
  const char first = at(position_);
  std::size_t stop = position_ + 1;
  if (position_ >= source_.size()) {
    kind_ = end;
    stop = position_;
  } else if (is_letter(first) || first == '.') {
    kind_ = first == '.' ? directive : word;
    stop = end_of_word(stop);
  } else if (is_digit(first)) {
    kind_ = number;
    stop = end_of_number();
  } else if (first == '"') {
    kind_ = string;
    stop = end_of_string();
  } else {
    kind_ = punctuation;
  }
  token_ = source_.substr(position_, stop - position_);
  position_ = stop;
  return previous;
}

bool Lexer::accept(std::string_view token) {
  if (token_ != token) return false;
  next();
  return true;
}

void Lexer::expect(std::string_view token) {
  if (!accept(token)) fail("expected " + std::string(token));
}

std::string_view Lexer::expect(Kind kind) {
  constexpr const char* names[] = {"a name", "a directive", "a number", "a string"};
  if (kind_ != kind) fail(std::string("expected ") + names[kind]);
  return next();
}

void Lexer::fail(const std::string& why) const {
  throw SyntaxError(why + " before '" + std::string(token_.substr(0, 40)) + "'");
}

void Lexer::skip_blanks_and_comments() {
  while (position_ < source_.size()) {
    const char c = at(position_);
    if (c == '/' && (at(position_ + 1) == '/' || at(position_ + 1) == '*')) {
      const std::string_view closer = at(position_ + 1) == '/' ? "\n" : "*/";
      const std::size_t found = source_.find(closer, position_ + 2);
      position_ = found == std::string_view::npos ? source_.size() : found + closer.size();
    } else if (static_cast<unsigned char>(c) <= ' ') {
      ++position_;
    } else {
      return;
    }
  }
}

std::size_t Lexer::end_of_word(std::size_t from) const {
  while (true) {
    if (is_letter(at(from)) || is_digit(at(from))) {
      ++from;
    } else if (at(from) == ':' && at(from + 1) == ':') {  // as in shared::cta
      from += 2;
    } else {
      return from;
    }
  }
}

std::size_t Lexer::end_of_number() const {
  std::size_t stop = end_of_word(position_);
  if (at(stop) != '.') return stop;
  stop = end_of_word(stop + 1);
  const bool signed_exponent =
      (at(stop - 1) == 'e' || at(stop - 1) == 'E') && (at(stop) == '-' || at(stop) == '+');
  return signed_exponent ? end_of_word(stop + 1) : stop;
}

std::size_t Lexer::end_of_string() const {
  std::size_t stop = position_ + 1;
  while (stop < source_.size() && at(stop) != '"') stop += at(stop) == '\\' ? 2 : 1;
  if (stop >= source_.size()) fail("a string never ends");
  return stop + 1;
}

}  // namespace cudacpu::ptx
