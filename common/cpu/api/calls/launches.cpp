// Launching a kernel: the calls that nvcc makes of <<<...>>>, and the checks of a launch's shape.
#include <cstring>

#include "cpu/api/kernel_run.h"
#include "cpu/api/occupancy.h"

using namespace cudacpu;

namespace {

struct Configuration {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
  bool cooperative = false;
  CallSite chevrons = {};  // where <<<...>>> stands, if the launch has them
};

struct Chevrons {
  std::vector<Configuration> pending;  // a launch's arguments may make launches of their own
  std::optional<CallSite> launching;
};

Chevrons& chevrons_of_this_thread() {
  thread_local auto* const state = new Chevrons;  // used again while the thread exits
  return *state;
}

// CUDA 13 answers cudaErrorInvalidValue here, where 12 answers cudaErrorInvalidConfiguration.
void check_shape(const Launch& launch, const LoadedKernel& kernel) {
  const auto bad = [](const std::string& why, const char* fix) {
    fail_call(cudaErrorInvalidValue, why, fix);
  };
  const Extent grid = launch.grid;
  const Extent block = launch.block;
  const std::string too_large = "a block of " + block.text_of(block) + " threads is too large";
  if (grid.volume() == 0 || block.volume() == 0) {
    bad("it has no blocks or no threads", "round the block count up: (n + threads - 1) / threads");
  }
  if (block.volume() > most_threads_a_block || block.z > most_threads_in_z) {
    bad(too_large,
        "a block holds at most 1024 threads, 64 in z; the order is <<<blocks, threads>>>");
  }
  if (grid.x > most_blocks_in_x || grid.y > most_blocks_in_y_or_z ||
      grid.z > most_blocks_in_y_or_z) {
    bad("a grid of " + grid.text_of(grid) + " blocks is too large",
        "a grid holds at most 2^31 - 1 blocks in x, and 65535 in y and z");
  }
  if (kernel.code->static_shared_bytes > usual_shared_bytes) {
    bad("its shared arrays take " + bytes_text(kernel.code->static_shared_bytes),
        "keep them to 48 KiB");
  }
  if (launch.dynamic_shared_bytes > kernel.most_dynamic_shared_bytes) {
    bad("it asks for " + bytes_text(launch.dynamic_shared_bytes) +
            " of dynamic shared memory, and may have " +
            std::to_string(kernel.most_dynamic_shared_bytes),
        "a block gets 48 KiB in all unless cudaFuncSetAttribute allows more; the order is "
        "<<<blocks, threads, shared bytes, stream>>>");
  }
  if (block.volume() > warps_with_registers(kernel) * warp_size) {
    fail_call(cudaErrorLaunchOutOfResources,
              too_large + " at " + std::to_string(kernel.registers) + " registers a thread",
              "use a smaller block, or give the kernel __launch_bounds__");
  }
  if (block.volume() > largest_block(kernel))
    bad(too_large + " for its __launch_bounds__", "keep to that bound");
}

Address grid_barrier_for(const Launch& launch, const LoadedKernel& kernel) {
  Runtime& r = runtime();
  const int room =
      r.settings.sms * resident_blocks(kernel, static_cast<int>(launch.block.volume()),
                                       launch.dynamic_shared_bytes, r.settings.sm_room);
  if (launch.grid.volume() > room) {
    fail_call(cudaErrorCooperativeLaunchTooLarge,
              "only " + std::to_string(room) + " of its blocks fit on the device at once",
              "size the grid by occupancy and the number of SMs. This device has " +
                  std::to_string(r.settings.sms) +
                  ", and LABS_CPU_DEVICE=sms=132 gives it an H100's");
  }
  Buffer model;
  model.variable = "the grid's barrier";
  if (r.grid_barrier == 0) r.grid_barrier = r.buffers.allocate(64, model)->bytes.begin;
  return r.grid_barrier;
}

Body prepare_kernel(Operation& operation, const void* function, const Configuration& given,
                    void** arguments) {
  Runtime& r = runtime();
  const LoadedKernel& kernel = r.modules.kernel(function);
  const ptx::Function& code = *kernel.code->function;
  operation.call = "kernel " + kernel.name;
  operation.stream = r.handles.stream(given.stream);
  require_own_stream(operation.stream);
  operation.set_shape({given.grid.x, given.grid.y, given.grid.z},
                      {given.block.x, given.block.y, given.block.z});
  if (code.uses_clusters)
    r.findings.report_and_exit(operation.site, explain_unsupported("clusters of blocks"));
  r.settings.require_launches();
  GridRequest request{kernel.code,
                      {kernel.name,
                       {given.grid.x, given.grid.y, given.grid.z},
                       {given.block.x, given.block.y, given.block.z},
                       given.shared_bytes,
                       operation.site,
                       &kernel.code->facts},
                      std::vector<std::byte>(code.kernel_parameter_bytes)};
  check_shape(request.launch, kernel);
  if (given.cooperative) request.launch.grid_barrier = grid_barrier_for(request.launch, kernel);
  require_argument(arguments != nullptr || code.parameters.empty(),
                   "the kernel has parameters, and the list of arguments is null");
  for (std::size_t i = 0; i < code.parameters.size(); ++i) {
    std::memcpy(&request.parameters[code.parameters[i].offset], arguments[i],
                code.parameters[i].bytes);
  }
  return [request, &kernel](Operation& launch) { run_kernel(launch, request, kernel); };
}

PrepareWork kernel_node(const cudaKernelNodeParams* given) {
  return [given](Operation& operation) {
    require_argument(given != nullptr, "the parameters are null");
    if (given->extra != nullptr) {
      require_argument(given->kernelParams == nullptr,
                       "both kernelParams and extra are set, and extra should be null");
      runtime().stop_at_unsupported("a kernel node's arguments in `extra`");
    }
    return prepare_kernel(operation, given->func,
                          {given->gridDim, given->blockDim, given->sharedMemBytes},
                          given->kernelParams);
  };
}

cudaError_t launch(const void* function, const Configuration& given, void** arguments) {
  const std::optional<CallSite> chevrons =
      (ModeScope(Mode::runtime), std::exchange(chevrons_of_this_thread().launching, {}));
  const auto submit = [&](Operation& operation) {
    runtime().submit(operation, prepare_kernel(operation, function, given, arguments));
  };
  // nvcc's stub, which calls this, has the line of the kernel itself.
  const cudaError_t status = call("a launch", Op::kernel, submit, chevrons);
  if (chevrons) {
    const RuntimeLock lock;
    runtime().errors.note_discarded();
  }
  return status;
}

}  // namespace

