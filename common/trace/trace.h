// What a piece of code asked CUDA to do, call by call. CUPTI produces it on a GPU and the CPU
// backend produces it elsewhere, so a check on technique is written once.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/call_site.h"
#include "trace/effects.h"

namespace course {

enum class Op {
  allocate,
  release,
  copy,
  memset,
  kernel,
  prefetch,
  create_stream,
  destroy_stream,
  create_event,
  destroy_event,
  record,
  wait_event,
  sync_event,
  sync_stream,
  sync_device,
  query_event,
  query_stream,
  elapsed,
  look_at_error,  // only in a close trace
  callback,
};

enum class Memory { pageable, pinned, registered, device, managed };

inline const char* name_of(Memory memory) {
  constexpr const char* names[] = {"pageable", "pinned", "registered", "device", "managed"};
  return names[static_cast<int>(memory)];
}

using Handle = std::uintptr_t;
constexpr Handle default_stream = 0;

struct Operation {
  Op op = Op::sync_device;
  std::string call;  // such as "cudaMemcpyAsync"
  CallSite site;
  bool succeeded = true;  // for a query: the work had finished
  Handle stream = default_stream;
  Handle event = 0;
  Handle start_event = 0;
  unsigned flags = 0;          // of a new stream or event
  std::uintptr_t address = 0;  // the buffer, or a copy's destination
  std::uintptr_t source = 0;
  std::size_t bytes = 0;
  Memory memory = Memory::pageable;  // at `address`; for a prefetch, where the pages go
  Memory source_memory = Memory::pageable;
  bool blocks_host = false;  // cudaMemcpy, unlike cudaMemcpyAsync
  std::size_t blocks = 0;
  std::size_t threads = 0;  // in each block
  float elapsed_ms = 0;
  double start_ms = 0;  // on the GPU's clock; zero on the CPU backend
  double end_ms = 0;
  std::array<unsigned, 3> grid = {}, block = {};  // x, y and z of a launch
  int device = 0;                                 // where a prefetch to a GPU goes
  std::shared_ptr<const KernelEffects> effects = nullptr;
  // Of a callback: the host has heard from it. A GPU cannot tell, so there it is taken on trust.
  bool was_awaited = true;

  void set_shape(std::array<unsigned, 3> of_grid, std::array<unsigned, 3> of_block) {
    grid = of_grid;
    block = of_block;
    blocks = std::size_t{grid[0]} * grid[1] * grid[2];
    threads = std::size_t{block[0]} * block[1] * block[2];
  }

  bool is_work() const {
    return op == Op::copy || op == Op::memset || op == Op::kernel || op == Op::prefetch;
  }
  bool is_upload() const {
    return op == Op::copy && memory == Memory::device && source_memory != Memory::device;
  }
  bool is_download() const {
    return op == Op::copy && memory != Memory::device && source_memory == Memory::device;
  }
  bool makes_host_wait() const {
    return op == Op::sync_event || op == Op::sync_stream || op == Op::sync_device || blocks_host;
  }
};

using Trace = std::vector<Operation>;

}  // namespace course
