// What the rewriter's output calls. `kernel<<<grid, block>>>(a, b)` becomes
//
//   cudacpu::launch("kernel", address_of_kernel, call_kernel, grid, block)(a, b)
//
// where the two lambdas name the kernel. Where the name is one function, the arguments convert to
// its parameter types at the launch. A template or an overload set is resolved by calling it.
#pragma once

#include <cstddef>
#include <type_traits>

#include "types.h"
#include "vector_types.h"

namespace cudacpu {

struct LaunchShape {
  const char* name;
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes;
  cudaStream_t stream;
};

struct KernelBody {
  void (*run_one_thread)(const void* closure);
  const void* closure;
  std::size_t closure_bytes;
  const volatile void* const* pointers;  // the pointer arguments; null for the others
  std::size_t argument_count;
};

void launch_kernel(const LaunchShape& shape, const KernelBody& body);

template <class T>
struct Argument {
  T value;

  const volatile void* pointer() const {
    if constexpr (std::is_pointer_v<T> && std::is_convertible_v<T, const volatile void*>) {
      return value;
    } else {
      return nullptr;
    }
  }
};

template <class Kernel, class... T>
void launch_with(const LaunchShape& shape, Kernel kernel, Argument<T>... arguments) {
  // Unchecked: on a GPU the arguments are in registers, not in the host's memory.
  const auto closure = [=]() __attribute__((no_sanitize("thread"))) { kernel(arguments.value...); };
  using Closure = decltype(closure);
  const auto run = [](const void* state) __attribute__((no_sanitize("thread", "alignment"))) {
    (*static_cast<Closure*>(state))();
  };
  const volatile void* pointers[] = {arguments.pointer()..., nullptr};
  launch_kernel(shape, {run, &closure, sizeof closure, pointers, sizeof...(T)});
}

template <class Call>
struct DeducingLauncher {
  LaunchShape shape;
  Call call;

  template <class... A>
  auto operator()(A... arguments) const -> decltype(call(arguments...)) {
    launch_with(shape, call, Argument<A>{arguments}...);
  }
};

template <class Call, class... P>
struct TypedLauncher {
  DeducingLauncher<Call> by_name;
  void (*kernel)(P...);

  void operator()(P... arguments) const {
    launch_with(by_name.shape, kernel, Argument<P>{arguments}...);
  }

  // Default arguments belong to the kernel's name, not to its address.
  template <class... A, std::enable_if_t<(sizeof...(A) < sizeof...(P)), int> = 0>
  auto operator()(A... arguments) const -> decltype(by_name(arguments...)) {
    by_name(arguments...);
  }
};

struct TakeAddress {
  template <class... P>
  auto operator()(void (*kernel)(P...)) const {
    return kernel;
  }
};

template <class Call, class... P>
TypedLauncher<Call, P...> typed(DeducingLauncher<Call> by_name, void (*kernel)(P...)) {
  return {by_name, kernel};
}

template <class Address, class Call>
auto launch(const char* name, Address address, Call call, dim3 grid, dim3 block,
            std::size_t shared_bytes = 0, cudaStream_t stream = nullptr) {
  const DeducingLauncher<Call> by_name{{name, grid, block, shared_bytes, stream}, call};
  if constexpr (std::is_invocable_v<Address, TakeAddress>) {
    return typed(by_name, address(TakeAddress{}));
  } else {
    return by_name;
  }
}

// The rewriter wraps a runtime call in this when the program never reads its result.
cudaError_t unread(cudaError_t result);

}  // namespace cudacpu
