// Stores lists of visits as texts in VisitCode. A regular kernel leaves the same few texts in every
// granule, and they are shared.
#pragma once

#include <deque>
#include <memory>
#include <string_view>
#include <vector>

#include "cpu/analyses/visit_code.h"

namespace cudacpu {

class VisitPacks {
 public:
  // Returns one visit that stands for them all. The last may be a pack itself.
  Visit pack(const std::vector<Visit>& visits);

  // Replaces the pack with what it stands for. No copy of the pack may be opened again.
  void open_last_of(std::vector<Visit>& visits);

  // Such a pack takes next to no room, so to open it gains nothing.
  bool is_common(const Visit& pack) const { return texts_[pack.pack].users > 8; }

  // So many texts differ that the kernel's accesses follow no pattern.
  bool are_varied() const { return texts_.size() > 32768; }

 private:
  struct Text {
    std::string_view view() const { return {bytes.get(), size}; }

    std::unique_ptr<char[]> bytes;
    std::uint32_t size = 0;
    std::uint32_t users = 0;  // packs, also those within other packs
  };

  std::uint32_t number_of_text(std::string_view text);

  VisitCode code_;
  std::deque<Text> texts_;
  std::vector<std::uint32_t> unused_texts_;
  std::vector<std::uint32_t> recent_texts_;  // by hash; a full index would outweigh the texts
  std::vector<char> draft_;
};

}  // namespace cudacpu
