// Calls, returns and exits. Arguments and results travel on each lane's stack.
#include <algorithm>

#include "cpu/engine/addresses.h"
#include "cpu/engine/builtins.h"
#include "cpu/engine/warp.h"

namespace cudacpu {
namespace {

constexpr std::size_t most_stack_bytes = 512 << 10;  // a GPU's limit for one thread
constexpr int deepest_call = 1024;

Address stack_after(const Frame* caller) {
  return caller == nullptr ? stack_begin
                           : course::round_up(caller->stack + caller->routine->stack_bytes, 64);
}

// Whether each value that the caller names lies inside its frame.
bool fits(const std::vector<std::size_t>& offsets, const std::vector<ptx::Parameter>& parameters,
          const Routine& caller) {
  return std::equal(offsets.begin(), offsets.end(), parameters.begin(), parameters.end(),
                    [&](std::size_t offset, const ptx::Parameter& parameter) {
                      return offset + parameter.bytes <= caller.locals_offset;
                    });
}

}  // namespace

Address Warp::stack_to_host(int lane) const {
  return address_of(stacks_.data()) + lane * stack_bytes_ - stack_begin;
}

void Warp::copy_on_stack(int lane, Address to, Address from, std::size_t bytes) {
  std::memcpy(pointer_to(to + stack_to_host(lane)), pointer_to(from + stack_to_host(lane)), bytes);
  if (garbage.is_active()) garbage.copy_on_stack(lane, to, from, bytes);
}

Frame& Warp::open_frame(Routine& routine, Frame* caller, Lanes lanes) {
  std::vector<std::unique_ptr<Frame>>& spare = grid.callees[routine.number].spare_frames;
  if (spare.empty()) spare.push_back(std::make_unique<Frame>(Frame{&routine, routine.first_rows}));
  Frame& frame = *frames_.emplace_back(std::move(spare.back()));
  spare.pop_back();
  frame.caller = caller;
  frame.depth = caller == nullptr ? 0 : caller->depth + 1;
  frame.lanes = lanes;
  frame.garbage_lanes.clear();
  frame.stack = stack_after(caller);

  const std::size_t needed = frame.stack + routine.stack_bytes - stack_begin;
  if (needed > stack_bytes_) {
    const std::size_t each = course::round_up(std::max(needed, 2 * stack_bytes_), 64);
    std::vector<std::byte> larger(each * warp_size, std::byte{0xff});
    for (int lane = 0; lane < warp_size; ++lane) {
      std::copy_n(stacks_.data() + lane * stack_bytes_, stack_bytes_, larger.data() + lane * each);
    }
    stacks_ = std::move(larger);
    stack_bytes_ = each;
  }
  return frame;
}

void Warp::close_frame_if_empty(Frame& frame) {
  if (frame.lanes != 0) return;
  const auto owner = std::find_if(frames_.rbegin(), frames_.rend(),
                                  [&](const auto& open) { return open.get() == &frame; });
  grid.callees[frame.routine->number].spare_frames.push_back(std::move(*owner));
  frames_.erase(std::next(owner).base());
}

void Warp::call(const Step& step) {
  keep_to_time_limit(step);
  Frame& caller = step.frame;
  const int first = first_of(step.lanes);
  const Address target = step.in<u64>(0)[first];
  Lanes lanes = 0;
  for_each_lane(step.lanes, [&](int lane) {
    if (step.in<u64>(0)[lane] == target) lanes |= lane_bit<Lanes>[lane];
  });
  set_aside({&step.instruction, step.lanes & ~lanes, &caller});  // they call something else

  const std::vector<ptx::Function>& functions = grid.request.kernel->program->module().functions;
  const std::size_t callee = target - functions_begin;
  const Routine::Call& site = caller.routine->calls[step.instruction.immediate];
  if (callee >= functions.size() || functions[callee].is_kernel ||
      !fits(site.arguments, functions[callee].parameters, *caller.routine) ||
      !fits(site.results, functions[callee].results, *caller.routine)) {
    step.fail(first, Incident::call_to_nowhere);
  }
  const ptx::Function& function = functions[callee];
  if (!function.has_body) {
    call_builtin({*this, caller, step.instruction, lanes}, function, site);
    return set_aside({&step.instruction + 1, lanes, &caller});
  }

  Routine& routine = grid.routine(callee);
  if (caller.depth == deepest_call ||
      stack_after(&caller) + routine.stack_bytes > stack_begin + most_stack_bytes) {
    step.fail(first, Incident::stack_overflow);
  }
  Frame& frame = open_frame(routine, &caller, lanes);
  frame.call = &step.instruction;
  for_each_lane(lanes, [&](int lane) {
    for (std::size_t i = 0; i < site.arguments.size(); ++i) {
      copy_on_stack(lane, frame.stack + function.parameters[i].offset,
                    caller.stack + site.arguments[i], function.parameters[i].bytes);
    }
  });
  set_aside({routine.code.data(), lanes, &frame});
}

void Warp::leave(const Step& step) {
  Frame& frame = step.frame;
  Frame& caller = *frame.caller;
  const Routine::Call& site = caller.routine->calls[frame.call->immediate];
  const std::vector<ptx::Parameter>& results = frame.routine->function->results;
  for_each_lane(step.lanes, [&](int lane) {
    for (std::size_t i = 0; i < results.size(); ++i) {
      copy_on_stack(lane, caller.stack + site.results[i], frame.stack + results[i].offset,
                    results[i].bytes);
    }
  });
  set_aside({frame.call + 1, step.lanes, &caller});
  frame.lanes &= ~step.lanes;
  close_frame_if_empty(frame);
}

void Warp::exit(const Step& step) {
  live_ &= ~step.lanes;
  for (Frame* frame = &step.frame; frame != nullptr; frame = frame->caller) {
    frame->lanes &= ~step.lanes;
    close_frame_if_empty(*frame);
  }
}

}  // namespace cudacpu
