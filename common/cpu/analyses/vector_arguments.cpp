#include "cpu/analyses/vector_arguments.h"

#include <algorithm>

namespace cudacpu {
namespace {

std::size_t alignment_of_target(const std::string& pointer_type) {
  const std::string target = pointer_type.substr(0, pointer_type.find_first_of(" *"));
  for (const char* name : {"float4", "int4", "uint4", "double2", "longlong2", "ulonglong2"}) {
    if (target == name) return 16;
  }
  return target == "float2" || target == "int2" || target == "uint2" ? 8 : 1;
}

}  // namespace

VectorArgumentCheck::VectorArgumentCheck(FindingLog& log, const Launch& launch) : log_(log) {
  const std::vector<Launch::Pointer>& arguments = launch.pointers;
  for (const Launch::Pointer& argument : arguments) {
    // With a second pointer into the buffer, an access may well be through that one.
    const auto same_buffer = [&](const Launch::Pointer& other) {
      return other.buffer == argument.buffer;
    };
    if (argument.buffer != nullptr &&
        argument.address % alignment_of_target(launch.type_of(argument)) != 0 &&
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
                                   alignment_of_target(thread.launch->type_of(*suspect))));
    suspects_.erase(suspect);
  }
}

}  // namespace cudacpu
