// Keeps what buffers held before a kernel wrote to them, so that the kernel can be run again.
#pragma once

#include <map>
#include <mutex>

#include "cpu/core/observer.h"
#include "cpu/core/touched_bytes.h"

namespace cudacpu {

class UndoLog : public Observer {
 public:
  // For bytes that are about to be written. Any thread may use what it returns.
  TouchedBytes::Preparation saver();

  // As an observer it saves whatever the kernel writes.
  bool watches_accesses() const override { return true; }
  void on_access(const WarpAccess& access) override;

  void undo() const;

 private:
  struct Saved {
    std::size_t size;
    std::vector<std::byte> bytes;  // only one, if they are all alike
  };

  std::mutex lock_;
  std::map<Address, Saved> parts_;
  std::map<const Buffer*, TouchedBytes> watched_;
};

}  // namespace cudacpu
