#include "cpu/engine/shared_layout.h"

#include <algorithm>

#include "base/symbols.h"
#include "base/text.h"
#include "cpu/engine/addresses.h"
#include "cpu/engine/marked_facts.h"

namespace cudacpu {
namespace {

// Empty for a function without wgmma.
std::set<std::size_t> arrays_beside_wgmma(const ptx::Module& module,
                                          const ptx::Function& function) {
  std::set<std::size_t> arrays;
  const auto is_wgmma = [](const ptx::Statement& statement) { return statement.opcode == "wgmma"; };
  if (std::none_of(function.statements.begin(), function.statements.end(), is_wgmma)) return {};
  for (const ptx::Statement& statement : function.statements) {
    for (const ptx::Operand& operand : statement.operands) {
      for (const ptx::Term& term : operand.terms) {
        if (term.kind == ptx::Term::variable && module.variables[term.index].shared)
          arrays.insert(term.index);
      }
    }
  }
  return arrays;
}

// How far past a multiple of 1024 the dynamic array starts on a card, behind the static ones. All
// kernels share its address here, so this is 0 unless they agree.
Address skew_of_dynamic_array(const ptx::Module& module,
                              const std::vector<std::set<std::size_t>>& by_function) {
  std::size_t alignment = 16;
  for (const ptx::Variable& variable : module.variables) {
    if (variable.shared && variable.bytes == 0) alignment = std::max(alignment, variable.alignment);
  }
  std::set<Address> skews;
  for (const std::set<std::size_t>& arrays : by_function) {
    std::size_t bytes = 0;
    for (const std::size_t array : arrays) {
      const ptx::Variable& variable = module.variables[array];
      bytes = course::round_up(bytes, variable.alignment) + variable.bytes;
    }
    if (!arrays.empty()) skews.insert(course::round_up(bytes, alignment) % 1024);
  }
  return skews.size() == 1 ? *skews.begin() : 0;
}

}  // namespace

// The dynamic array starts at the bottom, and the others are stacked from the top down.
void move_to_true_addresses(const ptx::Module& module, std::vector<Address>& addresses) {
  constexpr Address gap = 128;
  std::vector<std::set<std::size_t>> by_function;
  std::map<std::size_t, int> users;
  for (const ptx::Function& function : module.functions) {
    for (const std::size_t array : by_function.emplace_back(arrays_beside_wgmma(module, function)))
      ++users[array];
  }
  if (users.empty()) return;
  const auto place_below = [&](Address& top, std::size_t array) {
    const ptx::Variable& variable = module.variables[array];
    if (variable.bytes == 0) return;
    const Address alignment =
        std::max<Address>(variable.alignment, variable.bytes > gap ? 1024 : gap);
    addresses[array] = top = (top - gap - variable.bytes) / alignment * alignment;
  };
  Address below_common = window_of(Space::shared) + true_shared_bytes;
  for (const auto& [array, count] : users) {
    if (count > 1) place_below(below_common, array);
  }
  for (const std::set<std::size_t>& arrays : by_function) {
    Address top = below_common;
    for (const std::size_t array : arrays) {
      if (users[array] == 1) place_below(top, array);
    }
  }
  const Address skew = skew_of_dynamic_array(module, by_function);
  for (std::size_t array = 0; array < addresses.size(); ++array) {
    if (module.variables[array].shared && module.variables[array].bytes == 0)
      addresses[array] = window_of(Space::shared) + 1024 + skew;
  }
}

void place_shared_arrays(Kernel& kernel, const ptx::Module& module) {
  for (SharedArray& array : kernel.shared_arrays) {
    if (array.variable == nullptr) continue;
    array.offset = course::round_up(kernel.static_shared_bytes, array.variable->alignment);
    kernel.static_shared_bytes = array.offset + array.variable->bytes;
  }
  static const ptx::Variable reserved{"reserved by CUDA", true, 1024, 16, {}, {}};
  const std::size_t after_static = course::round_up(kernel.static_shared_bytes, 16);
  kernel.shared_arrays[reserved_shared_zone] = {&reserved, after_static,
                                                shared_array_in(reserved_shared_zone)};
  kernel.shared_arrays[dynamic_shared_zone].offset = after_static + reserved.bytes;

  std::vector<KernelFacts::SharedArray>& named = kernel.facts.shared_arrays;
  named.push_back({"dynamic shared memory", kernel.shared_arrays[dynamic_shared_zone].begin});
  for (const SharedArray& array : kernel.shared_arrays) {
    if (array.variable == nullptr) continue;
    const std::string name = course::short_name(array.variable->name);
    named.push_back(
        {"the shared array " + name, array.begin, name, strides_of(*array.variable, module)});
  }
  std::sort(named.begin() + 1, named.end(),
            [](const auto& a, const auto& b) { return a.begin < b.begin; });
}

}  // namespace cudacpu
