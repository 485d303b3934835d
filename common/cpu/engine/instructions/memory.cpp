// Loads, stores and fences.
#include "cpu/engine/access.h"
#include "cpu/engine/instructions/addressing.h"
#include "cpu/engine/instructions/families.h"
#include "cpu/engine/instructions/vector_access.h"

namespace cudacpu {
namespace {

// As wide as the loops that will read the register. Narrower stores would stall them.
// Only a typedef may lower its alignment.
typedef u64 Chunk __attribute__((vector_size(32), aligned(1), may_alias));

// How many chunks the run's lanes fill, or 0 if they do not fill whole ones.
template <class T>
std::size_t chunks_of(const Run& run) {
  const std::size_t bytes = (run.end_lane - run.first_lane) * sizeof(T);
  return sizeof(T) >= 4 && bytes % sizeof(Chunk) == 0 ? bytes / sizeof(Chunk) : 0;
}

void copy_chunks(void* to, const void* from, std::size_t chunks) {
  for (std::size_t i = 0; i < chunks; ++i)
    static_cast<volatile Chunk*>(to)[i] = static_cast<const Chunk*>(from)[i];
}

template <class T>
void load(const Step& step) {
  Stored<T>* out = step.values<Stored<T>>(step.instruction.out[0]);
  transfer(step, reading, sizeof(T), [&](const Run& run) __attribute__((always_inline)) {
    const std::byte* first = pointer_to(run.begin + run.to_host);
    const std::size_t chunks = chunks_of<T>(run);
    if (run.bytes().size() == chunks * sizeof(Chunk)) {
      copy_chunks(out + run.first_lane, first, chunks);
      // Blocks run out of order, which misleads the processor's own prefetching.
      if (chunks >= 4) __builtin_prefetch(first + 4096), __builtin_prefetch(first + 4096 + 64);
    } else if (chunks != 0 && run.bytes().size() == sizeof(T)) {  // they all read one element
      const Chunk same = Chunk{} + to_lane(value_at<T>(first)) * (sizeof(T) == 8 ? 1 : 0x100000001);
      for (std::size_t i = 0; i < chunks; ++i)
        reinterpret_cast<Chunk*>(out + run.first_lane)[i] = same;
    } else {
      for_each_lane_of(
          step, run, [&](int lane, const std::byte* at) { out[lane] = to_lane(value_at<T>(at)); });
    }
  });
}

template <class T>
void load_kernel_parameter(const Step& step) {
  const std::byte* at = step.warp.grid.request.parameters.data() + step.instruction.immediate;
  for (int i = 0; i < step.instruction.memory.count; ++i) {
    const Stored<T> value = to_lane(value_at<T>(at + i * sizeof(T)));
    step.set<Stored<T>>(step.instruction.out[i], [&](int) { return value; });
  }
}

template <class T>
void store(const Step& step) {
  const Stored<T>* values = step.in<Stored<T>>(1);
  transfer(step, writing, sizeof(T), [&](const Run& run) __attribute__((always_inline)) {
    if (const std::size_t chunks = chunks_of<T>(run);
        run.bytes().size() == chunks * sizeof(Chunk)) {
      copy_chunks(pointer_to(run.begin + run.to_host), values + run.first_lane, chunks);
    } else {
      for_each_lane_of(step, run,
                       [&](int lane, std::byte* at) { std::memcpy(at, &values[lane], sizeof(T)); });
    }
  });
}

void suggest_a_wait(const Step& step) {
  step.warp.polled = step.warp.block.polled_global_memory = true;
}

// One instruction runs at a time, so only the observers have anything to order.
void fence(const Step& step) {
  suggest_a_wait(step);
  step.warp.grid.tell(&Observer::on_fence, step.thread(0), step.lanes,
                      step.instruction.memory.ordering.within_block);
}

void proxy_fence(const Step& step) {
  step.warp.grid.tell(&Observer::on_proxy_fence, step.thread(0), step.lanes);
}

// NOLINTBEGIN(bugprone-macro-parentheses): `name` is a template
#define BY_SIZE(bytes, name) \
  ((bytes) == 8 ? name<u64> : (bytes) == 4 ? name<u32> : (bytes) == 2 ? name<u16> : name<u8>)
#define BY_SIZE_AND_SIGN(type, name)                                          \
  (!(type).is_signed() || (type).bytes() >= 4 ? BY_SIZE((type).bytes(), name) \
   : (type).bytes() == 2                      ? name<s16>                     \
                                              : name<s8>)
// NOLINTEND(bugprone-macro-parentheses)

struct Transfer {
  explicit Transfer(Emitter& e, std::size_t values)
      : is_constant(e.has("const")),
        is_read_only(e.has("nc")),
        skips_cache(e.has("cg") || e.has("cv")),
        space(take_space(e)),
        ordering(take_ordering(e)),
        count(1 << (e.take_one({"v2", "v4"}) + 1)),
        type(e.take_type()) {
    require(static_cast<int>(e.operand(values).terms.size()) == count);
    // The libraries use volatile where they mean an atomic.
    if (ordering.strength == Ordering::is_volatile && e.is_in_library())
      ordering.strength = Ordering::atomic;
  }

