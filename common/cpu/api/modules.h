// The device code that nvcc's start-up code registers. A file's PTX is read when it is first
// needed.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cpu/core/buffers.h"
#include "cpu/engine/program.h"
#include "cpu/ptx/fatbin.h"

namespace cudacpu {

struct Module {
  std::vector<ptx::DeviceCode> files;
  std::map<std::string, void**> managed_variables = {};  // the host reaches each through a pointer

  // Each device has its own variables, and so its own decoded code.
  struct OnDevice {
    std::unique_ptr<Program> program = nullptr;
    std::map<std::string_view, Range> variables = {};
  };
  std::map<int, OnDevice> on_device = {};
};

struct LoadedKernel {
  const Kernel* code;
  std::string name;
  int registers;
  std::size_t most_dynamic_shared_bytes;
};

class Modules {
 public:
  Modules(FindingLog& log, Buffers& buffers) : log_(log), buffers_(buffers) {}

  Module& add(const void* fatbin);

  // All the files that were compiled with -dc make one module.
  Module& add_linked(const void* fatbin);

  // The host knows a kernel or a variable by the address of its stand-in.
  void name(const void* stand_in, Module& module, const char* name);

  void name_variable(Range stand_in, Module& module, const char* name);

  // The variable whose stand-in holds `address`, or "". Shrinks `clear` to be without stand-ins.
  std::string variable_around(Address address, Range& clear) const;

  // These fail the call for an address that stands for nothing.
  LoadedKernel& kernel(const void* stand_in);
  Range variable(const void* stand_in);

  Module::OnDevice& load(Module& module);  // on the current device

 private:
  struct Symbol {
    Module* module;
    std::string name;
    std::map<int, LoadedKernel> kernels = {};  // by device
  };

  Address allocate(Module& module, const ptx::Variable& variable);

  FindingLog& log_;
  Buffers& buffers_;
  std::list<Module> modules_;
  Module linked_;
  std::map<const void*, Symbol> symbols_;
  std::map<Address, Address> stand_ins_;  // where each variable's ends, and begins
};

}  // namespace cudacpu
