#include "access.h"

#include <algorithm>
#include <set>

#include "heap.h"
#include "kernel.h"
#include "managed.h"

namespace cudacpu {
namespace {

using PageMarks = std::array<std::uint64_t, page_bytes / 64>;

struct Recording {
  std::array<std::map<Address, PageMarks>, access_kinds> pages;
  std::set<const void*> overrunning;  // instructions reported already
};

Recording& recording() { return lasting<Recording>(); }

void remember(Address address, Access access, Range safe, std::uint64_t* marks) {
  const Address page = page_of(address);
  window_for(address, access) = {epoch.load(), std::max(safe.begin, page),
                                 std::min(safe.end, page + page_bytes), marks};
}

void record(const Buffer& buffer, Range range, Access access) {
  std::uint64_t* marks = nullptr;
  for (Address at = range.begin; at < range.end; ++at) {
    if (marks == nullptr || at % page_bytes == 0) {
      marks = recording().pages[access][page_of(at)].data();
      remember(at, access, buffer.bytes, marks);
    }
    marks[at % page_bytes / 64] |= std::uint64_t{1} << at % 64;
  }
}

std::vector<Range> to_ranges(const std::map<Address, PageMarks>& pages) {
  std::vector<Range> ranges;
  const auto add = [&](Address begin, std::size_t bytes) {
    if (ranges.empty() || ranges.back().end != begin) ranges.push_back({begin, begin});
    ranges.back().end += bytes;
  };
  for (const auto& [page, marks] : pages) {
    for (std::size_t word = 0; word < marks.size(); ++word) {
      if (marks[word] == ~std::uint64_t{0}) {
        add(page + word * 64, 64);
        continue;
      }
      for (std::uint64_t bits = marks[word]; bits != 0; bits &= bits - 1) {
        add(page + word * 64 + __builtin_ctzll(bits), 1);
      }
    }
  }
  return ranges;
}

Mistake stray_pointer(Range range, Access access) {
  const std::string action = running_thread() + " " + verb(access);
  if (range.begin < page_bytes) {
    return {"null-pointer", action + " through a null pointer",
            "allocate the buffer with cudaMalloc, and check that it succeeded"};
  }
  return {"host-pointer-on-device",
          action + (is_on_heap(range.begin) ? " memory from malloc or new, which a GPU cannot reach"
                                            : " an address outside every CUDA buffer"),
          "pass a pointer from cudaMalloc and copy the data there; if you did, check the index",
          "the kernel was launched", launch_site()};
}

// Whether the kernel may go on.
bool check_device_access(Range range, Access access, const void* instruction, bool in_kernel) {
  const Buffer* buffer = buffer_at(range.begin);
  if (buffer == nullptr) {
    if (!in_kernel) return true;
    const Range own = kernels_own_memory(range.begin);
    if (own.holds(range)) {
      remember(range.begin, access, own, nullptr);
      return true;
    }
    report(CallSite::here(), own.begin == 0 ? stray_pointer(range, access)
                                            : shared_memory_overrun(range, verb(access)));
    return false;
  }
  if (!buffer->freed && buffer->bytes.holds(range)) {
    record(*buffer, range, access);
    return true;
  }
  if (recording().overrunning.insert(instruction).second) {
    const std::string who = in_kernel ? running_thread() : "a stream callback";
    report(CallSite::here(), check_bounds(*buffer, range, who + " " + verb(access)));
  }
  // A GPU does not notice a small overrun either.
  return !in_kernel || (!buffer->freed && buffer->reserved.holds(range));
}

// The stretch around `address` that belongs to no buffer.
Range gap_around(Address address) {
  const auto after = buffers().upper_bound(address);
  return {after == buffers().begin() ? 0 : std::prev(after)->second.reserved.end,
          after == buffers().end() ? ~Address{0} : after->first};
}

void check_on_host(Range range, Access access) {
  const Buffer* buffer = buffer_at(range.begin);
  Range safe = buffer == nullptr ? gap_around(range.begin) : buffer->bytes;
  if (buffer != nullptr) {
    const std::string action = std::string("the host ") + verb(access);
    if (buffer->memory == Memory::device) {
      report_and_exit(CallSite::here(),
                      {"device-pointer-on-host",
                       action + " " + buffer->description() + ", which only the GPU can reach",
                       "move the data with cudaMemcpy, and use the host's copy", "it was allocated",
                       buffer->allocated_at});
    }
    const Mistake mistake = check_bounds(*buffer, range, action);
    if (!mistake.kind.empty() && buffer->memory != Memory::registered) {
      report_and_exit(CallSite::here(), mistake);
    }
    if (buffer->memory == Memory::managed) {
      for (Address at = page_of(range.begin); at < range.end; at += page_bytes) {
        host_touches(*buffer, at, access != reading);
      }
    }
  }
  // After a race is reported, the rest of the page has nothing new to say.
  check_host_access(range, access, verb(access), safe);
  remember(range.begin, access, safe, nullptr);
}

}  // namespace

void check_access_in_full(Range range, Access access, const void* instruction) {
  if (mode == Mode::runtime || range.size() == 0) return;
  {
    const Inside inside;
    if (inside.outer() == Mode::host) return check_on_host(range, access);
    if (check_device_access(range, access, instruction, inside.outer() == Mode::kernel)) return;
  }
  abort_kernel(cudaErrorIllegalAddress);
}

void begin_recording() { ++epoch; }

Footprint end_recording() {
  ++epoch;
  Footprint footprint;
  for (const Access access : {reading, writing, atomic_update}) {
    footprint.ranges[access] = to_ranges(recording().pages[access]);
  }
  recording() = {};
  return footprint;
}

}  // namespace cudacpu
