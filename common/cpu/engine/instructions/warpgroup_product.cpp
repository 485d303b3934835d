// wgmma: four warps multiply tiles that lie in shared memory. Each warp works out its 16 rows at
// once, and the four keep step where they wait for the result.
#include "cpu/core/tensor_map.h"
#include "cpu/engine/access.h"
#include "cpu/engine/addresses.h"
#include "cpu/engine/instructions/families.h"
#include "cpu/engine/instructions/matrices.h"
#include "cpu/engine/instructions/matrix_arithmetic.h"

namespace cudacpu {
namespace {

constexpr int rows_a_warp = 16;
constexpr int bytes_a_piece = 16;

// A matrix in shared memory consists of blocks of 8 pieces. A piece runs along k, or across k if
// the matrix is transposed.
class Descriptor {
 public:
  explicit Descriptor(u64 bits)
      : start_(field(bits, 0)),
        leading_(field(bits, 16)),
        stride_(field(bits, 32)),
        first_row_(bits >> 49 & 7),
        swizzle_bytes_(bits >> 62 == 0 ? bytes_a_piece : 256 >> (bits >> 62)) {}

  // `line` counts rows of A or columns of B. One of it and `depth` counts whole pieces.
  Address piece_at(Address line, Address depth, bool is_transposed) const {
    const bool is_plain = swizzle_bytes_ == bytes_a_piece;
    Address at = start_;
    if (!is_transposed) {
      at += line % 8 * swizzle_bytes_ + line / 8 * stride_ +
            depth * (is_plain ? leading_ : bytes_a_piece);
    } else {
      const Address side_by_side = swizzle_bytes_ / bytes_a_piece;
      at += depth % 8 * swizzle_bytes_ + depth / 8 * (is_plain ? leading_ : stride_) +
            line % side_by_side * bytes_a_piece +
            line / side_by_side * (is_plain ? stride_ : leading_);
    }
    return window_of(Space::shared) + swizzled(at % true_shared_bytes, swizzle_bytes_, first_row_);
  }

 private:
  static Address field(u64 bits, int first_bit) { return (bits >> first_bit & 0x3fff) * 16; }

