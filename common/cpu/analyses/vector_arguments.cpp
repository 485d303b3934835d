#include "cpu/analyses/vector_arguments.h"

#include <algorithm>

#include "cpu/core/arrays.h"

namespace cudacpu {

VectorArgumentCheck::VectorArgumentCheck(FindingLog& log, const Launch& launch) : log_(log) {
  const std::vector<Launch::Pointer>& arguments = launch.pointers;
  for (const Launch::Pointer& argument : arguments) {
    // With a second pointer into the buffer, an access may well be through that one.
    const auto same_buffer = [&](const Launch::Pointer& other) {
      return other.buffer == argument.buffer;
    };
    if (argument.buffer != nullptr &&
        argument.address % pointee_of(launch, argument).vector_alignment != 0 &&
        std::count_if(arguments.begin(), arguments.end(), same_buffer) == 1) {
      suspects_.push_back(argument);
    }
  }
}

void VectorArgumentCheck::on_access(const WarpAccess& access) {
  for (const Run& run : access) {
    const auto suspect =
        std::find_if(suspects_.begin(), suspects_.end(),
                     [&](const Launch::Pointer& pointer) { return pointer.buffer == run.buffer; });
    if (suspect == suspects_.end()) continue;
    const Thread thread = access.first_of_warp.lane(run.first_lane);
    log_.report(thread.place(),
                explain_misaligned(thread, suspect->address,
                                   pointee_of(*thread.launch, *suspect).vector_alignment));
    suspects_.erase(suspect);
  }
}

}  // namespace cudacpu
