#include "cpu/engine/instructions/special_registers.h"

#include "cpu/engine/addresses.h"
#include "cpu/engine/warp.h"

namespace cudacpu {
namespace {

// The clock tells no time. It only moves on whenever it is read, so that a delay loop ends.
constexpr u64 cycles_a_reading = 1000;

void read_thread_index(const Step& step) {
  const u32* indices =
      &step.warp.grid.thread_index[step.instruction.immediate][step.warp.number * warp_size];
  step.set<u32>(step.instruction.out[0], [&](int lane) { return indices[lane]; });
}

enum Uniform {
  block_size,
  block_index = 3,
  grid_size = 6,
  warp_index = 9,
  sm_index,
  sm_count,
  dynamic_shared_bytes,
  cycles,
  upper_cycles,
  barrier_upper_word,
  barrier_lower_word
};

u64 uniform_value(Warp& warp, u64 which) {
  const GridRequest& request = warp.grid.request;
  if (which < warp_index) {
    const Extent extent = which < block_index ? request.launch.block
                          : which < grid_size ? warp.block.index
                                              : request.launch.grid;
    return which % 3 == 0 ? extent.x : which % 3 == 1 ? extent.y : extent.z;
  }
  Chip& chip = warp.grid.chip;
  if (which == cycles || which == upper_cycles) warp.grid.take_turn();
  switch (which) {
    case warp_index: return warp.number;
    case sm_index: return warp.block.number % chip.sms;
    case sm_count: return chip.sms;
    case dynamic_shared_bytes: return request.launch.dynamic_shared_bytes;
    case cycles: return chip.clock += cycles_a_reading;
    case upper_cycles: return chip.clock >> 32;
    default:
      warp.grid.asked_for_grid_barrier = true;
      return request.launch.grid_barrier >> (which == barrier_upper_word ? 32 : 0);
  }
}

template <class T>
void read_uniform(const Step& step) {
  const auto value = static_cast<T>(uniform_value(step.warp, step.instruction.immediate));
  step.set<T>(step.instruction.out[0], [&](int) { return value; });
}

constexpr std::pair<std::string_view, u64> uniforms[] = {
    {"%ntid", block_size},
    {"%ctaid", block_index},
    {"%nctaid", grid_size},
    {"%clusterid", block_index},
    {"%nclusterid", grid_size},
    {"%warpid", warp_index},
    {"%smid", sm_index},
    {"%nsmid", sm_count},
    {"%dynamic_smem_size", dynamic_shared_bytes},
    {"%clock", cycles},
    {"%clock64", cycles},
    {"%clock_hi", upper_cycles},
    {"%globaltimer", cycles},
    {"%globaltimer_lo", cycles},
    {"%globaltimer_hi", upper_cycles},
    {"%envreg1", barrier_upper_word},
    {"%envreg2", barrier_lower_word}};

constexpr std::pair<std::string_view, u32 (*)(int)> lane_constants[] = {
    {"%laneid", [](int lane) { return static_cast<u32>(lane); }},
    {"%lanemask_eq", [](int lane) { return 1U << lane; }},
    {"%lanemask_lt", [](int lane) { return (1U << lane) - 1; }},
    {"%lanemask_le", [](int lane) { return (2U << lane) - 1; }},
    {"%lanemask_gt", [](int lane) { return ~1U << lane; }},
    {"%lanemask_ge", [](int lane) { return ~0U << lane; }}};

// Without clusters, each block is a cluster of one.
constexpr std::pair<std::string_view, u64> plain_constants[] = {
    {"WARP_SZ", warp_size},
    {"%reserved_smem_offset_1", shared_array_in(reserved_shared_zone) % window_bytes},
    {"%nwarpid", 64},
    {"%cluster_ctaid", 0},
    {"%cluster_ctarank", 0},
    {"%cluster_nctaid", 1},
    {"%cluster_nctarank", 1},
    {"%is_explicit_cluster", 0}};

}  // namespace

Slot read_special_register(Emitter& e, std::string_view name, Type type, Slot out) {
  const std::string_view stem = name.substr(0, name.find('.'));
  const u64 axis = stem == name ? 0 : name.back() - 'x';
  require(axis < 3);
  const auto read_by = [&](Effect effect, u64 which) {
    Instruction& instruction = e.act(effect);
    instruction.immediate = which;
    return instruction.out[0] = out;
  };
  for (const auto& [known, value] : plain_constants) {
    if (stem == known) return e.constant(value, type);
  }
  for (const auto& [known, which] : uniforms) {
    if (stem == known)
      return read_by(type.bits == 64 ? read_uniform<u64> : read_uniform<u32>, which + axis);
  }
  for (const auto& [known, value] : lane_constants) {
    if (stem == known && type.bits <= 32) return e.constant_by_lane(value);
  }
  if (stem != "%tid" || type.bits > 32) throw NotSupported{"the PTX register " + std::string(name)};
  return read_by(read_thread_index, axis);
}

}  // namespace cudacpu
