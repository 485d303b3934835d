#include "cpu/engine/instructions/matrix_arithmetic.h"

#include <optional>

#include "cpu/engine/instructions/float_formats.h"

namespace cudacpu {
namespace {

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
  const bool is_transposed = fragment.is_transposed;
  const u32 mask = bytes == 2 ? 0xffff : ~0U;
  for (int tile = 0, tiles = fragment.tiles(); tile < tiles; ++tile) {
    const Fragment::Corner corner = fragment.corner_of(tile);
    for (int i = 0; i < each; ++i) {
      const Slot slot = fragment.registers[(tile * each + i) * bytes / 4];
      const int shift = i * bytes % 4 * 8;
      for (int lane = 0; lane < warp_size; ++lane) {
        const int row = corner.row + lane / lanes_a_row;
        const int column = corner.column + lane % lanes_a_row * each + i;
        visit(Held{slot, lane, shift, mask << shift}, is_transposed ? column : row,
              is_transposed ? row : column);
      }
    }
  }
}

double number_held(const Step& step, Held held, Fragment::Format format) {
  return number_in((step.values<u32>(held.slot)[held.lane] & held.mask) >> held.shift, format);
}

// Garbage in A spoils a row of the result, in B a column, and in C one element.
[[gnu::cold]] void follow_garbage_into_product(const Step& step, const MatrixProduct& product,
                                               const Factor& a, const Factor& b, bool adds) {
  const GarbageTracker& garbage = step.warp.garbage;
  const int rows = product.a.rows, columns = product.b.rows;
  std::vector<std::optional<GarbageSource>> spoilt(static_cast<std::size_t>(rows) * columns);
  const auto spoil = [&](int row, int column, const GarbageSource& source) {
    if (auto& cause = spoilt[row * columns + column]; !cause) cause = source;
  };
  for_each_element(product.c, [&](Held held, int row, int column) {
    const GarbageSource* source = garbage.source_of(step, held.slot, held.lane, held.mask);
    if (adds && source != nullptr) spoil(row, column, *source);
  });
  for (const auto& [row, source] : a.spoilt_lines) {
    for (int column = 0; column < columns; ++column) spoil(row, column, source);
  }
  for (const auto& [column, source] : b.spoilt_lines) {
    for (int row = 0; row < rows; ++row) spoil(row, column, source);
  }
  for (const Slot slot : product.d.registers) garbage.clear(step, slot);
  for_each_element(product.d, [&](Held held, int row, int column) {
    auto& cause = spoilt[row * columns + column];
    if (!cause) return;
    cause->computed = true;
    garbage.add(step, held.slot, held.lane, held.mask, *cause);
  });
}

}  // namespace

double number_in(u32 bits, Fragment::Format format) {
  if (format == Fragment::half) return from_half(bits);
  if (format == Fragment::brain_float) return from_brain_float(bits);
  return same_bits<float>(format == Fragment::tf32 ? bits & ~0x1fffU : bits);
}

Factor::Factor(const Step& step, const Fragment& in_registers) : Factor(in_registers) {
  for_each_element(in_registers, [&](Held held, int line, int k) {
    at(line, k) = number_held(step, held, in_registers.format);
  });
  const GarbageTracker& garbage = step.warp.garbage;
  if (!garbage.is_active()) return;
  for_each_element(in_registers, [&](Held held, int line, int /*k*/) {
    if (const GarbageSource* source = garbage.source_of(step, held.slot, held.lane, held.mask))
      spoilt_lines.emplace_back(line, *source);
  });
}

// The products are exact in a double, and the sum is rounded to its format once.
void add_product(const Step& step, const MatrixProduct& product, const Factor& a, const Factor& b,
                 bool adds) {
  const int columns = product.b.rows, depth = product.a.columns;
  double sums[most_matrix_elements];
  for_each_element(product.c, [&](Held held, int row, int column) {
    sums[row * columns + column] = adds ? number_held(step, held, product.c.format) : 0;
  });
  for (int row = 0; row < product.a.rows; ++row) {
    for (int k = 0; k < depth; ++k) {
      for (int column = 0; column < columns; ++column)
        sums[row * columns + column] += a.values[row * depth + k] * b.values[k * columns + column];
    }
  }
  if (step.warp.garbage.is_active() || !a.spoilt_lines.empty() || !b.spoilt_lines.empty())
    follow_garbage_into_product(step, product, a, b, adds);
  for_each_element(product.d, [&](Held held, int row, int column) {
    const double sum = sums[row * columns + column];
    const u32 bits = product.d.format == Fragment::half
                         ? to_half(sum)
                         : same_bits<u32>(canonical(static_cast<float>(sum)));
    u32& word = step.values<u32>(held.slot)[held.lane];
    word = (word & ~held.mask) | bits << held.shift;
  });
}

}  // namespace cudacpu
