#include "cpu/compiler/unread.h"

#include <set>

#include "cpu/compiler/editor.h"

namespace cudacpu {
namespace {

class Marker : Editor {
 public:
  Marker(std::string_view source, const std::vector<Token>& tokens) : Editor(source, tokens) {}

  std::string run() {
    std::set<std::string_view> runtime_calls;
    for (int i = 0; i < size(); ++i) {
      const Token& token = tokens_[i];
      if (token.text.rfind("cu", 0) != 0 || !is(i + 1, {"("})) continue;
      if (token.in_library && is(i - 1, {"cudaError_t", "cublasStatus_t"}))
        runtime_calls.insert(token.text);
      if (token.in_library || runtime_calls.count(token.text) == 0) continue;
      const int first = is(i - 1, {"::"}) ? i - 1 : i;
      const int last = partner(i + 1);
      if (!is_unread(first, last)) continue;
      wrap(first, last, " ::cudacpu_unread(", ")");
      i = last;
    }
    return finish();
  }

 private:
  bool starts_statement(int i) const {
    return is(i - 1, {";", "{", "}", "else", "do"}) ||
           (is(i - 1, {":"}) && (is(i - 2, {"default"}) || is(i - 3, {"case"}))) ||
           (is(i - 1, {")"}) && is(partner(i - 1) - 1, {"if", "for", "while"}));
  }

  // Whether the variable that the statement ending at `end` assigns to dies without being read:
  // it was declared there and is not named again, or straight-line code overwrites it.
  bool is_dead_store(int variable, int end) const {
    const bool declared = is(variable - 1, {"cudaError_t", "cudaError", "cublasStatus_t", "auto"});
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
};

}  // namespace

std::string mark_unread_results(std::string_view source, const std::vector<Token>& tokens) {
  return Marker(source, tokens).run();
}

}  // namespace cudacpu
