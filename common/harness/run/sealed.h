// The grader's secret seed, and the place where it looks for the result. A student's file runs in
// this process, so neither may be in the arguments, the environment, a file or a stream.
//
// With --sealed=N, descriptor N is a file that starts with the seed. Before any other code of the
// program runs, it is mapped, wiped and closed. The result goes into the mapping.
#pragma once

#include <cstdint>
#include <string>

namespace course {

std::uint64_t sealed_seed();  // throws Stop if the file could not be mapped
void hand_over_sealed(const std::string& result);

}  // namespace course
