// One call of cuBLAS as queued work: its operands are checked like a kernel's accesses.
#pragma once

#include <cstring>

#include "cpu/cublas/operand.h"

namespace cudacpu::blas {

// Such as alpha. On the host it is read when the call is made, and on the device when it runs.
template <class T>
struct Scalar {
  Scalar(const char* name, const void* pointer, const Context& context);

  const char* name;
  const void* on_device = nullptr;
  T on_host = {};
};

void require_on_host(const char* name, const void* pointer);

template <class T>
Scalar<T>::Scalar(const char* name, const void* pointer, const Context& context) : name(name) {
  require(pointer != nullptr, std::string("the pointer for ") + name + " is null");
  if (context.pointer_mode == CUBLAS_POINTER_MODE_DEVICE) {
    on_device = pointer;
  } else {
    require_on_host(name, pointer);
    std::memcpy(&on_host, pointer, sizeof on_host);
  }
}

class Computation {
 public:
  // Runs `body` now, or whenever the graph that is being captured is launched. It ends early at the
  // first operand that cannot be touched.
  static void submit(Operation& operation, const Context& context,
                     const std::function<void(Computation&)>& body);

  void reads(const Operand& operand);
  void writes(const Operand& operand, bool reads_it_first);

  template <class T>
  T value_of(const Scalar<T>& scalar) {
    if (scalar.on_device == nullptr) return scalar.on_host;
    reads(Operand::vector(scalar.name, scalar.on_device, sizeof(T), 1, 1));
    return *static_cast<const T*>(scalar.on_device);
  }

  // For a result that may not lie where an input does.
  void require_apart(const Operand& result, const Operand& input);

 private:
  struct Abandoned {};

  explicit Computation(Operation& operation) : operation_(operation) {}

  const Buffer& buffer_of(const Operand& operand, Access access);
  [[noreturn]] void abandon(const UnplacedFinding& mistake, cudaError_t fault);
  void run(const std::function<void(Computation&)>& body);

  Operation& operation_;
  std::vector<Range> read_, written_;
};

}  // namespace cudacpu::blas
