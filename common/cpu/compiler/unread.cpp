#include "cpu/compiler/unread.h"

#include <algorithm>
#include <initializer_list>
#include <set>

namespace cudacpu {
namespace {

class Marker {
 public:
  Marker(std::string_view source, const std::vector<Token>& tokens)
      : source_(source), tokens_(tokens) {}

  std::string run() {
    std::set<std::string_view> runtime_calls;
    for (int i = 0; i < size(); ++i) {
      const Token& token = tokens_[i];
      if (token.text.rfind("cuda", 0) != 0 || !is(i + 1, {"("})) continue;
      if (token.in_library && is(i - 1, {"cudaError_t"})) runtime_calls.insert(token.text);
      if (token.in_library || runtime_calls.count(token.text) == 0) continue;
      const int first = is(i - 1, {"::"}) ? i - 1 : i;
      const int last = partner(i + 1);
      if (!is_unread(first, last)) continue;
      copy_up_to(tokens_[first].offset).append(" ::cudacpu_unread(");
      copy_up_to(tokens_[last].end()).append(")");
      i = last;
    }
    return copy_up_to(source_.size());
  }

 private:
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

  bool starts_statement(int i) const {
    return is(i - 1, {";", "{", "}", "else", "do"}) ||
           (is(i - 1, {")"}) && is(partner(i - 1) - 1, {"if", "for", "while"}));
  }

  // Whether the variable that the statement ending at `end` assigns to dies without being read:
  // it was declared there and is not named again, or straight-line code overwrites it.
  bool is_dead_store(int variable, int end) const {
    const bool declared = is(variable - 1, {"cudaError_t", "cudaError", "auto"});
    if (!declared && !is(variable - 1, {";", "{", "}"})) return false;
    const std::string_view name = tokens_[variable].text;
    bool straight = true;
    bool overwriting = false;
    for (int i = end + 1, depth = 0; i < size() && depth >= 0; depth += nesting(i++)) {
      if (overwriting && is(i, {";"})) return true;
      straight = straight && !is(i, {"{", "if", "else", "for", "while", "switch", "return", "goto",
                                     "break", "continue"});
      if (tokens_[i].text != name) continue;
      overwriting = straight && is(i - 1, {";"}) && is(i + 1, {"="}) && !is(i + 2, {"="});
      if (!overwriting) return false;
    }
    return declared;
  }

  bool is_unread(int first, int last) const {
    if (!is(last + 1, {";"})) return false;
    const bool assigned = is(first - 1, {"="}) && is_word(first - 2);
    return assigned ? is_dead_store(first - 2, last + 1) : starts_statement(first);
  }

  std::string& copy_up_to(std::size_t offset) {
    marked_.append(source_.substr(copied_, offset - copied_));
    copied_ = offset;
    return marked_;
  }

  std::string_view source_;
  const std::vector<Token>& tokens_;
  std::string marked_;
  std::size_t copied_ = 0;
};

}  // namespace

std::string mark_unread_results(std::string_view source, const std::vector<Token>& tokens) {
  return Marker(source, tokens).run();
}

}  // namespace cudacpu
