// Looks around among a file's tokens, and copies its text with additions.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>

#include "cpu/compiler/tokens.h"

namespace cudacpu {

class Editor {
 protected:
  Editor(std::string_view source, const std::vector<Token>& tokens)
      : source_(source), tokens_(tokens) {}

  int size() const { return static_cast<int>(tokens_.size()); }
  bool is_word(int i) const { return i >= 0 && i < size() && tokens_[i].is_word(); }
  bool is(int i, std::initializer_list<std::string_view> choices) const {
    return i >= 0 && i < size() &&
           std::find(choices.begin(), choices.end(), tokens_[i].text) != choices.end();
  }

  int nesting(int i) const { return is(i, {"(", "[", "{"}) ? 1 : is(i, {")", "]", "}"}) ? -1 : 0; }

  // The bracket that matches the one at `i`, in either direction; `i` itself for other tokens.
  int partner(int i) const {
    const int step = nesting(i);
    for (int depth = step; depth != 0 && i >= 0 && i < size(); depth += nesting(i)) i += step;
    return i;
  }

  // Puts text around the tokens from `first` to `last`, which come after all earlier additions.
  void wrap(int first, int last, const std::string& before, const std::string& after) {
    put_before(first, before);
    put_after(last, after);
  }

  // The same, one side at a time.
  void put_before(int token, const std::string& text) {
    copy_up_to(tokens_[token].offset).append(text);
  }
  void put_after(int token, const std::string& text) {
    copy_up_to(tokens_[token].end()).append(text);
  }

  std::string finish() { return std::move(copy_up_to(source_.size())); }

  const std::string_view source_;
  const std::vector<Token>& tokens_;

 private:
  std::string& copy_up_to(std::size_t offset) {
    edited_.append(source_.substr(copied_, offset - copied_));
    copied_ = offset;
    return edited_;
  }

  std::string edited_;
  std::size_t copied_ = 0;
};

}  // namespace cudacpu
