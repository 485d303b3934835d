// The parts that all instructions of the tensor cores share.
#pragma once

#include "cpu/engine/emitter.h"

namespace cudacpu {

struct MatrixShape {
  int m, n, k;

  Fragment fragment(Fragment::Role role, Fragment::Format format) const {
    if (role == Fragment::accumulator && m == 8) return {role, format, n, m, {}, true};
    return {role, format, role == Fragment::b ? n : m, role == Fragment::accumulator ? n : k};
  }
};

MatrixShape take_shape(Emitter& e);

// Takes the first type that is left.
Fragment::Format take_format(Emitter& e);

// Comes first in a statement. From there on, all 32 lanes run together.
void gather_warp(Emitter& e);

}  // namespace cudacpu
