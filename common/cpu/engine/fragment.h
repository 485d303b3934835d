// A matrix that a warp holds in its registers, for the tensor cores.
//
// It is cut into tiles of 8 rows. In each tile, four neighbouring lanes share a row, and each of
// them has one element or two neighbouring ones. B is held transposed, with a row for each column.
#pragma once

#include <vector>

#include "cpu/engine/lanes.h"

namespace cudacpu {

constexpr int rows_a_tile = 8;
constexpr int lanes_a_row = 4;

struct Fragment {
  enum Role { a, b, accumulator };
  enum Format { half, brain_float, tf32, single };

  struct Corner {
    int row, column;
  };

  int element_bytes() const { return format == half || format == brain_float ? 2 : 4; }
  int elements_a_lane() const { return format == tf32 ? 1 : 2; }
  int registers_a_tile() const { return elements_a_lane() * element_bytes() / 4; }
  int columns_a_tile() const { return elements_a_lane() * lanes_a_row; }
  int tiles() const { return rows / rows_a_tile * (columns / columns_a_tile()); }
  int register_count() const { return tiles() * registers_a_tile(); }

  Corner corner_of(int tile) const {
    const int down = rows / rows_a_tile, across = columns / columns_a_tile();
    if (rows == 32 && across == 2)  // as two of 16 x 16
      return {tile / 4 * 16 + tile % 2 * rows_a_tile, tile / 2 % 2 * columns_a_tile()};
    if (role == b) return {tile / across * rows_a_tile, tile % across * columns_a_tile()};
    return {tile % down * rows_a_tile, tile / down * columns_a_tile()};
  }

  Role role;
  Format format;
  int rows, columns;
  std::vector<Slot> registers = {};  // none for a factor that wgmma reads from shared memory
  bool is_transposed = false;        // such a factor, or sums of 8 x 32, which are held as 32 x 8
  bool is_negated = false;
};

// d = a b + c
struct MatrixProduct {
  Fragment d, a, b, c;
};

}  // namespace cudacpu
