#include "cpu/analyses/visit_packs.h"

namespace cudacpu {

std::uint32_t VisitPacks::number_of_text(std::string_view text) {
  recent_texts_.resize(1 << 18);
  std::uint32_t& number = recent_texts_[std::hash<std::string_view>()(text) % recent_texts_.size()];
  if (number >= texts_.size() || texts_[number].view() != text) {
    if (unused_texts_.empty()) {
      unused_texts_.push_back(static_cast<std::uint32_t>(texts_.size()));
      texts_.emplace_back();
    }
    number = unused_texts_.back();
    unused_texts_.pop_back();
    texts_[number] = {std::make_unique<char[]>(text.size()),
                      static_cast<std::uint32_t>(text.size())};
    text.copy(texts_[number].bytes.get(), text.size());
  }
  ++texts_[number].users;
  return number;
}

Visit VisitPacks::pack(const std::vector<Visit>& visits) {
  Visit pack = visits.front();
  const Visit* before = &visits.front();
  const std::size_t room = VisitCode::longest * visits.size();
  if (draft_.size() < room) draft_.resize(room);
  char* place = draft_.data();
  for (const Visit& visit : visits) {
    code_.write(visit, *before, place);
    pack.bytes |= visit.bytes;
    before = &visit;
  }
  pack.is_pack = 1;
  pack.pack = number_of_text({draft_.data(), static_cast<std::size_t>(place - draft_.data())});
  return pack;
}

void VisitPacks::open_last_of(std::vector<Visit>& visits) {
  const Visit pack = visits.back();
  visits.pop_back();
  Text& text = texts_[pack.pack];
  Visit before = pack;
  for (const char* place = text.bytes.get(); place != text.bytes.get() + text.size;)
    visits.push_back(before = code_.read(before, place));
  if (--text.users != 0) return;
  text = {};
  unused_texts_.push_back(pack.pack);
}

}  // namespace cudacpu
