#include "cpu/engine/access.h"

#include "base/symbols.h"
#include "cpu/engine/addresses.h"
#include "cpu/engine/overflow.h"

namespace cudacpu {
namespace {

// The zone that the nearest of the arrays with true addresses has left.
[[gnu::noinline]] std::size_t home_zone_near(const GridRequest& request, Address address) {
  std::size_t nearest = 0;
  Address least = shared_zone_bytes;
  for (std::size_t zone = 0; zone < request.kernel->shared_arrays.size(); ++zone) {
    const Address begin = request.kernel->shared_arrays[zone].begin;
    if (begin == 0 || zone_of(begin) != 0) continue;
    const Range bytes = shared_array_bytes(request, zone);
    if (bytes.holds(address)) return zone;
    const Address distance = address < begin ? begin - address : address - bytes.end;
    if (distance < least) least = distance, nearest = zone;
  }
  return nearest;
}

[[gnu::always_inline]] inline const SharedArray* shared_array_near(const Step& step,
                                                                   Address address, Range& valid) {
  const GridRequest& request = step.warp.grid.request;
  const std::vector<SharedArray>& arrays = request.kernel->shared_arrays;
  const std::size_t zone =
      zone_of(address) != 0 ? zone_of(address) : home_zone_near(request, address);
  const bool dynamic = zone == dynamic_shared_zone;
  if (!dynamic && (zone >= arrays.size() || arrays[zone].variable == nullptr)) return nullptr;
  valid = shared_array_bytes(request, zone);
  return &arrays[zone];
}

// Such a buffer is never remembered as recent, so no other access has to ask about it.
[[gnu::cold]] Range locate_in_hollow(const Buffer& buffer, const Step& step, Run& run) {
  Chip& chip = step.warp.grid.chip;
  const Address start = run.begin / 256 * 256;
  const Ordering ordering = step.instruction.memory.ordering;
  const bool is_flag = ordering.listens || ordering.swaps || ordering.acquires ||
                       ordering.releases ||
                       (ordering.strength != Ordering::plain && step.instruction.update == nullptr);
  run.buffer = &buffer;
  run.to_host =
      address_of(is_flag ? &chip.hollow_flags[start] : &chip.behind_hollow_buffers) - start;
  return buffer.freed ? Range{} : buffer.bytes;
}

// Fills in where the run's bytes are, and returns the range that they have to stay inside.
[[gnu::always_inline]] inline Range locate(const Step& step, Run& run) {
  GridState& grid = step.warp.grid;
  const Address address = run.begin;
  run.space = space_of(address);
  run.buffer = nullptr;
  run.to_host = 0;
  Range valid;
  if (run.space == Space::global) {
    const Buffer*& recent = grid.recent_buffers[step.recent_place()];
    if (recent == nullptr || !recent->reserved.holds(address)) {
      const Buffer* found = grid.chip.buffers.at(address);
      if (found != nullptr && found->is_hollow) return locate_in_hollow(*found, step, run);
      recent = found;
    }
    run.buffer = recent;
    if (recent != nullptr && !recent->freed) valid = recent->bytes;
  } else if (run.space == Space::shared) {
    if (const SharedArray* array = shared_array_near(step, address, valid)) {
      run.to_host = address_of(step.warp.block.shared.data()) + array->offset - valid.begin;
    }
  } else if (run.space == Space::local) {
    valid = {stack_begin, step.frame.stack + step.frame.routine->stack_bytes};
    run.to_host = step.warp.stack_to_host(run.first_lane);
  } else {
    valid = {parameters_begin, parameters_begin + grid.request.parameters.size()};
    run.to_host = address_of(grid.request.parameters.data()) - parameters_begin;
  }
  return valid;
}

// Returns only after a small overrun of a buffer, which a GPU does not notice either.
void report_stray(const Step& step, Run& run, Access kind, Range valid, bool aligned) {
  StrayAccess stray{step.thread(run.first_lane),
                    aligned ? StrayAccess::outside : StrayAccess::misaligned,
                    kind,
                    run.bytes(),
                    run.space,
                    run.buffer,
                    valid};
  if (run.space == Space::local)
    stray.valid.begin = step.frame.stack + step.frame.routine->locals_offset;
  if (run.space == Space::shared) {
    const SharedArray* array = shared_array_near(step, run.begin, valid);
    if (array != nullptr && array->variable != nullptr)
      stray.variable = course::short_name(array->variable->name);
  }
  stray.is_of_matrix = step.instruction.memory.is_of_matrix;
  stray.find_overflow = [&] { return overflow_before(step, run.first_lane); };
  step.warp.grid.tell(&Observer::on_stray_access, stray);
  if (!aligned) throw KernelStop{Fault::misaligned_address};
  if (run.buffer == nullptr || run.buffer->freed || !run.buffer->reserved.holds(run.bytes())) {
    throw KernelStop{Fault::illegal_address};
  }
  run.buffer = nullptr;  // the margin is no part of it
}

Run run_of_one(const Step& step, int lane, Access kind, Range bytes, std::size_t alignment) {
  Run run{bytes.begin, bytes.end, lane, lane + 1, Space::global, nullptr, 0};
  const Range valid = locate(step, run);
  // A null or host pointer is the greater mistake, even if it is misaligned too.
  const bool aligned = bytes.begin % alignment == 0 || valid.size() == 0;
  if (!aligned || !valid.holds(bytes)) report_stray(step, run, kind, valid, aligned);
  return run;
}

// An atomic update tells of itself, as it alone knows the values.
void announce_signals(const WarpAccess& access, const GridState& grid) {
  for (const Run& run : access) {
    for (int lane = run.first_lane; lane < run.end_lane; ++lane) {
      Signal signal{access.first_of_warp.lane(lane), access.kind, run.space, access.address(lane),
                    access.operation->ordering};
      for (int byte = 0; access.kind == writing && byte < access.operation->element_bytes; ++byte)
        signal.after |= std::to_integer<u64>(access.stored_byte(lane, byte)) << 8 * byte;
      grid.tell(&Observer::on_signal, signal);
    }
  }
}

[[gnu::always_inline]] inline void announce(const Step& step, Access kind, const Run* runs,
                                            int count, std::size_t bytes, const Address* bases,
                                            Address offset) {
  Warp& warp = step.warp;
  const Instruction& instruction = step.instruction;
  if (runs[0].space == Space::local && runs[count - 1].space == Space::local) {
    for (int i = 0; i < count && warp.garbage.is_active(); ++i)
      warp.garbage.touch_stack(kind, runs[i]);
    return;
  }
  if (kind == writing) warp.changed_memory = true;
  if (instruction.polls) {
    warp.polled = true;
    if (runs[0].space == Space::global) {
      warp.block.polled_global_memory = true;
      warp.block.idle_rounds = 0;
    }
  }
  const WarpAccess access{step.thread(0),
                          kind,
                          runs,
                          count,
                          bytes,
                          &instruction.memory,
                          bases,
                          offset,
                          step.frame.registers(),
                          &instruction.in[1],
                          address_of(warp.block.shared.data()),
                          &warp.garbage.cargo};
  for (Observer* observer : warp.grid.access_observers) observer->on_access(access);
  if (instruction.memory.ordering.strength != Ordering::plain && kind != atomic_update &&
      warp.grid.signals()) {
    announce_signals(access, warp.grid);
  }
}

}  // namespace

Reach::Reach(const Step& step, Access kind, std::size_t bytes)
    : bases_(step.in<u64>(0)), offset_(step.instruction.immediate), bytes_(bytes) {
  for_each_run(step, bytes, [&](int first, int end) {
    Run& run = runs_[count_];
    run.begin = bases_[first] + offset_;
    run.end = bases_[end - 1] + offset_ + bytes;
    run.first_lane = first;
    run.end_lane = end;
    // Each lane has a stack of its own behind the same addresses.
    if (locate(step, run).holds(run.bytes()) && (run.begin & (bytes - 1)) == 0 &&
        run.space != Space::local) {
      ++count_;
    } else {
      add_lane_by_lane(step, kind, first, end);
    }
    return true;
  });
  announce(step, kind, runs_.data(), count_, bytes, bases_, offset_);
}

void Reach::add_lane_by_lane(const Step& step, Access kind, int first, int end) {
  for (int lane = first; lane < end; ++lane) {
    const Address address = bases_[lane] + offset_;
    runs_[count_++] = run_of_one(step, lane, kind, {address, address + bytes_}, bytes_);
  }
}

const std::byte* peek_at_shared(const Step& step, Range bytes) {
  Run run{bytes.begin, bytes.end, 0, 1, Space::shared, nullptr, 0};
  return locate(step, run).holds(bytes) ? pointer_to(bytes.begin + run.to_host) : nullptr;
}

std::byte* reach_one(const Step& step, int lane, Access kind, Address address, std::size_t bytes,
                     std::size_t alignment) {
  const Run run = run_of_one(step, lane, kind, {address, address + bytes}, alignment);
  static constexpr Address no_bases[warp_size] = {};
  announce(step, kind, &run, 1, bytes, no_bases, address);
  return pointer_to(address + run.to_host);
}

}  // namespace cudacpu
