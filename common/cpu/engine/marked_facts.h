// Reads what the compiler has left in variables of its own. See cudacpu/marks.h.
#pragma once

#include <cstring>
#include <iterator>
#include <sstream>

#include "base/symbols.h"
#include "cpu/include/cudacpu/marks.h"
#include "cpu/ptx/syntax.h"

namespace cudacpu {

inline std::vector<std::uint32_t> strides_of(const ptx::Variable& array,
                                             const ptx::Module& module) {
  const auto mangled = [](const std::string& name) { return std::to_string(name.size()) + name; };
  const std::string name = course::short_name(array.name);
  std::string wanted(array.name);
  const std::size_t at = wanted.rfind(mangled(name));
  if (at == std::string::npos) return {};
  wanted.replace(at, mangled(name).size(), mangled(name + strides_suffix));
  for (const ptx::Variable& mark : module.variables) {
    if (mark.name != wanted) continue;
    std::vector<std::uint32_t> strides((mark.bytes + 3) / 4);
    std::memcpy(strides.data(), mark.initial_bytes.data(), mark.initial_bytes.size());
    return strides;
  }
  return {};
}

inline std::vector<std::string> pointers_in(const std::string& type, const ptx::Module& module) {
  const std::string whole = type.substr(0, type.find('<'));
  const std::string wanted = whole.substr(whole.rfind(':') + 1) + members_suffix;
  for (const ptx::Variable& mark : module.variables) {
    if (mark.name.find(std::to_string(wanted.size()) + wanted) == std::string::npos) continue;
    const std::string text(mark.initial_bytes.begin(), mark.initial_bytes.end());
    std::istringstream names(text.substr(0, text.find('\0')));
    return {std::istream_iterator<std::string>(names), {}};
  }
  return {};
}

}  // namespace cudacpu
