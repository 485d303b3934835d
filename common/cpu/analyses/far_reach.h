// Finds out whether kernels reach the far ends of arrays that are too large to have any bytes.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "cpu/core/observer.h"

namespace cudacpu {

class FarReach : public Observer {
 public:
  // Thrown through the engine, to end the kernel.
  struct Done {};

  // Each of `arrays` hollow buffers is to be touched `far_offset` bytes or more past its start.
  FarReach(std::size_t arrays, std::size_t far_offset) : arrays_(arrays), far_offset_(far_offset) {}

  bool watches_accesses() const override { return true; }
  void on_access(const WarpAccess& access) override;

  // A later launch may go on where an earlier one ended.
  void begin_launch();

  bool is_done() const {
    return reached_.size() == arrays_ || wraps_ || has_ended_early_ || accesses_left_ == 0;
  }

  // Nothing if so few threads loop over the arrays that the answer would take too long.
  std::optional<bool> answer() const;

  // The blocks that are worth running, the most telling first.
  static std::vector<std::uint64_t> blocks_to_try(std::uint64_t blocks);

 private:
  struct Store {
    std::uint64_t block;
    unsigned warp;
    Address address;
  };

  std::size_t arrays_;
  std::size_t far_offset_;
  std::set<const Buffer*> reached_;
  std::map<const MemoryOperation*, Store> last_stores_;
  Store first_of_warp_ = {};  // since the last store of another
  Address last_address_ = 0;
  bool wraps_ = false, has_ended_early_ = false;
  std::size_t accesses_left_ = 6000000;  // about a second
};

}  // namespace cudacpu
