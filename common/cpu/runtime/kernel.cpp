#include "kernel.h"

#include <unistd.h>

#include <csignal>
#include <ctime>
#include <utility>

#include "access.h"
#include "device.h"
#include "managed.h"
#include "streams.h"
#include "threads.h"

// The linker's marks for the executable's image, which holds __device__ and __shared__ variables.
extern "C" char __executable_start[], __data_start[], _end[];

namespace cudacpu {
namespace {

constexpr double most_threads_a_grid = 1U << 30;
constexpr std::size_t most_printed_bytes = 8 << 20;  // a GPU's printf buffer is finite too

struct Running {
  const LaunchShape* shape = nullptr;
  const KernelBody* body = nullptr;
  CallSite site;
  std::string printed;
  cudaError_t fault = cudaSuccess;  // once set, the device runs nothing more
  alignas(64) char shared[2 * most_shared_bytes] = {};
};

Running& running() { return lasting<Running>(); }

std::string text_of(uint3 v, dim3 extent) {
  if (extent.y == 1 && extent.z == 1) return std::to_string(v.x);
  return "(" + std::to_string(v.x) + ", " + std::to_string(v.y) + ", " + std::to_string(v.z) + ")";
}

double volume(dim3 extent) { return 1.0 * extent.x * extent.y * extent.z; }

// CUDA 13 answers cudaErrorInvalidValue here, where 12 answers cudaErrorInvalidConfiguration.
void check_shape(const LaunchShape& shape) {
  const auto bad = [](const std::string& why, const char* fix) {
    refuse(cudaErrorInvalidValue, why, fix);
  };
  if (volume(shape.grid) == 0 || volume(shape.block) == 0) {
    bad("it has no blocks or no threads", "round the block count up: (n + threads - 1) / threads");
  }
  if (volume(shape.block) > most_threads_a_block || shape.block.z > most_threads_in_z) {
    bad("a block of " + text_of(shape.block, shape.block) + " threads is too large",
        "a block holds at most 1024 threads, 64 in z; the order is <<<blocks, threads>>>");
  }
  if (shape.grid.x > most_blocks_in_x || shape.grid.y > most_blocks_in_y_or_z ||
      shape.grid.z > most_blocks_in_y_or_z) {
    bad("a grid of " + text_of(shape.grid, shape.grid) + " blocks is too large",
        "a grid holds at most 2^31 - 1 blocks in x, and 65535 in y and z");
  }
  if (shape.shared_bytes > most_shared_bytes) {
    bad("it asks for " + bytes_text(shape.shared_bytes) + " of shared memory",
        "a block gets at most 48 KiB; the order is <<<blocks, threads, shared bytes, stream>>>");
  }
}

// Host globals sit among the __device__ variables, so they can only be told apart as arguments.
void check_arguments(const KernelBody& body, const Operation& launch) {
  const Range globals{address_of(__data_start), address_of(_end)};
  for (std::size_t i = 0; i < body.argument_count; ++i) {
    const Range first_byte = range_at(body.pointers[i], 1);
    if (!globals.holds(first_byte) || buffer_at(first_byte.begin) != nullptr) continue;
    report(launch.site,
           {"host-pointer-on-device",
            "argument " + std::to_string(i + 1) + " of " + launch.call +
                " is the host's address of a global or static variable",
            "pass a pointer from cudaMalloc; name a __device__ variable in the kernel"});
  }
}

// Counts this thread's processor time, so a busy machine or a debugger does not trip it.
class Watchdog {
 public:
  Watchdog() {
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = watchdog_signal();
    event._sigev_un._tid = gettid();
    timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer_);
    const itimerspec limit{{0, 0}, {setting("kernel_seconds"), 0}};
    timer_settime(timer_, 0, &limit, nullptr);
  }
  ~Watchdog() { timer_delete(timer_); }
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;

