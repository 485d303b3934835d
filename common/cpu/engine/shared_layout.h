// Where shared arrays lie: at which addresses, and at which offsets in a block's memory.
#pragma once

#include "cpu/engine/program.h"

namespace cudacpu {

// A descriptor of wgmma has room only for an address below 256 KiB. So the arrays of a kernel with
// wgmma leave their zones, and lie side by side in zone 0, as on a GPU.
void move_to_true_addresses(const ptx::Module& module, std::vector<Address>& addresses);

void place_shared_arrays(Kernel& kernel, const ptx::Module& module);

}  // namespace cudacpu
