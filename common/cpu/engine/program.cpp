#include "cpu/engine/program.h"

#include <algorithm>

#include "base/symbols.h"
#include "base/text.h"
#include "cpu/engine/addresses.h"
#include "cpu/engine/decoder.h"
#include "cpu/engine/marked_facts.h"
#include "cpu/engine/shared_layout.h"
#include "cpu/ptx/data_flow.h"
#include "cpu/ptx/parser.h"

namespace cudacpu {
namespace {

// Whether it can order some threads and not others, __syncwarp apart.
bool can_signal(const ptx::Statement& statement) {
  const std::string_view opcode = statement.opcode;
  if (opcode == "bar" || opcode == "barrier")
    return statement.operands.size() == (ptx::has_modifier(statement, "red") ? 4 : 2);
  for (const std::string_view ordering : {"acquire", "release", "acq_rel"}) {
    if (ptx::has_modifier(statement, ordering)) return true;
  }
  return opcode == "membar" || opcode == "fence" || opcode == "mbarrier" || opcode == "wgmma";
}

}  // namespace

Program::Program(const std::vector<std::string_view>& texts, const Allocate& allocate)
    : module_(ptx::parse_together(texts)),
      shared_zones_(reserved_shared_zone + 1),
      routines_(module_.functions.size()) {
  for (const ptx::Variable& variable : module_.variables) {
    if (variable.shared) {
      addresses_.push_back(
          shared_array_in(variable.bytes == 0 ? dynamic_shared_zone : shared_zones_++));
    } else {
      addresses_.push_back(allocate(variable));
    }
  }
  if (shared_zones_ > most_shared_zones) throw ptx::SyntaxError("it has over 4000 shared arrays");
  std::transform(addresses_.begin(), addresses_.end(), std::back_inserter(zones_), zone_of);
  move_to_true_addresses(module_, addresses_);
  for (std::size_t variable = 0; variable < addresses_.size(); ++variable) initialise(variable);
  for (const std::string& file : module_.files) {
    is_users_file_.push_back(!file.empty() && !course::is_library_file(file));
  }
}

void Program::initialise(std::size_t variable) const {
  const ptx::Variable& declared = module_.variables[variable];
  if (declared.shared) return;
  std::byte* bytes = pointer_to(addresses_[variable]);
  std::copy(declared.initial_bytes.begin(), declared.initial_bytes.end(),
            reinterpret_cast<u8*>(bytes));
  for (const ptx::Relocation& relocation : declared.relocations) {
    const Address part = address_of(relocation.target) >> relocation.shift;
    std::memcpy(bytes + relocation.offset, &part, relocation.bytes);
  }
}

Address Program::address_of(const ptx::Term& symbol) const {
  return symbol.value + (symbol.kind == ptx::Term::function ? functions_begin + symbol.index
                                                            : addresses_[symbol.index]);
}

const Kernel* Program::kernel(std::string_view name) {
  for (std::size_t number = 0; number < module_.functions.size(); ++number) {
    const ptx::Function& function = module_.functions[number];
    if (function.name != name || !function.is_kernel || !function.has_body) continue;
    const auto [found, is_new] = kernels_.try_emplace(number, Kernel{this, number, &function});
    Kernel& kernel = found->second;
    if (!is_new) return &kernel;
    survey(kernel);
    place_shared_arrays(kernel, module_);
    kernel.facts.parameter_types = course::parameter_types(name);
    for (const std::string& type : kernel.facts.parameter_types)
      kernel.facts.members.push_back(pointers_in(type, module_));
    if (!function.statements.empty())
      kernel.facts.definition = users_line(function.statements.front().location);
    return &kernel;
  }
  return nullptr;
}

// Finds the shared arrays and the fences in every function that the kernel can reach.
void Program::survey(Kernel& kernel) const {
  kernel.shared_arrays.resize(shared_zones_);
  kernel.shared_arrays[dynamic_shared_zone].begin = shared_array_in(dynamic_shared_zone);
  std::set<std::pair<ptx::Term::Kind, std::size_t>> seen;
  std::vector<ptx::Term> unvisited;
  const auto reach = [&](const ptx::Term& term) {
    kernel.facts.syncs_grid |= term.name.substr(0, 7) == "%envreg";  // the barrier's address
    const bool is_symbol = term.kind == ptx::Term::variable || term.kind == ptx::Term::function;
    if (is_symbol && seen.emplace(term.kind, term.index).second) unvisited.push_back(term);
  };
  reach({ptx::Term::function, kernel.number});
  kernel.parameters_stored_through = ptx::parameters_stored_through(*kernel.function);
  while (!unvisited.empty()) {
    const ptx::Term symbol = unvisited.back();
    unvisited.pop_back();
    if (symbol.kind == ptx::Term::function) {
      for (const ptx::Statement& statement : module_.functions[symbol.index].statements) {
        kernel.facts.signals |= can_signal(statement);
        kernel.facts.loads_read_only |= ptx::has_modifier(statement, "nc");
        kernel.facts.copies_asynchronously |= statement.opcode == "cp";
        kernel.facts.has_wgmma |= statement.opcode == "wgmma";
        kernel.facts.copies_in_bulk |= ptx::has_modifier(statement, "bulk");
        if (symbol.index != kernel.number && ptx::stores_globally(statement))
          kernel.parameters_stored_through.reset();
        for (const ptx::Operand& operand : statement.operands) {
          std::for_each(operand.terms.begin(), operand.terms.end(), reach);
        }
      }
      continue;
    }
    const ptx::Variable& variable = module_.variables[symbol.index];
    for (const ptx::Relocation& relocation : variable.relocations) reach(relocation.target);
    if (!variable.shared) continue;
    SharedArray& array = kernel.shared_arrays[zones_[symbol.index]];
    array.variable = variable.bytes == 0 ? nullptr : &variable;
    array.begin = addresses_[symbol.index];
    kernel.facts.has_true_shared_addresses |= zone_of(array.begin) == 0;
  }
}

std::size_t Program::shared_offset(const ptx::Function& function, std::size_t variable) const {
  const auto kernel = kernels_.find(&function - module_.functions.data());
  if (kernel == kernels_.end() || !module_.variables[variable].shared) return 0;
  return kernel->second.shared_arrays[zones_[variable]].offset;
}

Routine& Program::routine(std::size_t number) {
  const std::lock_guard guard(decoding_);
  if (routines_[number] == nullptr) {
    routines_[number] = std::make_unique<Routine>(decode(*this, module_.functions[number]));
    routines_[number]->number = number;
  }
  return *routines_[number];
}

bool Program::is_users_file(int file) const {
  return file < static_cast<int>(is_users_file_.size()) && is_users_file_[file];
}

bool Program::is_in_library(int location) const {
  return location >= 0 && !is_users_file(module_.locations[location].file);
}

bool Program::is_of_the_marking(int location) const {
  if (location < 0) return false;
  const std::size_t file = module_.locations[location].file;
  return file < module_.files.size() && course::contains(module_.files[file], "cudacpu/marks.h");
}

const std::string* Program::line_of(const ptx::Statement& statement) {
  // These have no function of CUDA's, so programs wrap each in one line of a function of their own.
  const bool is_wrapped = statement.opcode == "mbarrier" || statement.opcode == "wgmma" ||
                          ptx::has_modifier(statement, "bulk");
  const std::string* caller = nullptr;
  if (is_wrapped && statement.location >= 0 && !is_in_library(statement.location))
    caller = users_line(module_.locations[statement.location].inlined_at);
  return caller != nullptr ? caller : users_line(statement.location);
}

const std::string* Program::users_line(int location) {
  while (location >= 0) {
    const auto [file, line, inlined_at] = module_.locations[location];
    if (line > 0 && is_users_file(file)) {
      return &*lines_.insert(module_.files[file] + ":" + std::to_string(line)).first;
    }
    location = inlined_at;
  }
  return nullptr;
}

}  // namespace cudacpu