  MemoryOperation operation() const {
    MemoryOperation made{ordering, static_cast<u8>(type.bytes()), static_cast<u8>(count)};
    made.is_constant = is_constant;
    made.is_read_only = is_read_only;
    made.skips_cache = skips_cache;
    return made;
  }

  bool is_constant;
  bool is_read_only;
  bool skips_cache;
  Space space;
  Ordering ordering;
  int count;
  Type type;
};

// Two loads do an atomic's work without being one: a volatile look at a flag, and the first guess
// of a compare-and-swap loop.
Ordering ordering_of_load(const Emitter& e, Ordering ordering) {
  for (const Term& result : e.operand(0).terms) {
    const bool is_flag = ordering.strength == Ordering::is_volatile && e.steers(result);
    if (is_flag || e.is_guess(result)) ordering.strength = Ordering::atomic;
  }
  ordering.listens = ordering.strength == Ordering::atomic;
  return ordering;
}

void decode_load(Emitter& e) {
  const Transfer parts(e, 0);
  const Type type = parts.type;
  std::array<Slot, 4> out = {};
  for (int i = 0; i < parts.count; ++i) out[i] = e.output(e.term(0, i), type);
  const Term& source = e.term(1);
  const u64 offset = source.index + source.value;
  const Range parameters{0, e.routine().function->kernel_parameter_bytes};
  const bool direct = source.kind == Term::kernel_parameter &&
                      parameters.holds(Range{offset, offset + parts.count * type.bytes()});
  Instruction& instruction =
      direct ? act_at(e, BY_SIZE_AND_SIGN(type, load_kernel_parameter), {0, offset})
             : act_at(e,
                      parts.count == 1 ? BY_SIZE_AND_SIGN(type, load)
                                       : BY_SIZE_AND_SIGN(type, load_vector),
                      read_address(e, 1, parts.space));
  instruction.out = out;
  instruction.memory = parts.operation();
  instruction.memory.ordering = ordering_of_load(e, parts.ordering);
  for (int i = 0; i < parts.count && parts.count > 1; ++i) {
    if (!e.is_named_elsewhere(e.term(0, i))) instruction.memory.unused_elements |= 1 << i;
  }
  instruction.polls = parts.skips_cache || parts.ordering.strength != Ordering::plain;
}

void decode_store(Emitter& e) {
  const Transfer parts(e, 1);
  const int bytes = parts.type.bytes();
  std::array<Slot, 4> values = {};
  for (int i = 0; i < parts.count; ++i) values[i] = e.read(e.term(1, i), parts.type);
  Instruction& instruction =
      act_at(e, parts.count == 1 ? BY_SIZE(bytes, store) : BY_SIZE(bytes, store_vector),
             read_address(e, 0, parts.space));
  std::copy(values.begin(), values.end(), instruction.in.begin() + 1);
  instruction.memory = parts.operation();
}

}  // namespace

bool decode_memory(Emitter& e) {
  if (e.is({"ld", "ldu"})) {
    decode_load(e);
  } else if (e.opcode() == "st") {
    decode_store(e);
  } else if (e.is({"membar", "fence", "nanosleep"})) {
    const Effect effect = e.opcode() == "nanosleep" ? suggest_a_wait
                          : e.has("proxy")          ? proxy_fence
                                                    : fence;
    const Ordering ordering = take_ordering(e);
    e.drop_all();
    e.act(effect).memory.ordering = ordering;
  } else if (e.is({"prefetch", "prefetchu", "applypriority", "discard", "createpolicy"})) {
    e.drop_all();  // hints to caches that do not exist here
  } else {
    return false;
  }
  return true;
}

}  // namespace cudacpu