// nvcc turns <<<...>>> into these calls.
extern "C" {

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                     cudaStream_t stream) {
  const ModeScope scope(Mode::runtime);
  chevrons_of_this_thread().pending.push_back(
      {grid, block, shared_bytes, stream, false, CallSite::here()});
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes,
                                       cudaStream_t* stream) {
  const RuntimeLock lock;
  Chevrons& chevrons = chevrons_of_this_thread();
  if (chevrons.pending.empty()) {
    runtime().findings.report(CallSite::here(),
                              {Kind::cuda_error, "a kernel is called like a host function",
                               "launch it with <<<blocks, threads>>>"});
    return cudaErrorMissingConfiguration;
  }
  const Configuration given = chevrons.pending.back();
  chevrons.pending.pop_back();
  chevrons.launching = given.chevrons;
  *grid = given.grid;
  *block = given.block;
  *shared_bytes = given.shared_bytes;
  *stream = given.stream;
  return cudaSuccess;
}

cudaError_t __cudaGetKernel(const void** kernel, const void* function) {
  *kernel = function;
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                               size_t shared_bytes, cudaStream_t stream) {
  return launch(kernel, {grid, block, shared_bytes, stream}, arguments);
}

}  // extern "C"

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes, cudaStream_t stream) {
  return launch(function, {grid, block, shared_bytes, stream}, arguments);
}

cudaError_t cudaLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block,
                                        void** arguments, size_t shared_bytes,
                                        cudaStream_t stream) {
  return launch(function, {grid, block, shared_bytes, stream, true}, arguments);
}

// The other attributes allow overlap or tune caches, and change no result.
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* function,
                                void** arguments) {
  Configuration given{config->gridDim, config->blockDim, config->dynamicSmemBytes, config->stream};
  for (unsigned i = 0; i < config->numAttrs; ++i) {
    const auto& [x, y, z] = config->attrs[i].val.clusterDim;
    if (config->attrs[i].id == cudaLaunchAttributeClusterDimension && x * y * z > 1) {
      return call(__func__,
                  [](Operation&) { runtime().stop_at_unsupported("clusters of blocks"); });
    }
    if (config->attrs[i].id == cudaLaunchAttributeCooperative)
      given.cooperative = config->attrs[i].val.cooperative != 0;
  }
  return launch(function, given, arguments);
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                   const cudaGraphNode_t* dependencies, size_t count,
                                   const cudaKernelNodeParams* given) {
  return add_node(__func__, Op::kernel, {node, graph, dependencies, count}, kernel_node(given));
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams* given) {
  return replace_work(__func__, Op::kernel, std::nullopt, node, kernel_node(given));
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* given) {
  return replace_work(__func__, Op::kernel, executable, node, kernel_node(given));
}
