// What the engine tells an analysis while a kernel runs.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "cpu/core/effort.h"
#include "cpu/core/garbage.h"

namespace cudacpu {

enum class Space { global, shared, local, parameters };

// Neighbouring lanes of which each touches the same element as the one before, or the next.
struct Run {
  Address begin;
  Address end;
  int first_lane;
  int end_lane;
  Space space;
  const Buffer* buffer;  // in global memory
  Address to_host;       // added to an address, gives the place of its bytes in this process

  Range bytes() const { return {begin, end}; }
};

// What an access or a fence means to other threads.
struct Ordering {
  enum Strength : std::uint8_t { plain, is_volatile, atomic };

  Strength strength = plain;
  bool within_block = false;  // its scope; else the device or the system
  bool acquires = false;
  bool releases = false;
  bool swaps = false;    // an exchange, or a compare-and-swap
  bool listens = false;  // an atomic whose value the thread goes on to use
};

// Who reads shared memory. The last two go on reading after their instruction, until a wait.
enum class Reader : std::uint8_t { thread, tensor_cores, copy_engine };

// What an instruction does to memory, whoever runs it.
struct MemoryOperation {
  Ordering ordering;
  std::uint8_t element_bytes = 0;    // 0 for any other instruction
  std::uint8_t count = 1;            // of the elements in a vector
  std::uint8_t unused_elements = 0;  // a bit for each that is loaded and never looked at
  bool overwrites = false;           // an atomic whose new value owes nothing to the old
  bool is_constant = false;          // a load from __constant__ memory
  bool is_read_only = false;         // a load through the cache that no store updates
  bool skips_cache = false;
  bool is_of_matrix = false;   // one tile of it, for the tensor cores
  bool is_of_barrier = false;  // to a barrier object, for which no lanes take turns
  bool is_async = false;       // either half of a copy that the thread has to wait for
  Reader reader = Reader::thread;
  bool combines_lanes = false;   // an atomic that serves all lanes with one address at once
  bool has_one_address = false;  // an atomic for which ptxas can tell that all lanes do
  // ptxas joins neighbouring accesses to shared memory. The first becomes `joined_bytes` wide,
  // at its address rounded down to that, and the others are `absorbed`.
  std::uint8_t joined_bytes = 0;
  bool absorbed = false;
  bool absorbed_unless_aligned = false;  // it is each of them in turn, in a loop
};

// One instruction of one warp.
struct WarpAccess {
  const Run* begin() const { return runs; }
  const Run* end() const { return runs + run_count; }
  Address address(int lane) const { return bases[lane] + offset; }
  // Added to an address in shared memory, gives its offset in the block's.
  Address to_shared_offset(const Run& run) const { return run.to_host - shared_memory; }

  // Of a store whose values are in registers.
  std::byte stored_byte(int lane, std::size_t byte) const {
    const std::size_t element = operation->element_bytes;
    return registers[values[byte / element] + lane * (element == 8 ? 8 : 4) + byte % element];
  }

  Thread first_of_warp;
  Access kind;
  const Run* runs;
  int run_count;
  std::size_t bytes;  // of each lane
  const MemoryOperation* operation;
  const Address* bases;
  Address offset;
  const std::byte* registers;
  const std::uint32_t* values;  // where in `registers` each element's lanes start
  Address shared_memory;        // the block's, in this process
  Cargo* cargo;
};

// Among each aligned 64 bytes: nvcc loads a whole vector to get some of its elements.
inline std::uint64_t wanted_bytes(const WarpAccess& access) {
  const MemoryOperation& operation = *access.operation;
  std::uint64_t wanted = ~std::uint64_t{0};
  for_each_lane(operation.unused_elements, [&](int element) {
    for (std::size_t at = element * operation.element_bytes; at < 64; at += access.bytes)
      wanted &= ~bits_between(at, at + operation.element_bytes);
  });
  return wanted;
}

// An atomic or volatile access by one thread, once it is made.
struct Signal {
  Thread thread;
  Access kind;
  Space space;
  Address address;
  Ordering ordering;
  std::uint64_t before = 0;  // an atomic update
  std::uint64_t after = 0;   // that, or a store
};

// Some lanes of a warp come to a barrier of their block.
struct Arrival {
  Thread thread;
  unsigned barrier;
  const void* instruction;
  bool aligned;         // all must wait in this very instruction, as in __syncthreads
  bool counts_threads;  // so it may be for a part of the block
};

// Lanes that name each other in a mask have all come to __syncwarp, a shuffle or a vote.
struct Meeting {
  Thread first_of_warp;
  Lanes lanes;
  Lanes live;
  const Lanes* masks;  // by lane
  bool orders_memory;  // only __syncwarp does
};

// A sum or product of ints on the way to an address that did not fit.
struct Overflow {
  const std::string* line;
  std::string calculation;  // such as "50000 * 60000"
};

// An access that no memory answers to, or that is not aligned.
struct StrayAccess {
  enum Reason { outside, misaligned };

