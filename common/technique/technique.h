// Checks on how a task did its work. Each reads a trace or counts, never the source or a speed.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "trace/counts.h"
#include "trace/trace.h"

namespace course {

struct Flaw {
  std::string expected;
  std::string observed;
  std::string next_step;
  CallSite site = {};
};

using Verdict = std::optional<Flaw>;

struct Technique {
  std::string id;
  std::function<Verdict(const Trace&)> judge;
};

struct AccessTechnique {
  std::string id;
  std::function<Verdict(const Counts&)> judge;
};

// A figure from the counts of a line, or from those of all lines added up.
struct CountMetric {
  std::string unit;  // such as "sectors a request"
  std::function<double(const LineCounts&)> of;
};

struct DeviceRegion {
  const void* data;
  std::size_t bytes;
};

// The successful calls of one kind.
Trace calls_of(const Trace& trace, Op op);

// For a judge that follows which bytes were touched.
std::size_t bytes_in(const std::vector<KernelEffects::Bytes>& ranges);
std::vector<KernelEffects::Bytes> without(const std::vector<KernelEffects::Bytes>& ranges,
                                          KernelEffects::Bytes cut);

// Fails at the first call that is banned.
Technique forbid(const std::string& id, const std::function<bool(const Operation&)>& is_banned,
                 const std::string& expected, const std::string& next_step);

// Memory.
Technique allocates(Memory memory, std::size_t buffers, std::size_t bytes_each);
Technique allocates_not_twice(std::size_t total_bytes);  // as sizeof a pointer would
Technique hands_out(const std::string& name, const void* pointer, std::size_t bytes);
Technique each_buffer_meets_its_free();
Technique copies_use_pinned_memory();
Technique makes_no_copy();
Technique copies_each_byte_once(std::size_t uploaded, std::size_t downloaded);
Technique moves_on_with_each_copy();

// Launches and streams.
Technique launches(std::size_t blocks, std::size_t threads);  // 0 accepts any
Technique waits_for_its_work();
Technique stays_on_stream(const void* stream);
Technique spreads_over_streams(std::size_t streams);
Technique copies_are_asynchronous();
Technique waits_only_at_the_end();
Technique lets_streams_overlap();
Technique destroys_what_it_creates();

// Of all launches together.
Technique uses_threads(std::size_t least, std::size_t most, const std::string& next_step);
Technique uses_several_blocks();
Technique uses_own_kernels();  // and not those of a library such as CUB, for most of the reading

// Who does the work. Only the CPU backend's trace tells, so on a GPU these find nothing.
// Kernels read all of each input and write all of the output, which are `bytes` long each.
Technique kernels_compute(const void* output, std::size_t bytes,
                          const std::vector<const void*>& inputs = {});
// The same for inputs of any size. Of an output that is added to, they need write only a part.
Technique kernels_produce(DeviceRegion output, bool is_added_to,
                          const std::vector<DeviceRegion>& inputs);
Technique kernels_move(std::size_t bytes_read, std::size_t bytes_written);  // anywhere

// Timing.
Technique events_bracket_the_work();
Technique times_each_by_itself(Op work, std::size_t bytes = 0);  // one such call in each sample
Technique returns_the_elapsed_time(float returned_ms);

// Inside kernels. The ratio is of sectors or wavefronts to the ideal.
AccessTechnique coalesces(double most_ratio = 1.25);
AccessTechnique avoids_bank_conflicts(
    double most_ratio = 1, const std::string& next_step =
                               "have a warp's lanes use different banks, as by padding each row");

// Any other bound on the counts. A failure names the line that is furthest off.
AccessTechnique count_at_most(const std::string& id, double bound, const CountMetric& metric,
                              const std::string& next_step);
AccessTechnique count_at_least(const std::string& id, double bound, const CountMetric& metric,
                               const std::string& next_step);
LineCounts total_of(const Counts& counts);

}  // namespace course
