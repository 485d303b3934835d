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
    if (any() || first_barrier_ != 0 || multipliers_ != 0) *this = {};
  }

  void start(unsigned warp) { batches_[warp] |= 1; }
  void commit(unsigned warp) { batches_[warp] <<= 1; }
  void await(unsigned warp, unsigned batches_left) {
    batches_[warp] &= (2U << std::min(batches_left, 30U)) - 1;
  }

  void tie(unsigned warp, Address barrier) {
    if (std::exchange(batches_[warp], 0) == 0) return;
    barriers_.insert(barrier);
    if (first_barrier_ == 0) first_barrier_ = barrier;
    if (barrier != first_barrier_) fillers_of_stages_ |= 1U << warp;
  }
  void await(Address barrier) { barriers_.erase(barrier); }

  // A warp that fills several stages and never multiplies runs ahead of the others on a GPU. Here
  // it gets its turn only when they wait.
  bool overlap_a_product_of(unsigned warp) {
    multipliers_ |= 1U << warp;
    return any() || (fillers_of_stages_ & ~multipliers_) != 0;
  }

 private:
  bool any() const { return !barriers_.empty() || batches_ != decltype(batches_){}; }

  // By warp, a bit for each batch that holds a copy. The lowest is for the one that is still open.
  std::array<unsigned, 32> batches_ = {};
  std::set<Address> barriers_;
  Address first_barrier_ = 0;
  unsigned fillers_of_stages_ = 0, multipliers_ = 0;  // a bit for each warp
};

}  // namespace cudacpu