  Thread thread;
  Reason reason;
  Access kind;
  Range bytes;
  Space space;
  const Buffer* buffer = nullptr;  // a global one that it is near
  Range valid = {};                // else the variable or stack that it is near, if any
  std::string variable = {};       // in shared memory; empty for the dynamic array
  std::function<std::optional<Overflow>()> find_overflow = {};
  bool is_of_matrix = false;
};

struct Incident {
  enum Type {
    failed_assert,  // `detail` is the condition
    trap,
    grid_sync_without_cooperative_launch,
    division_by_zero,
    stack_overflow,
    outside_local_array,  // `detail` gives the index and the length
    call_to_nowhere,
    free_of_unknown_pointer,
    lanes_never_arrive,
    barrier_never_opens,
    phase_lacks_bytes,  // for these three, `detail` gives the barrier object's state
    phase_lacks_arrivals,
    phase_never_begins,
    part_of_a_warpgroup,
    no_tensor_map,
    copied_tensor_map,
    other_rank_of_map,          // `detail` gives both ranks
    misaligned_box,             // `detail` says what is not aligned
    matrix_in_part_of_a_warp,   // `detail` is how many lanes there are
    lanes_name_other_matrices,  // `detail` is the argument that differs
    misaligned_matrix,          // `detail` is by how many bytes
    misaligned_stride,          // `detail` is its bytes
    unsupported,                // `detail` names what
    endless,
    too_large,  // for a lab's limit; `detail` gives the progress
    too_long,   // even for a long kernel; `detail` says what was run
  };

  Thread thread;
  Type type;
  std::string detail = {};
};

// A library may divide by zero and drop the result, since a GPU does not mind.
inline bool is_harmless(const Incident& incident) {
  return incident.type == Incident::division_by_zero && incident.thread.line == nullptr;
}

class Observer {
 public:
  virtual ~Observer() = default;

  // Before a valid access, if it watches those. They are the engine's hottest path.
  virtual bool watches_accesses() const { return false; }
  virtual void on_access(const WarpAccess& /*access*/) {}

  // Before each PTX instruction, if it watches those. `lanes` ignores the instruction's guard.
  virtual bool watches_instructions() const { return false; }
  virtual void on_instruction(const Thread& /*first_of_warp*/, Lanes /*lanes*/,
                              const Effort& /*effort*/) {}

  virtual void on_block_start(const Thread& /*first*/, std::size_t /*shared_bytes*/) {}
  virtual void on_arrival(const Arrival& /*arrival*/) {}
  // `waiting` has a bit for each warp that waited. `whole_block` if no unfinished one is missing.
  virtual void on_opening(unsigned /*seat*/, unsigned /*barrier*/, std::uint32_t /*waiting*/,
                          bool /*whole_block*/) {}
  // The thread, at a branch, goes a way that no longer leads to this barrier, and carries on.
  virtual void on_detour(const Thread& /*thread*/, const void* /*barrier_instruction*/) {}
  virtual void on_meeting(const Meeting& /*meeting*/) {}

  // Each lane's asynchronous copies since its last commit become a batch. A wait lasts until only
  // the latest `batches_left` of them may still be running.
  virtual void on_copies_committed(const Thread& /*first_of_warp*/, Lanes /*lanes*/) {}
  virtual void on_copies_awaited(const Thread& /*first_of_warp*/, Lanes /*lanes*/,
                                 unsigned /*batches_left*/) {}

  // The lanes' copies so far are done once the present phase of the barrier object there is over.
  virtual void on_copies_tied(const Thread& /*first_of_warp*/, Lanes /*lanes*/,
                              const Address* /*barriers*/) {}

  // A wait on a barrier object has ended.
  virtual void on_phase_seen(const Thread& /*thread*/, Address /*barrier*/) {}

  // The same two for wgmma, and for bulk copies out of shared memory.
  virtual void on_reads_committed(const Thread& /*first_of_warp*/, Lanes /*lanes*/,
                                  Reader /*reader*/) {}
  virtual void on_reads_awaited(const Thread& /*first_of_warp*/, Lanes /*lanes*/, Reader /*reader*/,
                                unsigned /*batches_left*/) {}
  // Those readers see a thread's stores only past such a fence.
  virtual void on_proxy_fence(const Thread& /*first_of_warp*/, Lanes /*lanes*/) {}

  // These two only in a kernel that signals.
  virtual void on_signal(const Signal& /*signal*/) {}
  virtual void on_fence(const Thread& /*first_of_warp*/, Lanes /*lanes*/, bool /*within_block*/) {}

  virtual void on_print(const Thread& /*thread*/, const std::string& /*text*/) {}
  virtual void on_garbage_use(const GarbageUse& /*use*/) {}
  virtual void on_stray_access(const StrayAccess& /*access*/) {}
  virtual void on_incident(const Incident& /*incident*/) {}
  virtual void on_kernel_end() {}
};

}  // namespace cudacpu
