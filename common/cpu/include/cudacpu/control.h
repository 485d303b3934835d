// What the lab drivers ask of the CPU backend beyond the CUDA API.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "trace/author.h"
#include "trace/counts.h"
#include "trace/finding.h"
#include "trace/trace.h"

namespace cudacpu {

using course::Finding;

struct PageTraffic {
  std::size_t faulted_to_device = 0;  // all in bytes
  std::size_t faulted_to_host = 0;
  std::size_t prefetched = 0;
  std::size_t evicted = 0;
};

// From now on findings wait for take_findings() and do not fail the program.
void hold_findings();
std::vector<Finding> take_findings();

// A result was wrong. If a kernel stored garbage, that becomes a finding.
void blame_garbage();

// Who stored the value there, or the one that was copied there, in a lab.
std::optional<course::Author> author_of(const void* address);

// If the program ends while findings are held, they go here and not to standard error.
void send_last_findings_to(const std::function<void(const Finding&)>& receiver);

// For a program whose faults are deliberate: it behaves as on a GPU, and nothing is said.
void ignore_findings();

// What a program exits with at something that this backend cannot run: 1, unless it defines this.
int exit_code_for_unsupported();

// False, unless the program defines this. A lab has a small device, one core and a firm time limit.
bool is_a_lab();

// Every call is appended to `trace` until this is called with null. Meanwhile events take scripted
// times. A close trace also has each thread's stores and prints, and each look at the last error.
void record_into(course::Trace* trace, bool close = false);

// Moves the scripted time on.
void let_time_pass(double ms);

// Runs `work` on a device with these settings, which are written as in LABS_CPU_DEVICE.
void with_settings(const std::string& settings, const std::function<void()>& work);

// LABS_CPU_DEVICE still has the last word.
void limit_kernels_to(int seconds);

// Gives `work` arrays of these kinds that have addresses and no bytes, and runs chosen blocks of
// its launches. Says whether they touch each array at `far_offset` or beyond, if that can be told.
// With a `far_offset` of 0 no block runs, and only the trace tells anything.
std::optional<bool> reaches_far(const std::vector<course::Memory>& arrays, std::size_t bytes_each,
                                std::size_t far_offset,
                                const std::function<void(const std::vector<void*>&)>& work);

// Each launch's counts are appended to `counts` until this is called with null.
void count_into(course::Counts* counts);

// For the file that LABS_CPU_PROFILE names. A mark is a line of JSON between the launches.
void pause_profile(bool is_paused);
void mark_profile(const std::string& json);

// Gives the device the SMs, L2 and clocks of the card that is modelled: LABS_CPU_MODEL, or an H100.
void imitate_card();

// From now on only times matter: no bytes move, a sample of each kernel's blocks runs, and nothing
// is checked. Returns the card's name.
std::string start_without_data();

// In such a run, makes a whole new buffer read as `pattern` over and over, at no cost in memory.
// The pattern is a multiple of 16 KiB long.
void fill_without_data(void* buffer, std::size_t bytes, const void* pattern,
                       std::size_t pattern_bytes);

// Empty unless events and traces are in modelled time.
std::string modelled_card();

// The host's modelled clock. NaN once managed memory was used.
double modelled_ms();

// What all kernels have written to global memory, by the same model.
double modelled_bytes_stored();

// Runs `work` on a host that claims eight cores. `listener` is called just before each write of the
// host to pinned memory, on the thread that writes, and may make it wait.
void watch_pinned_writes(const course::WriteListener& listener, const std::function<void()>& work);

// What has moved since the last call.
PageTraffic take_page_traffic();

}  // namespace cudacpu
