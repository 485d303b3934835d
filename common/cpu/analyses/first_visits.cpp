#include "cpu/analyses/first_visits.h"

#include <algorithm>
#include <iterator>

namespace cudacpu {

bool FirstVisits::add(std::size_t granule, const Visit& visit) {
  const std::size_t number = granule / granules_a_page;
  if (number >= pages_.size()) pages_.resize(number + 1);
  Page& page = pages_[number];
  if (page.is_closed) return false;
  if (page.log == nullptr) page.log = std::make_unique<Log>();
  std::array<char, 1 + VisitCode::longest> entry;
  char* end = entry.data();
  *end++ = static_cast<char>(granule % granules_a_page);
  code_.write(visit, std::exchange(page.log->last, visit), end);
  std::copy(entry.data(), end, std::back_inserter(page.log->text));
  return true;
}

std::vector<std::pair<std::size_t, Visit>> FirstVisits::close_page_of(std::size_t granule) {
  Page& page = pages_[granule / granules_a_page];
  const std::vector<char> text(page.log->text.begin(), page.log->text.end());
  page = {nullptr, true};
  const std::size_t first = granule - granule % granules_a_page;
  std::vector<std::pair<std::size_t, Visit>> visits;
  Visit last{};
  for (const char* place = text.data(); place != text.data() + text.size();) {
    const std::size_t visited = first + static_cast<std::uint8_t>(*place++);
    visits.emplace_back(visited, last = code_.read(last, place));
  }
  return visits;
}

}  // namespace cudacpu
