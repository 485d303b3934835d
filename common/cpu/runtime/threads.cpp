#include "threads.h"

#include <sys/mman.h>
#include <ucontext.h>

#include <utility>
#include <vector>

#include "device.h"

namespace cudacpu {

uint3 thread_index;
uint3 block_index;
dim3 block_size __asm__("cudacpu_block_size");
dim3 grid_size __asm__("cudacpu_grid_size");

namespace {

constexpr std::size_t stack_bytes = 512 << 10;  // a GPU thread's limit for local memory

struct Fiber {
  ucontext_t context;
  uint3 index;
};

struct Grid {
  char* stacks =
      static_cast<char*>(mmap(nullptr, most_threads_a_block* stack_bytes, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  std::vector<Fiber> fibers = std::vector<Fiber>(most_threads_a_block);
  ucontext_t scheduler;
  const KernelBody* body;
  std::size_t blocks;
  std::size_t blocks_started;
  uint3 next_thread;  // z reaches block_size.z when the whole block has started
  Fiber* running;
  std::vector<Fiber*> at_barrier;
  bool block_has_barrier;
  bool abandoned;
};

Grid& grid() { return lasting<Grid>(); }

bool start_next_block(Grid& g) {
  if (g.blocks_started == g.blocks) return false;
  // Neighbours swap places, so that a program which counts on block order shows it.
  std::size_t block = g.blocks_started++;
  if ((block ^ 1) < g.blocks) block ^= 1;
  block_index = {static_cast<unsigned>(block % grid_size.x),
                 static_cast<unsigned>(block / grid_size.x % grid_size.y),
                 static_cast<unsigned>(block / grid_size.x / grid_size.y)};
  g.next_thread = {0, 0, 0};
  g.block_has_barrier = false;
  return true;
}

// Without barriers this loop runs the whole grid on one stack.
void run_threads() {
  Grid& g = grid();
  mode = Mode::kernel;
  uint3& next = g.next_thread;
  while (next.z < block_size.z || (!g.block_has_barrier && start_next_block(g))) {
    thread_index.x = next.x;
    thread_index.y = next.y;
    thread_index.z = next.z;
    if (++next.x == block_size.x) {
      next.x = 0;
      if (++next.y == block_size.y) {
        next.y = 0;
        ++next.z;
      }
    }
    g.body->run_one_thread(g.body->closure);
  }
}

void switch_to(Grid& g, Fiber& fiber) {
  g.running = &fiber;
  swapcontext(&g.scheduler, &fiber.context);
  mode = Mode::runtime;
}

void start_fiber(Grid& g, std::size_t number) {
  ucontext_t& context = g.fibers[number].context;
  getcontext(&context);
  context.uc_stack.ss_sp = g.stacks + number * stack_bytes;
  context.uc_stack.ss_size = stack_bytes;
  context.uc_link = &g.scheduler;
  makecontext(&context, run_threads, 0);
  switch_to(g, g.fibers[number]);
}

}  // namespace

void run_grid(const LaunchShape& shape, const KernelBody& body) {
  Grid& g = grid();
  grid_size = shape.grid;
  block_size = shape.block;
  g.body = &body;
  g.blocks = std::size_t{grid_size.x} * grid_size.y * grid_size.z;
  g.blocks_started = 0;
  g.abandoned = false;
  g.at_barrier.clear();
  while (!g.abandoned && start_next_block(g)) {
    while (!g.abandoned && g.next_thread.z < block_size.z) start_fiber(g, g.at_barrier.size());
    while (!g.abandoned && !g.at_barrier.empty()) {
      for (Fiber* fiber : std::exchange(g.at_barrier, {})) {
        if (!g.abandoned) switch_to(g, *fiber);
      }
    }
  }
}

void abandon_grid() {
  grid().abandoned = true;
  setcontext(&grid().scheduler);
  std::abort();
}

Range thread_stacks() { return range_at(grid().stacks, most_threads_a_block * stack_bytes); }

unsigned current_sm() {
  const ModeScope scope(Mode::runtime);
  return (grid().blocks_started - 1) % std::max(1L, setting("sms"));
}

}  // namespace cudacpu

void __syncthreads() {
  using namespace cudacpu;
  const ModeScope scope(Mode::runtime);
  if (scope.outer() != Mode::kernel) {
    report_and_exit(CallSite::here(), {"not-launched", "__syncthreads is called on the host",
                                       "launch the kernel with <<<blocks, threads>>>"});
  }
  Fiber& self = *grid().running;
  self.index = thread_index;
  grid().block_has_barrier = true;
  grid().at_barrier.push_back(&self);
  swapcontext(&self.context, &grid().scheduler);
  thread_index = self.index;
}
