// The device code of one file, or of all that were compiled to be linked. Each function is decoded
// once, when it first runs.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "cpu/engine/routine.h"

namespace cudacpu {

class Program;

struct SharedArray {
  const ptx::Variable* variable = nullptr;  // null if the kernel does not use it
  std::size_t offset = 0;
  Address begin = 0;
};

struct Kernel {
  Program* program;
  std::size_t number;
  const ptx::Function* function;
  std::vector<SharedArray> shared_arrays = {};  // by zone
  std::size_t static_shared_bytes = 0;
  KernelFacts facts = {};
  std::optional<std::vector<std::size_t>> parameters_stored_through = {};  // see data_flow.h
};

class Program {
 public:
  // Gives a global or constant variable its zeroed memory.
  using Allocate = std::function<Address(const ptx::Variable& variable)>;

  // Throws ptx::SyntaxError. The texts must outlive the program.
  Program(const std::vector<std::string_view>& texts, const Allocate& allocate);

  const ptx::Module& module() const { return module_; }
  const Kernel* kernel(std::string_view name);
  Routine& routine(std::size_t number);  // any thread may ask

  // The generic address of a variable or a function.
  Address address_of(const ptx::Term& symbol) const;

  // The innermost line of a location that is not in a library, or null.
  const std::string* users_line(int location);
  const std::string* line_of(const ptx::Statement& statement);
  bool is_in_library(int location) const;
  bool is_of_the_marking(int location) const;  // and so no part of what a GPU would run

  // In the shared memory of a block, if `function` is a kernel; else 0.
  std::size_t shared_offset(const ptx::Function& function, std::size_t variable) const;

 private:
  void initialise(std::size_t variable) const;
  void survey(Kernel& kernel) const;
  bool is_users_file(int file) const;

  ptx::Module module_;
  std::vector<Address> addresses_;  // by variable
  std::vector<std::size_t> zones_;  // the same, and only of use for a shared one
  std::size_t shared_zones_;
  std::vector<bool> is_users_file_;
  std::vector<std::unique_ptr<Routine>> routines_;
  std::mutex decoding_;
  std::map<std::size_t, Kernel> kernels_;
  std::set<std::string> lines_;
};

}  // namespace cudacpu
