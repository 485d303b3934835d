#include "cpu/analyses/store_log.h"

#include "base/text.h"
#include "cpu/core/source.h"

namespace cudacpu {
namespace {

constexpr std::size_t most_stores_kept = 1 << 18;

std::string as_flag(Extent whole, std::uint64_t number) {
  const Extent at = whole.position_of(number);
  return course::text(at.x, whole.y * whole.z > 1 ? course::text(",", at.y) : "",
                      whole.z > 1 ? course::text(",", at.z) : "");
}

}  // namespace

void StoreLog::begin(const Launch& launch, int number) {
  running_ = std::make_shared<NumberedLaunch>(NumberedLaunch{launch, number});
}

void StoreLog::add(Entry entry) {
  if (entries_.size() == most_stores_kept) entries_.pop_front();
  entries_.push_back(std::move(entry));
}

void StoreLog::on_access(const WarpAccess& access) {
  if (access.kind == reading) return;
  for (const Run& run : access) {
    if (run.buffer == nullptr) continue;
    const bool is_dense = run.bytes().size() == (run.end_lane - run.first_lane) * access.bytes;
    add({run.bytes(), 0, running_, access.first_of_warp.lane(run.first_lane),
         is_dense ? access.bytes : 0, access.kind == atomic_update});
  }
}

void StoreLog::note_copy(Range to, Address from) { add({to, from}); }

std::optional<course::Author> StoreLog::author_of(Address address) const {
  for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
    if (!entry->bytes.holds(address)) continue;
    const std::size_t offset = address - entry->bytes.begin;
    if (entry->source != 0) {
      address = entry->source + offset;
      continue;
    }
    const bool has_thread = entry->bytes_each != 0 || (entry->is_atomic && offset == 0);
    if (!has_thread || entry->first.line == nullptr) break;
    const auto& [launch, number] = *entry->launch;
    Thread thread = entry->first;
    thread.launch = &launch;
    thread.number += offset / std::max<std::size_t>(entry->bytes_each, 1);
    return course::Author{
        thread.description(), *thread.line,
        course::text("--launch ", number, " --block ", as_flag(launch.grid, thread.block),
                     " --thread ", as_flag(launch.block, thread.number)),
        entry->is_atomic, course::contains(source_at(*thread.line, 1), "+=")};
  }
  return std::nullopt;
}

}  // namespace cudacpu
