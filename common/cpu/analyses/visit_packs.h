// Stores lists of visits in little room, and loses nothing of them.
//
// A visit is written as the steps in block and time from the one before it, and a number for all
// the rest. A regular kernel thus leaves the same few texts in every granule, and they are shared.
#pragma once

#include <deque>
#include <memory>
#include <string_view>
#include <vector>

#include "cpu/analyses/visit.h"

namespace cudacpu {

class VisitPacks {
 public:
  // Returns one visit that stands for them all. The last may be a pack itself.
  Visit pack(const std::vector<Visit>& visits);

  // Replaces the pack with what it stands for. No copy of the pack may be opened again.
  void open_last_of(std::vector<Visit>& visits);

  // Such a pack takes next to no room, so to open it gains nothing.
  bool is_common(const Visit& pack) const { return texts_[pack.pack].users > 8; }

 private:
  struct Text {
    std::string_view view() const { return {bytes.get(), size}; }

    std::unique_ptr<char[]> bytes;
    std::uint32_t size = 0;
    std::uint32_t users = 0;  // packs, also those within other packs
  };

  std::uint32_t& entry_of(const Visit& shape);
  std::uint32_t number_of_shape(const Visit& shape);
  std::uint32_t number_of_text(std::string_view text);

  std::vector<Visit> shapes_;
  std::vector<std::uint32_t> shape_table_;  // by hash: a shape's number plus 1, or 0
  std::deque<Text> texts_;
  std::vector<std::uint32_t> unused_texts_;
  std::vector<std::uint32_t> recent_texts_;  // by hash; a full index would outweigh the texts
  std::vector<char> draft_;
};

}  // namespace cudacpu
