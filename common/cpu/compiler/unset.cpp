#include "cpu/compiler/unset.h"

#include <map>
#include "base/text.h"
#include "cpu/compiler/editor.h"
#include "cpu/include/cudacpu/unset.h"

namespace cudacpu {
namespace {

class UnsetMarker : Editor {
 public:
  UnsetMarker(std::string_view source, const std::vector<Token>& tokens) : Editor(source, tokens) {}

  std::string run() {
    for (int i = 0; i < size(); ++i) {
      if (!starts_device_function(i)) continue;
      const int open = body_after(i);
      if (!is(open, {"{"}) || tokens_[open].in_library) continue;
      mark_body(open);
      i = partner(open);
    }
    for (const auto& [token, calls] : insertions_) put_after(token, calls);
    return finish();
  }

 private:
  bool starts_device_function(int i) const {
    return is(i, {"__attribute__"}) && is(i + 3, {"global", "device"});
  }

  // Where the head ends. That is no brace for a variable or a prototype.
  int body_after(int i) const {
    bool has_parameters = false;
    for (; i < size() && !is(i, {"{", ";", "}", ")"}); i = partner(i) + 1) {
      if (is(i, {"constexpr"}) || (is(i, {"="}) && !has_parameters && !is_in_operator(i))) return i;
      has_parameters |= is(i, {"("}) && !is(i - 1, {"__attribute__"});
    }
    return has_parameters ? i : size();
  }

  bool is_in_operator(int i) const { return is(i - 1, {"operator"}) || is(i - 2, {"operator"}); }

  void mark_body(int open) {
    for (int i = open + 1, close = partner(open); i < close; ++i) {
      if (is(i, {"struct", "class", "union", "enum"})) {  // its members are no variables
        while (i < close && !is(i, {"{", ";", ")", ">"})) ++i;
        if (is(i, {"{"})) i = partner(i);
      } else if (is(i - 1, {";", "{", "}"}) && is_word(i)) {
        mark_declaration(i);
      }
    }
  }

  bool is_part_of_plain_declaration(int i) const {
    return is(i, {"::"}) ||
           (is_word(i) &&
            !is(i,
                {"return",        "goto",    "else",   "do",     "delete", "throw", "new",
                 "case",          "typedef", "using",  "static", "extern", "const", "constexpr",
                 "__attribute__", "asm",     "sizeof", "not",    "and",    "or",    "namespace"}));
  }

  // Such as: unsigned long a, b[4], c = 1;
  void mark_declaration(int first) {
    int i = first;
    while (is_part_of_plain_declaration(i + 1)) ++i;
    if (!is_part_of_plain_declaration(first) || i == first || !is_word(i - 1)) return;
    std::string calls;
    for (bool is_sure = true; i < size(); ++i) {
      const int name = i++;
      while (is(i, {"["})) i = partner(i) + 1;
      if (is_sure && is_word(name) && is(i, {",", ";"})) calls += call_for(tokens_[name].text);
      // A comma after an angle may part template arguments.
      for (; i < size() && !is(i, {",", ";"}); i = partner(i) + 1) {
        if (is(i, {"}", ")", "__attribute__"})) return;
        is_sure = is_sure && !is(i, {"<"});
      }
      if (is(i, {";"})) break;
    }
    if (!calls.empty() && i < size()) insertions_.emplace(i, calls);
  }

  static std::string call_for(std::string_view variable) {
    const std::string name(variable);
    return course::text(" ::cudacpu::leave_unset<", hash_of_name(name.c_str()), ">(", name, ");");
  }

  std::map<int, std::string> insertions_;  // after a token; a lambda's may come before its owner's
};

}  // namespace

std::string mark_unset_variables(std::string_view source, const std::vector<Token>& tokens) {
  return UnsetMarker(source, tokens).run();
}

}  // namespace cudacpu
