// Whether a block has started asynchronous copies that it has not waited for yet.
#pragma once

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "cpu/core/range.h"

namespace cudacpu {

class CopiesUnderWay {
 public:
  void clear() {
    if (any()) *this = {};
  }

  void start(unsigned warp) { batches_[warp] |= 1; }
  void commit(unsigned warp) { batches_[warp] <<= 1; }
  void await(unsigned warp, unsigned batches_left) {
    batches_[warp] &= (2U << std::min(batches_left, 30U)) - 1;
  }

  void tie(unsigned warp, Address barrier) {
    if (std::exchange(batches_[warp], 0) != 0) barriers_.insert(barrier);
  }
  void await(Address barrier) { barriers_.erase(barrier); }

  bool any() const { return !barriers_.empty() || batches_ != decltype(batches_){}; }

 private:
  // By warp, a bit for each batch that holds a copy. The lowest is for the one that is still open.
  std::array<unsigned, 32> batches_ = {};
  std::set<Address> barriers_;
};

}  // namespace cudacpu
