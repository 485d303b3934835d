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

VectorArgumentCheck::VectorArgumentCheck(FindingLog& log, const std::vector<Pointer>& arguments)
    : log_(log) {
  for (const Pointer& argument : arguments) {
    // With a second pointer into the buffer, an access may well be through that one.
    const auto same_buffer = [&](const Pointer& other) { return other.buffer == argument.buffer; };
    if (argument.buffer != nullptr && argument.address % alignment_of_target(argument.type) != 0 &&
        std::count_if(arguments.begin(), arguments.end(), same_buffer) == 1) {
      suspects_.push_back(argument);
    }
  }
}

void VectorArgumentCheck::on_access(const WarpAccess& access) {
  for (int i = 0; i < access.run_count; ++i) {
    const Run& run = access.runs[i];
    const auto suspect =
        std::find_if(suspects_.begin(), suspects_.end(),
                     [&](const Pointer& pointer) { return pointer.buffer == run.buffer; });
    if (suspect == suspects_.end()) continue;
    Thread thread = access.first_of_warp;
    thread.number += run.first_lane;
    log_.report(thread.place(),
                explain_misaligned(thread, suspect->address, alignment_of_target(suspect->type)));
    suspects_.erase(suspect);
  }
}

}  // namespace cudacpu
