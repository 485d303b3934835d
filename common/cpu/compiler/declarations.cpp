#include "cpu/compiler/declarations.h"

#include <map>
#include <set>
#include "base/text.h"
#include "cpu/compiler/editor.h"
#include "cpu/include/cudacpu/marks.h"

namespace cudacpu {
namespace {

constexpr const char* kept_variable = " static __attribute__((device, used)) ";

class DeclarationMarker : Editor {
 public:
  DeclarationMarker(std::string_view source, const std::vector<Token>& tokens)
      : Editor(source, tokens) {}

  std::string run() {
    for (int i = 0; i < size(); ++i) {
      if (is(i, {"struct"}) && is(i + 2, {"{"})) structs_[tokens_[i + 1].text] = i + 2;
      if (!starts_device_function(i)) continue;
      const int open = body_after(i);
      if (!is(open, {"{"}) || tokens_[open].in_library) continue;
      if (is(i + 3, {"global"})) mark_struct_parameters(i, open);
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

  void mark_struct_parameters(int head, int open) {
    std::set<std::string_view> types;
    for (int i = head; i < open; ++i) {
      const auto type = structs_.find(tokens_[i].text);
      if (type == structs_.end() || !types.insert(type->first).second) continue;
      std::string names;
      bool is_pointer = false;
      for (int k = type->second + 1, close = partner(type->second); k < close; k = partner(k) + 1) {
        if (is_pointer && is_word(k - 1) && is(k, {",", ";", "="}))
          names += course::text(tokens_[k - 1].text, " ");
        is_pointer = is(k, {"*"}) || (is_pointer && is_word(k));
      }
      insertions_[open] += course::text(kept_variable, "char ", type->first, members_suffix,
                                        "[] = \"", names, "\";");
    }
  }

  void mark_body(int open) {
    arrays_.clear();
    for (int i = open + 1, close = partner(open); i < close; ++i) {
      if (is(i, {"struct", "class", "union", "enum"})) {  // its members are no variables
        while (i < close && !is(i, {"{", ";", ")", ">"})) ++i;
        if (is(i, {"{"})) i = partner(i);
      } else if (is(i, {"shared"}) && is(i - 3, {"__attribute__"})) {
        mark_shapes(i + 3);
      } else if (is(i - 1, {";", "{", "}"}) && is_word(i)) {
        mark_declaration(i);
      }
      if (is(i + 1, {"["})) mark_indices(i);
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
    const bool is_fragment = is(i, {"fragment"}) && is(i + 1, {"<"});
    if (!is_part_of_plain_declaration(first) || !(is_fragment || (i != first && is_word(i - 1))))
      return;
    if (is_fragment) {
      for (i += 2; i < size() && !is(i, {">"}); i = partner(i) + 1) {
        if (is(i, {"<", ";"})) return;
      }
      ++i;
    }
    std::string calls;
    for (bool is_sure = true; i < size(); ++i) {
      const int name = i++;
      if (is_sure && is_word(name) && is(i, {"["})) arrays_.push_back({name, end_of_block(first)});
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

  int end_of_block(int i) const {
    while (i < size() && !is(i, {"}"})) i = partner(i) + 1;
    return i;
  }

  // &a[n] may point just past the end. After a bracket, & may follow a cast.
  bool has_its_address_taken(int i) const {
    while (is(i - 1, {"("})) --i;
    if (!is(i - 1, {"&"})) return false;
    if (is(i - 2, {"&"})) return is(i - 3, {"&"});  // && is two tokens
    const bool ends_an_operand = is(i - 2, {"]"}) || is_word(i - 2) ||
                                 (tokens_[i - 2].text[0] >= '0' && tokens_[i - 2].text[0] <= '9');
    return !ends_an_operand || is(i - 2, {"return"});
  }

  bool is_use_of_array(int i) const {
    const bool follows_a_type = is_word(i - 1) && !is(i - 1, {"return", "else", "do"});
    if (follows_a_type || is(i - 1, {".", "->", "::"}) || has_its_address_taken(i)) return false;
    const auto latest = std::find_if(arrays_.rbegin(), arrays_.rend(), [&](const LocalArray& a) {
      return a.name <= i && i < a.end && tokens_[a.name].text == tokens_[i].text;
    });
    return latest != arrays_.rend() && latest->name != i;
  }

  // nvcc warns of a number that is too large by itself. After one, as in a[0][k], a program may
  // mean to walk through all rows.
  void mark_indices(int name) {
    if (!is_use_of_array(name)) return;
    std::string row(tokens_[name].text);
    for (int open = name + 1; is(open, {"["}); open = partner(open) + 1, row += "[0]") {
      const int close = partner(open);
      if (close <= open + 2 && !is_word(open + 1)) return;
      insertions_[open] += "::cudacpu::within<decltype(" + row + ")>((";
      insertions_[close - 1] += "))";
    }
  }

  // Such as: float a[4][8], b[2][4][8]; The PTX then holds a variable with each one's strides.
  void mark_shapes(int i) {
    std::string shapes;
    for (; i < size() && !is(i, {";"}); i = partner(i) + 1) {
      if (is(i, {"<", "}"})) return;
      if (!is_word(i) || !is(i + 1, {"["}) || !is(partner(i + 1) + 1, {"["})) continue;
      std::string element(tokens_[i].text);
      shapes += course::text(kept_variable, "unsigned ", element, strides_suffix, "[] = {");
      for (int open = i + 1; is(open, {"["}); open = partner(open) + 1)
        shapes += "sizeof " + (element += "[0]") + ",";
      shapes += "};";
    }
    if (!shapes.empty() && i < size()) insertions_.emplace(i, shapes);
  }

  static std::string call_for(std::string_view variable) {
    const std::string name(variable);
    return course::text(" ::cudacpu::leave_unset<", hash_of_name(name.c_str()), ">(", name, ");");
  }

  struct LocalArray {
    int name, end;  // of its block
  };

  std::vector<LocalArray> arrays_;           // of the function so far
  std::map<std::string_view, int> structs_;  // where each one's body opens
  std::map<int, std::string> insertions_;  // after a token; a lambda's may come before its owner's
};

}  // namespace

std::string mark_declarations(std::string_view source, const std::vector<Token>& tokens) {
  return DeclarationMarker(source, tokens).run();
}

}  // namespace cudacpu
