// The rules that only a program with more than one GPU can break.
#pragma once

#include <map>
#include <string>

#include "cpu/api/queue.h"

namespace cudacpu {

// These fail the call.
void require_own_stream(Handle stream);
void require_same_device(int of_event, int other, const std::string& other_noun);

// The other devices whose default streams a copy on a default stream waits for, and holds up.
std::vector<Handle> streams_joined_by(const Operation& copy);

class DeviceVariables {
 public:
  void note_write(const Buffer& buffer, const CallSite& site);

  // After a kernel has run. Returns the fault that a GPU would have met.
  cudaError_t check(const Operation& launch, const Footprint& footprint);

 private:
  std::map<std::string, std::map<int, CallSite>> set_on_;  // by variable, and by device
};

}  // namespace cudacpu
