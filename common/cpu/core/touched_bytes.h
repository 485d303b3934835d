// Which bytes of one buffer were touched, and not by whom.
#pragma once

#include <functional>
#include <memory>

#include "cpu/core/byte_set.h"
#include "cpu/core/footprint.h"

namespace cudacpu {

class TouchedBytes {
 public:
  // It is called once for each part of the buffer, before any byte of that part is touched.
  using Preparation = std::function<void(Range part)>;

  TouchedBytes(Range buffer, Preparation prepare)
      : buffer_(buffer), start_(buffer.begin / 64 * 64), prepare_(std::move(prepare)) {}

  // Returns whether any of them were there already. `wanted` picks among each aligned 64 bytes.
  [[gnu::always_inline]] bool add(Range bytes, std::uint64_t wanted = ~std::uint64_t{0}) {
    std::uint64_t again = 0;
    for_each_64(
        {bytes.begin - start_, bytes.end - start_}, [&](Address number, std::uint64_t bits) {
          const std::size_t page = number / words_a_page;
          const bool exists = page < pages_.size() && pages_[page] != nullptr;
          std::uint64_t& word = (exists ? *pages_[page] : new_page(page))[number % words_a_page];
          again |= word & bits & wanted;
          word |= bits & wanted;
        });
    return again != 0;
  }

  void prepare_for(Range bytes) { add(bytes, 0); }

  bool overlaps(Range bytes) const {
    std::uint64_t common = 0;
    for_each_64({bytes.begin - start_, bytes.end - start_},
                [&](Address number, std::uint64_t bits) {
                  if (const Page* page = find(number / words_a_page))
                    common |= (*page)[number % words_a_page] & bits;
                });
    return common != 0;
  }

  bool overlaps(const TouchedBytes& other) const;
  void take_all_from(TouchedBytes& other);
  void append_to(RangeSet& ranges) const;
  void add_to(ByteSet& offsets) const;  // of a buffer that starts at a multiple of 64

 private:
  static constexpr std::size_t words_a_page = 512;
  using Page = std::array<std::uint64_t, words_a_page>;

  Page& new_page(std::size_t number);
  const Page* find(std::size_t page) const {
    return page < pages_.size() ? pages_[page].get() : nullptr;
  }

  Range buffer_;
  Address start_;
  Preparation prepare_;
  std::vector<std::unique_ptr<Page>> pages_;
};

}  // namespace cudacpu
