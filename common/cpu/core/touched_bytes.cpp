#include "cpu/core/touched_bytes.h"

namespace cudacpu {

TouchedBytes::Page& TouchedBytes::new_page(std::size_t number) {
  const Address begin = start_ + number * words_a_page * 64;
  if (prepare_)
    prepare_({std::max(begin, buffer_.begin), std::min(begin + words_a_page * 64, buffer_.end)});
  pages_.resize(std::max(pages_.size(), number + 1));
  return *(pages_[number] = std::make_unique<Page>());
}

bool TouchedBytes::overlaps(const TouchedBytes& other) const {
  std::uint64_t common = 0;
  for (std::size_t page = 0; page < pages_.size(); ++page) {
    const Page *mine = find(page), *theirs = other.find(page);
    if (mine == nullptr || theirs == nullptr) continue;
    for (std::size_t i = 0; i < words_a_page; ++i) common |= (*mine)[i] & (*theirs)[i];
  }
  return common != 0;
}

void TouchedBytes::take_all_from(TouchedBytes& other) {
  pages_.resize(std::max(pages_.size(), other.pages_.size()));
  for (std::size_t page = 0; page < other.pages_.size(); ++page) {
    std::unique_ptr<Page> theirs = std::move(other.pages_[page]);
    if (pages_[page] == nullptr) {
      pages_[page] = std::move(theirs);
    } else if (theirs != nullptr) {
      for (std::size_t i = 0; i < words_a_page; ++i) (*pages_[page])[i] |= (*theirs)[i];
    }
  }
}

void TouchedBytes::append_to(RangeSet& ranges) const {
  for (std::size_t page = 0; page < pages_.size(); ++page) {
    if (pages_[page] != nullptr)
      ranges.append(start_ + page * words_a_page * 64, pages_[page]->data(), words_a_page);
  }
}

void TouchedBytes::add_to(ByteSet& offsets) const {
  for (std::size_t page = 0; page < pages_.size(); ++page) {
    for (std::size_t i = 0; pages_[page] != nullptr && i < words_a_page; ++i) {
      if (const std::uint64_t bits = (*pages_[page])[i])
        offsets.add_word(page * words_a_page + i, bits);
    }
  }
}

}  // namespace cudacpu
