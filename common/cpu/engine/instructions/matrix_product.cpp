// wmma.mma and mma.sync.
#include <optional>

#include "cpu/engine/instructions/families.h"
#include "cpu/engine/instructions/float_formats.h"
#include "cpu/engine/instructions/matrices.h"
#include "cpu/engine/warp.h"

namespace cudacpu {
namespace {

constexpr int most_elements = 32 * 16;

// Where a lane holds one element.
struct Held {
  Slot slot;
  int lane, shift;
  u32 mask;
};

// Calls visit(held, row, column).
template <class Visit>
void for_each_element(const Fragment& fragment, Visit visit) {
  const int each = fragment.elements_a_lane(), bytes = fragment.element_bytes();
  const u32 mask = bytes == 2 ? 0xffff : ~0U;
  for (int tile = 0, tiles = fragment.tiles(); tile < tiles; ++tile) {
    const Fragment::Corner corner = fragment.corner_of(tile);
    for (int i = 0; i < each; ++i) {
      const Slot slot = fragment.registers[(tile * each + i) * bytes / 4];
      const int shift = i * bytes % 4 * 8;
      for (int lane = 0; lane < warp_size; ++lane) {
        visit(Held{slot, lane, shift, mask << shift}, corner.row + lane / lanes_a_row,
              corner.column + lane % lanes_a_row * each + i);
      }
    }
  }
}

double number_in(u32 bits, Fragment::Format format) {
  if (format == Fragment::half) return from_half(bits);
  if (format == Fragment::brain_float) return from_brain_float(bits);
  return same_bits<float>(format == Fragment::tf32 ? bits & ~0x1fffU : bits);
}

// By rows, but B by its own rows, which are the columns of its fragment.
void unpack_fragment(const Step& step, const Fragment& fragment, double* matrix) {
  for_each_element(fragment, [&](Held held, int row, int column) {
    const u32 bits = (step.values<u32>(held.slot)[held.lane] & held.mask) >> held.shift;
    matrix[fragment.role == Fragment::b ? column * fragment.rows + row
                                        : row * fragment.columns + column] =
        number_in(bits, fragment.format);
  });
}

// Garbage in A spoils a row of the result, in B a column, and in C one element.
[[gnu::cold]] void follow_garbage_into_product(const Step& step, const MatrixProduct& product) {
  const GarbageTracker& garbage = step.warp.garbage;
  std::vector<std::optional<GarbageSource>> spoilt(most_elements);
  const int rows = product.d.rows, columns = product.d.columns;
  for (const Fragment* operand : {&product.c, &product.a, &product.b}) {
    for_each_element(*operand, [&](Held held, int row, int column) {
      const GarbageSource* source = garbage.source_of(step, held.slot, held.lane, held.mask);
      if (source == nullptr) return;
      const bool is_a = operand == &product.a, is_b = operand == &product.b;
      for (int i = 0; i < (is_a ? columns : is_b ? rows : 1); ++i) {
        auto& cause = spoilt[is_b ? i * columns + row : row * columns + (is_a ? i : column)];
        if (!cause) cause = *source;
      }
    });
  }
  for (const Slot slot : product.d.registers) garbage.clear(step, slot);
  for_each_element(product.d, [&](Held held, int row, int column) {
    auto& cause = spoilt[row * columns + column];
    if (!cause) return;
    cause->computed = true;
    garbage.add(step, held.slot, held.lane, held.mask, *cause);
  });
}

// The products are exact in a double, and the sum is rounded to its format once.
void multiply_matrices(const Step& step) {
  const MatrixProduct& product = step.frame.routine->products[step.instruction.immediate];
  double a[most_elements], b[most_elements], sums[most_elements];
  unpack_fragment(step, product.a, a);
  unpack_fragment(step, product.b, b);
  unpack_fragment(step, product.c, sums);
  const int columns = product.d.columns, depth = product.a.columns;
  for (int row = 0; row < product.d.rows; ++row) {
    for (int k = 0; k < depth; ++k) {
      for (int column = 0; column < columns; ++column)
        sums[row * columns + column] += a[row * depth + k] * b[k * columns + column];
    }
  }
  if (step.warp.garbage.is_active()) follow_garbage_into_product(step, product);
  for_each_element(product.d, [&](Held held, int row, int column) {
    const double sum = sums[row * columns + column];
    const u32 bits = product.d.format == Fragment::half
                         ? to_half(sum)
                         : same_bits<u32>(canonical(static_cast<float>(sum)));
    u32& word = step.values<u32>(held.slot)[held.lane];
    word = (word & ~held.mask) | bits << held.shift;
  });
}

Fragment::Format take_format_of_factors(Emitter& e) {
  if (e.take("tf32") && e.take("tf32")) return Fragment::tf32;
  if (e.take("bf16") && e.take("bf16")) return Fragment::brain_float;
  require(e.opcode() == "wmma" || e.has("f16"));  // which wmma does not name
  return Fragment::half;
}

}  // namespace

bool decode_matrix_product(Emitter& e) {
  if (e.opcode() != "mma" && !(e.opcode() == "wmma" && e.take("mma"))) return false;
  gather_warp(e);
  e.drop({"row", "col"});  // the loads have dealt with them
  const MatrixShape shape = take_shape(e);
  const Fragment::Format factors = take_format_of_factors(e), result = take_format(e);
  if (e.opcode() == "mma" && factors == Fragment::half) require(e.take("f16") && e.take("f16"));
  MatrixProduct product{shape.fragment(Fragment::accumulator, result),
                        shape.fragment(Fragment::a, factors), shape.fragment(Fragment::b, factors),
                        shape.fragment(Fragment::accumulator, take_format(e))};
  require(e.operand_count() == 4 && product.a.tiles() > 0);
  int operand = 0;
  for (Fragment* fragment : {&product.d, &product.a, &product.b, &product.c}) {
    const Type type = fragment->format == Fragment::single ? f32 : b32;
    for (int i = 0; i < fragment->register_count(); ++i) {
      const Term& term = e.term(operand, i);
      fragment->registers.push_back(operand == 0 ? e.output(term, type) : e.read(term, type));
    }
    ++operand;
  }
  e.act(multiply_matrices).immediate = e.routine().products.size();
  e.routine().products.push_back(std::move(product));
  return true;
}

}  // namespace cudacpu
