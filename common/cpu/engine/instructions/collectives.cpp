// Instructions in which the lanes of a warp exchange values. Warp::meet has gathered them.
#include "cpu/engine/instructions/families.h"
#include "cpu/engine/instructions/operations.h"
#include "cpu/engine/warp.h"

namespace cudacpu {
namespace {

Lanes group_of(const Warp& warp, int lane) { return warp.masks[lane] & warp.arrived; }

enum Shuffle { up, down, butterfly, by_index };

template <Shuffle mode>
void shuffle(const Step& step) {
  Warp& warp = step.warp;
  u32 sources[warp_size];
  u32 in_range[warp_size];
  for (int lane = 0; lane < warp_size; ++lane) {
    const int amount = static_cast<int>(step.in<u32>(2)[lane] & 31);
    const int bounds = static_cast<int>(step.in<u32>(3)[lane]);
    const int segment = bounds >> 8 & 31;
    const int edge = (lane & segment) | (bounds & 31 & ~segment);
    const int source = mode == up          ? lane - amount
                       : mode == down      ? lane + amount
                       : mode == butterfly ? lane ^ amount
                                           : (lane & segment) | (amount & ~segment);
    in_range[lane] = to_lane(mode == up ? source >= edge : source <= edge);
    sources[lane] = in_range[lane] != 0 ? source : lane;
  }
  // What a lane that takes no part gives is undefined.
  Lanes suspects = warp.garbage.offered_lanes() != 0 ? all_lanes : 0;
  for (int lane = 0; lane < warp_size; ++lane)
    suspects |= (~group_of(warp, lane) >> sources[lane] & 1) << lane;
  for_each_lane(suspects & step.lanes, [&](int lane) {
    const int source = static_cast<int>(sources[lane]);
    warp.garbage.shuffle(step, lane, source, has_lane(group_of(warp, lane), source));
  });
  step.set<u32>(step.instruction.out[0], [&](int lane) {
    return static_cast<u32>(warp.offered[sources[lane]]) & -(warp.arrived >> sources[lane] & 1);
  });
  if (const Slot slot = step.instruction.out[1])
    step.set<u32>(slot, [&](int lane) { return in_range[lane]; });
}

Lanes lanes_offering(const Warp& warp, u64 value) {
  u64 lanes = 0;
  for (int lane = 0; lane < warp_size; ++lane)
    lanes |= lane_bit<u64>[lane] & -u64{warp.offered[lane] == value};
  return static_cast<Lanes>(lanes);
}

// Calls spoilt_bits(garbage lanes, other lanes) for each group in which some offer garbage.
template <class SpoiltBits>
void follow_garbage(const Step& step, SpoiltBits spoilt_bits) {
  const GarbageTracker& garbage = step.warp.garbage;
  for_each_lane(garbage.offered_lanes() != 0 ? step.lanes : 0, [&](int lane) {
    const Lanes group = group_of(step.warp, lane), spoilt = group & garbage.offered_lanes();
    if (spoilt != 0) garbage.spoil(step, lane, spoilt, spoilt_bits(spoilt, group & ~spoilt));
  });
}

enum Vote { ballot, all, any, unanimous };

template <Vote mode>
void vote(const Step& step) {
  const Lanes in_favour = ~lanes_offering(step.warp, 0);
  step.set<u32>(step.instruction.out[0], [&](int lane) {
    const Lanes group = group_of(step.warp, lane);
    const Lanes ayes = in_favour & group;
    if (mode == ballot) return ayes;
    return to_lane(mode == all   ? ayes == group
                   : mode == any ? ayes != 0
                                 : ayes == 0 || ayes == group);
  });
  follow_garbage(step, [&](Lanes spoilt, Lanes others) {
    const bool is_settled = (others & (mode == any   ? in_favour
                                       : mode == all ? ~in_favour
                                                     : 0)) != 0;
    return mode == ballot ? spoilt : is_settled ? 0 : all_lanes;
  });
}

Lanes lanes_like(const Warp& warp, int lane) {
  return lanes_offering(warp, warp.offered[lane]) & group_of(warp, lane);
}

void match_any(const Step& step) {
  step.set<u32>(step.instruction.out[0], [&](int lane) { return lanes_like(step.warp, lane); });
}

void match_all(const Step& step) {
  const auto agree = [&](int lane) {
    return to_lane(lanes_like(step.warp, lane) == group_of(step.warp, lane));
  };
  step.set<u32>(step.instruction.out[0],
                [&](int lane) { return agree(lane) & group_of(step.warp, lane); });
  if (const Slot slot = step.instruction.out[1]) step.set<u32>(slot, agree);
}

template <class T, T (*operation)(T, T)>
void reduce(const Step& step) {
  Lanes reduced = 0;
  T result = 0;
  step.set<u32>(step.instruction.out[0], [&](int lane) {
    const Lanes group = group_of(step.warp, lane);
    if (group != 0 && std::exchange(reduced, group) != group) {
      result = static_cast<T>(step.warp.offered[first_of(group)]);
      for_each_lane(group & (group - 1), [&](int other) {
        result = operation(result, static_cast<T>(step.warp.offered[other]));
      });
    }
    return to_lane(result);
  });
  follow_garbage(step, [](Lanes /*spoilt*/, Lanes /*others*/) { return all_lanes; });
}

void elect(const Step& step) {
  const auto leader = [&](int lane) {
    return first_of(group_of(step.warp, lane) | lane_bit<Lanes>[lane]);
  };
  step.set<u32>(step.instruction.out[0], leader);
  if (const Slot slot = step.instruction.out[1])
    step.set<u32>(slot, [&](int lane) { return to_lane(leader(lane) == lane); });
}

void only_wait(const Step& /*step*/) {}

void read_active_mask(const Step& step) {
  step.set<u32>(step.instruction.out[0], [&](int) { return step.lanes; });
}

Effect take_effect(Emitter& e, Type type) {
  const auto one_of = [&](std::initializer_list<std::string_view> names,
                          std::initializer_list<Effect> effects) {
    const int which = e.take_one(names);
    require(which >= 0);
    return effects.begin()[which];
  };
  if (e.opcode() == "shfl") {
    return one_of({"up", "down", "bfly", "idx"},
                  {shuffle<up>, shuffle<down>, shuffle<butterfly>, shuffle<by_index>});
  }
  if (e.opcode() == "vote") {
    return one_of({"ballot", "all", "any", "uni"},
                  {vote<ballot>, vote<all>, vote<any>, vote<unanimous>});
  }
  if (e.opcode() == "match") return one_of({"any", "all"}, {match_any, match_all});
  require(!type.is_float());
  return one_of({"add", "min", "max", "and", "or", "xor"},
                {reduce<u32, plus<u32>>,
                 type.is_signed() ? reduce<s32, smaller<s32>> : reduce<u32, smaller<u32>>,
                 type.is_signed() ? reduce<s32, larger<s32>> : reduce<u32, larger<u32>>,
                 reduce<u32, bit_and<u32>>, reduce<u32, bit_or<u32>>, reduce<u32, bit_xor<u32>>});
}

}  // namespace

bool decode_collective(Emitter& e) {
  if (e.opcode() == "activemask") {
    const Slot out = e.output(e.term(0), e.take_type());
    e.act(read_active_mask).out[0] = out;
    return true;
  }
  const bool is_syncwarp = e.opcode() == "bar" && e.take("warp");
  if (!is_syncwarp && !e.is({"shfl", "vote", "match", "redux", "elect"})) return false;
  require(e.take("sync") && e.operand_count() > 0);
  e.keep_temporaries();
  Effect effect = is_syncwarp ? only_wait : elect;
  std::array<Slot, 5> in = {e.read(e.operand_count() - 1, b32)};
  std::array<Slot, 4> out = {};
  int offered_bytes = 0;
  if (!e.is({"bar", "elect"})) {
    const Type type = e.take_type();
    effect = take_effect(e, type);
    in[1] = e.read(1, e.opcode() == "vote" ? pred : type);
    offered_bytes = lane_bytes(type);
  }
  if (e.opcode() == "shfl") {
    in[2] = e.read(2, b32);
    in[3] = e.read(3, b32);
  }
  if (!is_syncwarp) {
    out[0] = e.output(e.term(0), b32);
    if (e.operand(0).terms.size() > 1) out[1] = e.output(e.term(0, 1), pred);
  }
  Instruction& instruction = e.add(Instruction::collective);
  instruction.effect = effect;
  instruction.in = in;
  instruction.out = out;
  instruction.lane_bytes = offered_bytes;
  return true;
}

}  // namespace cudacpu