 private:
  timer_t timer_{};
};

// Each page once, though the kernel may both read and write it.
void migrate_managed_pages(const Footprint& footprint) {
  std::map<Address, bool> written;
  for (const Access access : {reading, writing, atomic_update}) {
    for (const Range range : footprint.ranges[access]) {
      if (buffer_at(range.begin)->memory != Memory::managed) continue;
      for (Address at = page_of(range.begin); at < range.end; at += page_bytes) {
        written[at] |= access != reading;
      }
    }
  }
  for (const auto& [page, writes] : written) {
    device_touches(*buffer_at(page), {page, page + 1}, writes);
  }
}

void run(const LaunchShape& shape, const KernelBody& body, Operation& operation) {
  operation.stream = stream_handle(shape.stream);
  if (setting("launch_error") != 0) {
    refuse(static_cast<cudaError_t>(setting("launch_error")), "LABS_CPU_DEVICE asks for this",
           "unset that variable");
  }
  check_shape(shape);
  if (volume(shape.grid) * volume(shape.block) > most_threads_a_grid) {
    report_and_exit(
        operation.site,
        {"limit", operation.call + " has more than 2^30 threads, the CPU backend's limit",
         "check the block count, and use a smaller size here than on a GPU"});
  }
  operation.blocks = static_cast<std::size_t>(volume(shape.grid));
  operation.threads = static_cast<std::size_t>(volume(shape.block));
  check_arguments(body, operation);
  running().shape = &shape;
  running().body = &body;
  running().site = operation.site;
  begin_recording();
  if (running().fault == cudaSuccess) {
    const Watchdog watchdog;
    run_grid(shape, body);
  }
  running().shape = nullptr;
  Work& work = enqueue(operation, end_recording());
  work.printed = std::exchange(running().printed, {});
  work.fault = running().fault;
  migrate_managed_pages(work.footprint);
}

}  // namespace

void launch_kernel(const LaunchShape& shape, const KernelBody& body) {
  unread(call("launch", Op::kernel, [&](Operation& operation) {
    operation.call = std::string("kernel ") + shape.name;
    run(shape, body, operation);
  }));
}

std::string running_thread() {
  if (running().shape == nullptr) return "the host";
  const LaunchShape& shape = *running().shape;
  return "thread " + text_of(thread_index, shape.block) + " of block " +
         text_of(block_index, shape.grid) + " of " + shape.name;
}

const CallSite& launch_site() { return running().site; }

void* dynamic_shared_memory() {
  const ModeScope scope(Mode::runtime);
  return running().shared;
}

Range kernels_own_memory(Address address) {
  const Range byte{address, address + 1};
  if (range_at(running().shared, sizeof running().shared).holds(byte)) {
    return range_at(running().shared, running().shape->shared_bytes);
  }
  for (const Range own : {thread_stacks(), Range{address_of(__executable_start), address_of(_end)},
                          range_at(running().body->closure, running().body->closure_bytes)}) {
    if (own.holds(byte)) return own;
  }
  return {};
}

Mistake shared_memory_overrun(Range range, const std::string& verb) {
  return {"out-of-bounds",
          running_thread() + " " + verb + " offset " +
              std::to_string(range.begin - address_of(running().shared)) + " of " +
              bytes_text(running().shape->shared_bytes) + " of dynamic shared memory",
          "give its size in bytes as the third launch parameter", "the kernel was launched",
          launch_site()};
}

void print_from_kernel(const std::string& text) {
  if (running().printed.size() < most_printed_bytes) running().printed += text;
}

void abort_kernel(cudaError_t fault) {
  mode = Mode::runtime;
  running().fault = fault;
  abandon_grid();
}

int watchdog_signal() { return SIGRTMIN + 3; }

Mistake endless_kernel() {
  return {"limit",
          running_thread() + " is still running after " +
              std::to_string(setting("kernel_seconds")) +
              " s, the CPU backend's limit for a kernel",
          "look for a loop that never ends; LABS_CPU_DEVICE=kernel_seconds=N allows longer",
          "it was launched", launch_site()};
}

}  // namespace cudacpu

long long clock64() { return std::clock(); }
