#include "cpu/analyses/incidents.h"

namespace cudacpu {

void IncidentReporter::on_incident(const Incident& incident) {
  const Thread& thread = incident.thread;
  if (is_harmless(incident)) return;
  const UnplacedFinding explanation = explain(incident);
  if (explanation.kind == Kind::limit || explanation.kind == Kind::unsupported) {
    const bool is_of_the_launch =
        incident.type == Incident::too_large || incident.type == Incident::too_long;
    log_.report_and_exit(is_of_the_launch ? thread.launch->site : thread.place(), explanation);
  }
  log_.report(thread.place(), explanation);
}

UnplacedFinding IncidentReporter::explain(const Incident& incident) const {
  const Launch& launch = *incident.thread.launch;
  const std::string who = incident.thread.description();
  const std::string limit =
      std::to_string(kernel_seconds_) + " s, the CPU backend's limit for a kernel";
  const std::string waits_forever =
      who + " waits on a barrier object that never opens: " + incident.detail;
  switch (incident.type) {
    case Incident::failed_assert:
      return {Kind::failed_assert, who + " fails assert(" + incident.detail + ")",
              "find out why this thread's values break the condition"};
    case Incident::trap:
      return {Kind::crash, who + " reaches a trap",
              "look for __trap(), or a function that ends without returning its value"};
    case Incident::grid_sync_without_cooperative_launch:
      return {Kind::crash, who + " waits for the whole grid, which this launch does not allow",
              "launch it with cudaLaunchCooperativeKernel", "it was launched", launch.site};
    case Incident::division_by_zero:
      return {Kind::crash, who + " divides an integer by zero", "check the divisor"};
    case Incident::stack_overflow:
      return {Kind::crash, who + " has used up its stack", "look for recursion that never ends"};
    case Incident::outside_local_array:
      return {Kind::out_of_bounds, who + " uses " + incident.detail,
              "an array of n has the indices 0 to n - 1: look for <= in a loop, or make the array "
              "longer"};
    case Incident::call_to_nowhere:
      return {
          Kind::crash, who + " calls a pointer that holds no device function",
          "take the function's address, or build an object with virtual functions, in device code"};
    case Incident::free_of_unknown_pointer:
      return {Kind::wrong_free,
              who + " frees a pointer that malloc in a kernel did not give, or twice",
              "free each pointer once, on the side that allocated it"};
    case Incident::lanes_never_arrive:
      return {Kind::deadlock, who + " waits for lanes of its mask that never make the same call",
              "have every lane in the mask make the call, or name only those that do"};
    case Incident::barrier_never_opens:
      return {Kind::deadlock, who + " waits at a barrier that too few threads ever reach",
              "have every thread that the barrier counts reach it"};
    case Incident::phase_lacks_bytes:
      return {Kind::deadlock, waits_forever,
              "announce exactly the bytes that this phase's copies bring: for each box, its width "
              "times its height times the size of an element. Start all those copies, and have "
              "them report to this barrier object"};
    case Incident::phase_lacks_arrivals:
      return {Kind::deadlock, waits_forever,
              "give its init the number of arrivals in one phase: count each thread that arrives, "
              "and one for a thread that announces bytes"};
    case Incident::phase_never_begins:
      return {
          Kind::deadlock, waits_forever,
          "nobody has arrived in this phase, so the wait may be for the wrong one: round r over "
          "s stages is phase r / s of its stage, and a refill waits for the phase before. Or "
          "more threads arrive than the init counts, so that a phase passes unseen"};
    case Incident::part_of_a_warpgroup:
      return {
          Kind::deadlock, who + " waits for a wgmma that only a part of its warpgroup makes",
          "have all 128 threads of a warpgroup, from a multiple of 128 on, make each wgmma call"};
    case Incident::no_tensor_map:
      return {Kind::wrong_argument,
              who + " starts a copy with a tensor map that was never filled in",
              "check the result of cuTensorMapEncodeTiled"};
    case Incident::copied_tensor_map:
      return {
          Kind::wrong_argument,
          who + " uses a copy of a tensor map, in memory that the copy engine cannot read it from",
          "declare the kernel's parameter as const __grid_constant__ CUtensorMap, and pass it on "
          "by reference"};
    case Incident::other_rank_of_map:
      return {Kind::wrong_argument, who + " gives " + incident.detail,
              "give one coordinate for each dimension, the contiguous one first"};
    case Incident::misaligned_box:
      return {Kind::misaligned, who + " copies a box " + incident.detail,
              "a box starts at a multiple of 16 bytes in its row, and at one of 128 in shared "
              "memory: declare "
              "the tile, or the dynamic array, with __align__(128), or 1024 if it is swizzled"};
    case Incident::matrix_in_part_of_a_warp:
      return {
          Kind::wrong_mask,
          who + " uses the tensor cores with only " + incident.detail + " of its warp's 32 lanes",
          "a matrix is spread over all 32 lanes, so give a block a multiple of 32 threads, and "
          "let a guard depend on the warp's number and not on the thread's"};
    case Incident::lanes_name_other_matrices:
      return {Kind::wrong_argument,
              who + " passes another " + incident.detail + " than the first lane of its warp",
              "a warp moves one matrix together, so work out its place from the warp's number, "
              "such as threadIdx.x / 32"};
    case Incident::misaligned_matrix:
      return {Kind::misaligned,
              who + " gives the tensor cores an address that is " + incident.detail +
                  " bytes past a multiple of 16",
              "make the first column, and the length of a row, multiples of 8 halves or 4 floats"};
    case Incident::misaligned_stride:
      return {Kind::misaligned,
              who + " gives the tensor cores a leading dimension of " + incident.detail +
                  " bytes, which is no multiple of 16",
              "pad each row to a multiple of 8 halves or 4 floats"};
    case Incident::endless:
      return {Kind::limit, who + " is still running after " + limit,
              "look for a loop that never ends; LABS_CPU_DEVICE=kernel_seconds=N allows longer",
              "it was launched", launch.site};
    case Incident::too_large:
      return {Kind::limit,
              "kernel " + launch.name + " cannot finish in " + limit + ": " + incident.detail,
              "check the block count and use a smaller size here than on a GPU, or allow longer "
              "with LABS_CPU_DEVICE=kernel_seconds=N"};
    case Incident::too_long:
      return {Kind::limit, "kernel " + launch.name + " " + incident.detail,
              "check the block count and use a smaller size here than on a GPU, or allow longer "
              "with LABS_CPU_DEVICE=long_kernel_seconds=N"};
    case Incident::unsupported: break;
  }
  return explain_unsupported(incident.detail);
}

}  // namespace cudacpu
