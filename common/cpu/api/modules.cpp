#include "cpu/api/modules.h"

#include "base/symbols.h"
#include "cpu/api/errors.h"
#include "cpu/api/settings.h"
#include "cpu/ptx/lexer.h"

namespace cudacpu {

Module& Modules::add(const void* fatbin) {
  return modules_.emplace_back(Module{{ptx::unpack(fatbin)}});
}

Module& Modules::add_linked(const void* fatbin) {
  linked_.files.push_back(ptx::unpack(fatbin));
  return linked_;
}

void Modules::name(const void* stand_in, Module& module, const char* name) {
  symbols_.emplace(stand_in, Symbol{&module, name});
}

void Modules::name_variable(Range stand_in, Module& module, const char* name) {
  this->name(pointer_to(stand_in.begin), module, name);
  // The libraries have empty tags, such as thrust::device, that both sides use.
  const std::string scope = course::demangled(name);
  for (const char* library : {"thrust::", "cuda::", "cub::"}) {
    if (scope.find(library) != std::string::npos) return;
  }
  stand_ins_[stand_in.end] = stand_in.begin;
}

std::string Modules::variable_around(Address address, Range& clear) const {
  const auto next = stand_ins_.upper_bound(address);
  if (next != stand_ins_.begin()) clear.begin = std::max(clear.begin, std::prev(next)->first);
  if (next == stand_ins_.end()) return "";
  clear.end = std::min(clear.end, next->second);
  return address < next->second ? ""
                                : course::short_name(symbols_.at(pointer_to(next->second)).name);
}

LoadedKernel& Modules::kernel(const void* stand_in) {
  if (const auto found = symbols_.find(stand_in); found != symbols_.end()) {
    auto& [module, name, loaded] = found->second;
    if (loaded.count(current_device) != 0) return loaded.at(current_device);
    if (const Kernel* code = load(*module).program->kernel(name)) {
      int registers = 0;
      for (const ptx::DeviceCode& file : module->files)
        registers = std::max(registers, ptx::registers_of(file.machine_code, name));
      return loaded[current_device] = LoadedKernel{code, course::short_name(name), registers,
                                                   usual_shared_bytes - code->static_shared_bytes};
    }
  }
  fail_call(cudaErrorInvalidDeviceFunction, "this is no kernel", "name a __global__ function");
}

Range Modules::variable(const void* stand_in) {
  if (const auto found = symbols_.find(stand_in); found != symbols_.end()) {
    const Module::OnDevice& module = load(*found->second.module);
    const auto variable = module.variables.find(found->second.name);
    if (variable != module.variables.end()) return variable->second;
  }
  const Buffer* buffer = buffers_.at(address_of(stand_in));  // a managed variable stands for itself
  if (buffer != nullptr && buffer->memory == Memory::managed && !buffer->variable.empty())
    return buffer->bytes;
  fail_call(cudaErrorInvalidSymbol, "this is no __device__ or __constant__ variable",
            "pass the variable itself, without & or quotes; for a pointer from cudaMalloc use "
            "cudaMemcpy");
}

Module::OnDevice& Modules::load(Module& module) {
  Module::OnDevice& own = module.on_device[current_device];
  if (own.program != nullptr) return own;
  std::vector<std::string_view> texts;
  texts.reserve(module.files.size());
  for (const ptx::DeviceCode& file : module.files) texts.push_back(file.ptx);
  try {
    own.program = std::make_unique<Program>(
        texts, [&](const ptx::Variable& variable) { return allocate(module, variable); });
  } catch (const ptx::SyntaxError& error) {
    log_.report_and_exit(CallSite::here(),
                         explain_unsupported(std::string("this file's PTX: ") + error.what()));
  }
  return own;
}

Address Modules::allocate(Module& module, const ptx::Variable& variable) {
  const auto managed = module.managed_variables.find(std::string(variable.name));
  std::map<std::string_view, Range>& variables = module.on_device[current_device].variables;
  for (const auto& [device, other] : module.on_device) {  // they all share a managed one
    const auto known = other.variables.find(variable.name);
    if (managed != module.managed_variables.end() && known != other.variables.end())
      return (variables[variable.name] = known->second).begin;
  }
  Buffer model;
  model.device = current_device;
  model.memory = managed == module.managed_variables.end() ? Memory::device : Memory::managed;
  model.variable = variable.name.rfind("$str", 0) == 0
                       ? "a string"
                       : "the variable " + course::short_name(variable.name);
  const Buffer* buffer = buffers_.allocate(variable.bytes, model);
  if (buffer == nullptr)
    fail_call(cudaErrorMemoryAllocation, "there is no room for " + model.variable,
              "make it smaller");
  if (model.memory == Memory::managed) *managed->second = pointer_to(buffer->bytes.begin);
  variables[variable.name] = buffer->bytes;
  return buffer->bytes.begin;
}

}  // namespace cudacpu