  Address start_, leading_, stride_, first_row_, swizzle_bytes_;
};

// Where a piece is, and the first of its elements.
struct Piece {
  Address address;
  int line, k;
};

// Eight pieces in a row are one block.
Piece piece_of(const Descriptor& descriptor, const Fragment& shape, int first_line, int number) {
  const int block = number / 8, line = block / 2 * 8, half = block % 2, within = number % 8;
  if (shape.is_transposed) {
    const int k = half * 8 + within;
    return {descriptor.piece_at((first_line + line) / 8, k, true), line, k};
  }
  return {descriptor.piece_at(first_line + line + within, half, false), line + within,
          half * shape.columns / 2};
}

// Shows the observers up to 32 pieces as one load, and notes the garbage that they find.
void announce_pieces(const Step& step, const Fragment& shape, const Piece* pieces, int count,
                     Factor& factor) {
  Instruction load = step.instruction;
  load.immediate = 0;
  load.memory = {{}, sizeof(u32), bytes_a_piece / sizeof(u32)};
  load.memory.is_of_matrix = true;
  load.memory.reader = Reader::tensor_cores;
  for (int lane = 0; lane < count; ++lane)
    step.values<u64>(load.in[0])[lane] = pieces[lane].address;
  Cargo& cargo = step.warp.garbage.cargo;
  const Lanes spoilt_before = std::exchange(cargo.lanes, 0);
  Reach({step.warp, step.frame, load, static_cast<Lanes>(bits_between(0, count))}, reading,
        bytes_a_piece);
  for_each_lane(cargo.lanes, [&](int lane) {
    for (int i = 0; i < (shape.is_transposed ? 8 : 1); ++i) {
      if (!shape.is_transposed || (cargo.bytes[lane] >> 2 * i & 3) != 0)
        factor.spoilt_lines.emplace_back(pieces[lane].line + i, cargo.sources[lane]);
    }
  });
  cargo.lanes |= spoilt_before;  // which has the warp follow garbage from here on
}

// All four warps need all of B, but the tensor cores read it once. So each answers for a quarter.
void read_from_shared(const Step& step, const Fragment& shape, u64 descriptor_bits,
                      Factor& factor) {
  const Descriptor descriptor(descriptor_bits);
  const int member = step.warp.number % warps_a_group, bytes = shape.element_bytes();
  const bool is_a = shape.role == Fragment::a;
  std::array<Piece, warp_size> pieces{};
  for (int first = 0, all = 2 * shape.rows; first < all; first += warp_size) {
    const int count = std::min(warp_size, all - first);
    for (int i = 0; i < count; ++i)
      pieces[i] = piece_of(descriptor, shape, is_a ? member * rows_a_warp : 0, first + i);
    if (is_a || first / warp_size % warps_a_group == member)
      announce_pieces(step, shape, pieces.data(), count, factor);
    for (int i = 0; i < count; ++i) {
      const auto [address, line, k] = pieces[i];
      const std::byte* piece = peek_at_shared(step, {address, address + bytes_a_piece});
      // Reaching for it ends the kernel, with a finding.
      if (piece == nullptr) piece = reach_one(step, i, reading, address, bytes_a_piece);
      for (int element = 0; element < bytes_a_piece / bytes; ++element, piece += bytes) {
        u32 bits = 0;
        bytes == 2 ? std::memcpy(&bits, piece, 2) : std::memcpy(&bits, piece, 4);
        (shape.is_transposed ? factor.at(line + element, k) : factor.at(line, k + element)) =
            number_in(bits, shape.format);
      }
    }
  }
}

// in[0] is room for addresses, in[1] and in[2] are the descriptors, and in[3] says whether to add.
void multiply_tiles(const Step& step) {
  const MatrixProduct& product = step.frame.routine->products[step.instruction.immediate];
  Factor a = product.a.registers.empty() ? Factor(product.a) : Factor(step, product.a);
  Factor b(product.b);
  if (product.a.registers.empty()) read_from_shared(step, product.a, *step.in<u64>(1), a);
  read_from_shared(step, product.b, *step.in<u64>(2), b);
  if (product.a.is_negated != product.b.is_negated)
    std::transform(a.values, &a.at(rows_a_warp, 0), a.values, std::negate<>());
  add_product(step, product, a, b, *step.in<u32>(3) != 0);
}

void commit_products(const Step& step) {
  step.warp.grid.tell(&Observer::on_reads_committed, step.thread(0), step.lanes,
                      Reader::tensor_cores);
}

void await_products(const Step& step) {
  step.warp.grid.tell(&Observer::on_reads_awaited, step.thread(0), step.lanes, Reader::tensor_cores,
                      static_cast<unsigned>(step.instruction.immediate));
}

void decode_tile_product(Emitter& e) {
  MatrixShape shape = take_shape(e);
  shape.m = rows_a_warp;
  const Fragment::Format result = take_format(e);
  const Fragment::Format factors =
      e.take("tf32") && e.take("tf32") ? Fragment::tf32 : take_format(e);
  require(factors == Fragment::tf32 || take_format(e) == factors);
  MatrixProduct product{shape.fragment(Fragment::accumulator, result),
                        shape.fragment(Fragment::a, factors),
                        shape.fragment(Fragment::b, factors),
                        {}};
  const Type type = result == Fragment::single ? f32 : b32;
  for (int i = 0; i < product.d.register_count(); ++i)
    product.d.registers.push_back(e.read(e.term(0, i), type));
  product.c = product.d;
  const bool a_is_in_registers = e.operand(1).terms.size() > 1;
  for (int i = 0; a_is_in_registers && i < product.a.register_count(); ++i)
    product.a.registers.push_back(e.read(e.term(1, i), b32));
  product.a.is_negated = e.term(4).value != 1;
  product.b.is_negated = e.term(5).value != 1;
  product.a.is_transposed = e.operand_count() == 8 && e.term(6).value != 0;
  product.b.is_transposed = e.operand_count() > 6 && e.term(e.operand_count() - 1).value != 0;
  const std::array<Slot, 5> in = {e.temporary(), a_is_in_registers ? 0 : e.read(1, b64),
                                  e.read(2, b64), e.read(3, pred)};
  Instruction& instruction = e.act(multiply_tiles);
  instruction.in = in;
  instruction.immediate = e.routine().products.size();
  e.routine().products.push_back(std::move(product));
}

// Programs let one thread give a tile back for its whole warpgroup, once it has waited.
void decode_product_wait(Emitter& e) {
  const Slot threads = e.constant(u64{warps_a_group} * warp_size);
  Instruction& meeting = e.add(Instruction::barrier);
  meeting.in[1] = threads;
  meeting.memory.is_of_matrix = true;
  e.act(await_products).immediate = e.term(0).value;
}

}  // namespace

bool decode_warpgroup_product(Emitter& e) {
  if (e.opcode() != "wgmma") return false;
  gather_warp(e);
  if (e.take("mma_async")) {
    decode_tile_product(e);
  } else if (e.take("commit_group")) {
    e.act(commit_products);
  } else if (e.take("wait_group")) {
    decode_product_wait(e);
  } else {
    require(e.take("fence"));
  }
  return true;
}

}  // namespace cudacpu
