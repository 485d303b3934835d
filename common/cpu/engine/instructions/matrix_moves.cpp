// Fragments to and from memory. Each becomes plain loads or stores by the lanes that hold the
// elements, a tile at a time, so every check on loads and stores applies to them.
#include "cpu/engine/instructions/addressing.h"
#include "cpu/engine/instructions/families.h"
#include "cpu/engine/instructions/matrices.h"
#include "cpu/engine/instructions/vector_access.h"

namespace cudacpu {
namespace {

constexpr u64 row_alignment = 16;

void require_aligned(const Step& step, int lane, u64 bytes, Incident::Type otherwise) {
  if (bytes % row_alignment == 0) return;
  const u64 shown = otherwise == Incident::misaligned_matrix ? bytes % row_alignment : bytes;
  step.warp.grid.tell({step.thread(lane), otherwise, std::to_string(shown)});
  throw KernelStop{Fault::misaligned_address};
}

// in[0] is the matrix's address, and in[1] the bytes from one row to the next.
void require_one_matrix(const Step& step) {
  const u64* addresses = step.in<u64>(0);
  const u32* strides = step.in<u32>(1);
  for (int lane = 1; lane < warp_size; ++lane) {
    if (addresses[lane] != addresses[0])
      step.fail(lane, Incident::lanes_name_other_matrices, "address");
    if (strides[lane] != strides[0])
      step.fail(lane, Incident::lanes_name_other_matrices, "leading dimension");
  }
  require_aligned(step, 0, strides[0], Incident::misaligned_stride);
  require_aligned(step, 0, addresses[0] + step.instruction.immediate, Incident::misaligned_matrix);
}

// Eight lanes from `first` on name a row each, and four lanes share each row.
template <int first>
void share_rows(const Step& step) {
  const u64* rows = step.in<u64>(0);
  for (int lane = first; lane < first + rows_a_tile; ++lane)
    require_aligned(step, lane, rows[lane] + step.instruction.immediate,
                    Incident::misaligned_matrix);
  step.set<u64>(step.instruction.out[0], [&](int lane) {
    return rows[first + lane / lanes_a_row] + step.instruction.immediate +
           lane % lanes_a_row * sizeof(u32);
  });
}

// Of 8 x 8 elements of 16 bits.
void transpose_tile(const Step& step) {
  const Slot from = step.instruction.in[0], to = step.instruction.out[0];
  const GarbageTracker& garbage = step.warp.garbage;
  for (int lane = 0; lane < warp_size; ++lane) {
    const int row = lane / lanes_a_row, shift = row % 2 * 16;
    u32 pair = 0;
    for (const int i : {0, 1}) {
      const int holder = (lane % lanes_a_row * 2 + i) * lanes_a_row + row / 2;
      pair |= (step.values<u32>(from)[holder] >> shift & 0xffff) << 16 * i;
      if (const GarbageSource* source = garbage.source_of(step, from, holder, 0xffffU << shift))
        garbage.add(step, to, lane, 0xffffU << 16 * i, *source);
    }
    step.values<u32>(to)[lane] = pair;
  }
}

Slot transposed(Emitter& e, Slot tile) {
  const Slot result = e.temporary();
  Instruction& instruction = e.act(transpose_tile);
  instruction.in[0] = tile;
  instruction.out[0] = result;
  return result;
}

// One word a lane, or two. A load fills in `words`.
void move_words(Emitter& e, bool loads, GenericAddress address, Slot* words, int count) {
  for (int i = 0; i < count && loads; ++i) words[i] = e.temporary();
  Instruction& instruction = act_at(e, loads ? load_vector<u32> : store_vector<u32>, address);
  std::copy_n(words, count, loads ? instruction.out.begin() : instruction.in.begin() + 1);
  instruction.memory = {{}, sizeof(u32), static_cast<u8>(count)};
  instruction.memory.is_of_matrix = true;
}

void move_tile(Emitter& e, bool loads, GenericAddress address, Slot& tile, bool transposes) {
  if (transposes && !loads) tile = transposed(e, tile);
  move_words(e, loads, address, &tile, 1);
  if (transposes && loads) tile = transposed(e, tile);
}

// A store's are read, and a load's are left for move_words.
std::vector<Slot> words_to_move(Emitter& e, bool loads, int count, Type type) {
  std::vector<Slot> words(count);
  for (int i = 0; i < count && !loads; ++i) words[i] = e.read(e.term(1, i), type);
  return words;
}

// A fragment of halves may have more registers than it needs, which then repeat.
void hand_over(Emitter& e, const std::vector<Slot>& words) {
  for (std::size_t i = 0; i < e.operand(0).terms.size(); ++i)
    e.write(e.term(0, i), b32, words[i % words.size()]);
}

u32 in_bytes(u32 each, u32 elements) { return each * elements; }
u32 row_of_lane(int lane) { return lane / lanes_a_row; }
template <int each>
u32 column_of_lane(int lane) {
  return lane % lanes_a_row * each;
}
u64 lines_later(u64 address, u32 stride, u32 lines) { return address + u64{stride} * lines; }

// A line is a row or a column, whichever is contiguous in memory.
void decode_fragment_move(Emitter& e, bool loads) {
  const int named = e.take_one({"a", "b", "c", "d"});
  const auto role = static_cast<Fragment::Role>(std::min<int>(named, Fragment::accumulator));
  const MatrixShape shape = take_shape(e);
  const Space space = take_space(e);
  require(named >= 0);
  const Fragment fragment = shape.fragment(role, e.take("tf32") ? Fragment::tf32 : take_format(e));
  require(fragment.tiles() > 0);
  const bool lines_are_rows =
      (e.take_one({"row", "col"}) == 0) != (role == Fragment::b || fragment.is_transposed);
  const int bytes = fragment.element_bytes();
  const GenericAddress matrix = read_address(e, loads ? 1 : 0, space);
  const Slot stride = e.apply(lanewise<in_bytes>, e.constant(bytes),
                              e.operand_count() > 2
                                  ? e.read(2, b32)
                                  : e.constant(lines_are_rows ? fragment.columns : fragment.rows));
  act_at(e, require_one_matrix, matrix).in[1] = stride;

  // A tile of 16-bit elements is moved as it lies in memory, and transposed in the registers.
  const bool by_lines = lines_are_rows || bytes == 2;
  const Slot row = e.constant_by_lane(row_of_lane);
  const Slot column =
      e.constant_by_lane(fragment.elements_a_lane() == 2 ? column_of_lane<2> : column_of_lane<1>);
  const Slot own_line =
      e.apply(lanewise<lines_later>, matrix.base, stride, by_lines ? row : column);
  const Slot own =
      e.apply(lanewise<lines_later>, own_line, e.constant(bytes), by_lines ? column : row);
  const auto place = [&](int line, int element) -> GenericAddress {
    return {e.apply(lanewise<lines_later>, own, stride, e.constant(line)),
            matrix.offset + static_cast<u64>(element) * bytes};
  };

  std::vector<Slot> words = words_to_move(e, loads, fragment.register_count(),
                                          fragment.format == Fragment::single ? f32 : b32);
  for (int tile = 0, count = fragment.registers_a_tile(); tile < fragment.tiles(); ++tile) {
    const Fragment::Corner corner = fragment.corner_of(tile);
    Slot* first = &words[static_cast<std::size_t>(tile) * count];
    if (lines_are_rows) {
      move_words(e, loads, place(corner.row, corner.column), first, count);
      continue;
    }
    for (int i = 0; i < count; ++i)
      move_tile(e, loads, place(corner.column + i, corner.row), first[i], bytes == 2);
  }
  if (loads) hand_over(e, words);
}

void decode_tile_moves(Emitter& e, bool loads) {
  constexpr Effect sharings[] = {share_rows<0>, share_rows<8>, share_rows<16>, share_rows<24>};
  const int doublings = e.take_one({"x1", "x2", "x4"});
  const bool transposes = e.take("trans");
  require(doublings >= 0 && e.take("m8n8") && e.take("b16"));
  const GenericAddress rows = read_address(e, loads ? 1 : 0, take_space(e));
  std::vector<Slot> words = words_to_move(e, loads, 1 << doublings, b32);
  for (std::size_t tile = 0; tile < words.size(); ++tile) {
    const Slot own = e.temporary();
    act_at(e, sharings[tile], rows).out[0] = own;
    move_tile(e, loads, {own, 0}, words[tile], transposes);
  }
  if (loads) hand_over(e, words);
}

}  // namespace

bool decode_matrix_move(Emitter& e) {
  if (e.opcode() == "wmma" && !e.has("mma")) {
    gather_warp(e);
    decode_fragment_move(e, e.take_one({"load", "store"}) == 0);
  } else if (e.is({"ldmatrix", "stmatrix"})) {
    gather_warp(e);
    decode_tile_moves(e, e.opcode() == "ldmatrix");
  } else if (e.opcode() == "movmatrix") {
    gather_warp(e);
    require(e.take("m8n8") && e.take("trans") && e.take("b16"));
    e.write(b32, transposed(e, e.read(1, b32)));
  } else {
    return false;
  }
  return true;
}

}  // namespace cudacpu
