// The whole state of the CPU backend, and what every call into it shares.
#pragma once

#include <atomic>
#include <mutex>
#include <set>

#include "cpu/analyses/access_history.h"
#include "cpu/api/callback_accesses.h"
#include "cpu/api/capture.h"
#include "cpu/api/copied_garbage.h"
#include "cpu/api/host_heap.h"
#include "cpu/api/managed_pages.h"
#include "cpu/api/mode.h"
#include "cpu/api/modules.h"
#include "cpu/api/profile.h"
#include "cpu/api/scrutiny.h"
#include "cpu/api/settings.h"
#include "cpu/api/several_devices.h"
#include "cpu/api/signals.h"
#include "cpu/api/timing.h"

namespace cudacpu {

struct Runtime {
  // LABS_CPU_MODEL names a card to model.
  Runtime();

  // Runs `work` now, or keeps it for a graph if the operation's stream is being captured.
  void submit(Operation& operation, const Body& work);

  // From now on the device has this card's SMs, L2 and clocks.
  void imitate(const course::model::Properties& card);
  bool has_no_data() const { return timing != nullptr && timing->has_no_data; }

  // Adds it to the trace and the modelled clock.
  void note(const Operation& operation, bool in_graph = false);
  void release(Buffer& buffer, const CallSite& site);
  [[noreturn]] void stop_at_unsupported(const std::string& what);

  std::mutex one_call_at_a_time;  // unlike `lock`, held while a stream callback runs
  std::mutex lock;
  Settings settings;
  FindingLog findings;
  Errors errors{findings};
  Buffers buffers;
  HostHeap host_heap;
  CopiedGarbage copied_garbage{findings, buffers};
  Profile profile;
  ManagedPages pages{buffers, settings.memory_bytes()};
  Queue queue{findings, errors, buffers};
  Signals signals{queue};
  CallbackAccesses callback;
  Handles handles{queue.order};
  Captures captures{handles, queue};
  std::map<Handle, Graph> graphs;
  std::map<Handle, ExecutableGraph> executables;
  Modules modules{findings, buffers};
  Chip chip{buffers, static_cast<unsigned>(settings.sms), settings.patience()};
  cudaError_t kernel_fault = cudaSuccess;  // once it is set, no kernel runs
  Address grid_barrier = 0;
  std::set<std::pair<int, int>> peers;
  DeviceVariables device_variables;
  std::map<int, std::size_t> limits = {{cudaLimitStackSize, 1024},
                                       {cudaLimitPrintfFifoSize, usual_printed_bytes}};
  unsigned device_flags = 0;
  cudaFuncCache cache_preference = cudaFuncCachePreferNone;
  course::Trace* trace = nullptr;
  std::unique_ptr<Timing> timing;
  Scrutiny scrutiny;
  std::set<const Kernel*> doubted_kernels;  // screening them again would be time lost
  std::set<const Kernel*> brief_kernels;    // at their latest launch
  GlobalHistory history;                    // of the kernel that is running
};

// Never destroyed: a program's static destructors may still call CUDA.
Runtime& runtime();

// Advances whenever an address may have become safe or unsafe for the host to touch.
inline std::atomic<std::uint64_t> epoch{1};

class RuntimeLock : public ModeScope {
 public:
  RuntimeLock();
  ~RuntimeLock();
  RuntimeLock(const RuntimeLock&) = delete;
  RuntimeLock& operator=(const RuntimeLock&) = delete;
};

// Runs one call. `body` fills in the operation, which is traced when `op` is given.
cudaError_t call(const char* name, Op op, const Body& body,
                 const std::optional<CallSite>& site = {});
cudaError_t call(const char* name, const Body& body);

// For the few calls that a GPU still answers after a kernel's fault.
cudaError_t call_despite_fault(const char* name, const Body& body);

}  // namespace cudacpu
