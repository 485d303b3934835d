#include "cpu/api/screening/undo_log.h"

#include <cstring>

namespace cudacpu {

TouchedBytes::Preparation UndoLog::saver() {
  return [this](Range part) {
    const std::lock_guard guard(lock_);
    if (parts_.count(part.begin) != 0) return;
    const std::byte* bytes = pointer_to(part.begin);
    const bool are_alike = std::memcmp(bytes, bytes + 1, part.size() - 1) == 0;
    parts_[part.begin] = {part.size(), {bytes, bytes + (are_alike ? 1 : part.size())}};
  };
}

void UndoLog::on_access(const WarpAccess& access) {
  for (const Run& run : access) {
    if (access.kind == reading || run.buffer == nullptr) continue;
    watched_.try_emplace(run.buffer, run.buffer->bytes, saver())
        .first->second.prepare_for(run.bytes());
  }
}

void UndoLog::undo() const {
  for (const auto& [begin, saved] : parts_) {
    if (saved.bytes.size() == 1) {
      std::fill_n(pointer_to(begin), saved.size, saved.bytes[0]);
    } else {
      std::copy(saved.bytes.begin(), saved.bytes.end(), pointer_to(begin));
    }
  }
}

}  // namespace cudacpu
