// From the linker's names to the ones in the source.
#pragma once

#include <cxxabi.h>

#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

namespace course {

inline std::string demangled(std::string_view symbol) {
  std::string name(symbol);
  if (name.rfind("_Z", 0) != 0) return name;  // else a plain f would come back as float
  if (char* full = abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr)) {
    name = full;
    std::free(full);
  }
  return name;
}

// Splits at each `separator` that is outside all brackets.
inline std::vector<std::string> split_outside_brackets(std::string_view text,
                                                       std::string_view separator) {
  std::vector<std::string> parts(1);
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (depth == 0 && text.substr(at, separator.size()) == separator) {
      parts.emplace_back();
      at += separator.size() - 1;
      continue;
    }
    if (text[at] == '(' || text[at] == '<') ++depth;
    if (text[at] == ')' || text[at] == '>') --depth;
    parts.back() += text[at];
  }
  return parts;
}

// The last part of a demangled name, with a function's parameters.
inline std::string unqualified(std::string_view symbol) {
  const std::string last = split_outside_brackets(demangled(symbol), "::").back();
  return split_outside_brackets(last, " ").back();
}

// Such as "scale" for void lab::scale<float>(float*, int).
inline std::string short_name(std::string_view symbol) {
  const std::string name = unqualified(symbol);
  return name.substr(0, name.find_first_of("<("));
}

// Such as {"float*", "int"}. Empty for an extern "C" function.
inline std::vector<std::string> parameter_types(std::string_view symbol) {
  const std::string function = unqualified(symbol);
  int depth = 0;
  for (std::size_t at = function.size(); at-- > 0 && function.back() == ')';) {
    depth += function[at] == ')' ? 1 : function[at] == '(' ? -1 : 0;
    if (depth == 0)
      return split_outside_brackets(function.substr(at + 1, function.size() - at - 2), ", ");
  }
  return {};
}

}  // namespace course
