// Reads PTX a token at a time.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>

namespace cudacpu::ptx {

struct SyntaxError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Lexer {
 public:
  // A directive is a word after a dot, so ld.global.f32 is a word and two directives.
  enum Kind { word, directive, number, string, punctuation, end };

  explicit Lexer(std::string_view source) : source_(source) { next(); }

  Kind kind() const { return kind_; }
  std::string_view peek() const { return token_; }
  std::string_view next();

  bool accept(std::string_view token);
  void expect(std::string_view token);
  std::string_view expect(Kind kind);
  [[noreturn]] void fail(const std::string& why) const;

 private:
  char at(std::size_t offset) const { return offset < source_.size() ? source_[offset] : '\0'; }
  void skip_blanks_and_comments();
  std::size_t end_of_word(std::size_t from) const;
  std::size_t end_of_number() const;
  std::size_t end_of_string() const;

  std::string_view source_;
  std::size_t position_ = 0;
  std::string_view token_;
  Kind kind_ = end;
};

}  // namespace cudacpu::ptx
