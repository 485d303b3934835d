// nvcc reads a file once for the host and once for the device, one after the other. Its own
// commands, run side by side, take less time.
#pragma once

#include <string>
#include <vector>

namespace cudacpu {

// `plan` is what nvcc prints with --dryrun and --keep-dir=`folder`. The command that is returned
// makes and removes that folder, and prints the steps' warnings only if all of them succeed.
// The file is named source.cu. A program may have only one that is built this way, since its
// private symbols always get the same prefix.
std::vector<std::string> side_by_side(const std::string& plan, const std::string& folder);

}  // namespace cudacpu
