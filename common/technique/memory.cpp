#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "base/text.h"
#include "technique/technique.h"
#include "trace/replay.h"

namespace course {
namespace {

Technique forbid(const std::string& id, const std::function<bool(const Operation&)>& is_banned,
                 const std::string& expected, const std::string& next_step) {
  return {id, [=](const Trace& trace) -> Verdict {
            const auto found = std::find_if(trace.begin(), trace.end(), is_banned);
            if (found == trace.end()) return {};
            return Flaw{expected, text(found->call, " of ", found->bytes, " bytes"), next_step,
                        found->site};
          }};
}

// Two pieces of work are in order only on one stream, or with a wait between them.
Verdict judge_order_of_prefetch(const Trace& trace, bool to_device, const std::string& expected,
                                const std::function<bool(const Operation&)>& is_the_prefetch) {
  StreamOrder order;
  std::vector<std::pair<StreamOrder::Ticket, const Operation*>> earlier;
  for (const Operation& call : trace) {
    const StreamOrder::Ticket ticket = replay(call, order);
    if (call.op != Op::kernel && !is_the_prefetch(call)) continue;
    if ((call.op == Op::kernel) != to_device) {
      earlier.emplace_back(ticket, &call);
      continue;
    }
    for (const auto& [its_ticket, other] : earlier) {
      if (order.precedes(its_ticket, call.stream)) continue;
      return Flaw{expected, "it is on another stream than the kernel, so either may run first",
                  "queue both on one stream", (to_device ? *other : call).site};
    }
  }
  return {};
}

Verdict judge_prefetch(const Trace& trace, bool to_device, const std::string& name, Handle array,
                       std::size_t bytes) {
  const std::string expected = text("all ", bytes, " bytes of ", name, " prefetched to the ",
                                    to_device ? "GPU before" : "CPU after", " the launch");
  const auto moves_the_array = [&](const Operation& call) {
    return call.op == Op::prefetch && call.succeeded && call.address - array < bytes;
  };
  const auto goes_the_right_way = [&](const Operation& call) {
    return moves_the_array(call) && (call.memory == Memory::device) == to_device;
  };
  Flaw flaw{expected, "no such prefetch", "call cudaMemPrefetchAsync on the kernel's stream"};
  bool launched = false;
  std::vector<bool> is_there(bytes);
  for (const Operation& call : trace) {
    launched = launched || call.op == Op::kernel;
    if (!moves_the_array(call)) continue;
    const bool is_right = goes_the_right_way(call);
    if (launched == to_device) {
      if (!is_right) continue;
      flaw = {expected, text("it is queued ", launched ? "after" : "before", " the launch"),
              "a stream runs its work in order: move this call", call.site};
      continue;
    }
    const std::size_t first = call.address - array;
    std::fill_n(is_there.begin() + static_cast<std::ptrdiff_t>(first),
                std::min(call.bytes, bytes - first), is_right);
    flaw =
        is_right
            ? Flaw{expected,
                   text("only ", std::count(is_there.begin(), is_there.end(), true), " bytes are"),
                   "the count is in bytes: n * sizeof(float)", call.site}
            : Flaw{expected, text("it is sent to the ", to_device ? "CPU" : "GPU"),
                   "change this call's destination", call.site};
  }
  if (!launched) return Flaw{expected, "no kernel ran", "do the work in a kernel, on every call"};
  if (std::count(is_there.begin(), is_there.end(), false) != 0) return flaw;
  return judge_order_of_prefetch(trace, to_device, expected, goes_the_right_way);
}

}  // namespace

Trace calls_of(const Trace& trace, Op op) {
  Trace calls;
  std::copy_if(trace.begin(), trace.end(), std::back_inserter(calls),
               [&](const Operation& call) { return call.op == op && call.succeeded; });
  return calls;
}

Technique allocates(Memory memory, std::size_t buffers, std::size_t bytes_each) {
  return {text("allocates_", name_of(memory)), [=](const Trace& trace) -> Verdict {
            const std::string expected =
                text(buffers, " x ", bytes_each, " bytes of ", name_of(memory), " memory");
            const std::string next_step =
                text("allocate n * sizeof(float) bytes",
                     bytes_each >> 31 != 0 ? ", kept in a size_t," : "", " with ",
                     memory == Memory::managed ? "cudaMallocManaged"
                                               : "cudaMallocHost or cudaHostAlloc");
            const Trace calls = calls_of(trace, Op::allocate);
            if (calls.empty()) return Flaw{expected, "CUDA allocated nothing", next_step};
            std::size_t total = 0;
            for (const Operation& call : calls) {
              const Memory kind = call.memory == Memory::registered ? Memory::pinned : call.memory;
              if (kind != memory || call.bytes < bytes_each) {
                return Flaw{expected, text(call.bytes, " bytes of ", name_of(kind), " memory"),
                            next_step, call.site};
              }
              total += call.bytes;
            }
            if (total >= buffers * bytes_each) return {};
            return Flaw{expected, text("only ", total, " bytes in all"), next_step, calls[0].site};
          }};
}

Technique allocates_not_twice(std::size_t total_bytes) {
  return {"size", [=](const Trace& trace) -> Verdict {
            const Trace calls = calls_of(trace, Op::allocate);
            std::size_t total = 0;
            for (const Operation& call : calls) total += call.bytes;
            if (calls.empty() || total != 2 * total_bytes) return {};
            return Flaw{text(total_bytes, " bytes in all"), "it allocates twice that",
                        "multiply by sizeof(float), not by the size of a pointer or a double",
                        calls[0].site};
          }};
}

Technique hands_out(const std::string& name, const void* pointer, std::size_t bytes) {
  return {"sets_pointers", [=](const Trace& trace) -> Verdict {
            const Trace calls = calls_of(trace, Op::allocate);
            for (const Operation& call : calls) {
              // An allocation that is too small is another check's to name.
              const Handle offset = reinterpret_cast<Handle>(pointer) - call.address;
              if (offset == 0 || (offset < call.bytes && bytes <= call.bytes - offset)) return {};
            }
            if (calls.empty()) return {};
            return Flaw{name + " to point to the memory that was allocated",
                        "memory is allocated, but this pointer is never set to it",
                        "pass the address of the very pointer that you return; a loop's variable "
                        "or a parameter is only a copy",
                        calls[0].site};
          }};
}

Technique each_buffer_meets_its_free() {
  return {"matching_free", [](const Trace& trace) -> Verdict {
            std::map<Handle, Operation> live;
            for (const Operation& call : trace) {
              if (call.op == Op::allocate && call.succeeded) live[call.address] = call;
              if (call.op == Op::release && call.succeeded) live.erase(call.address);
            }
            live.erase(0);
            if (live.empty()) return {};
            const Operation& call = live.begin()->second;
            const char* right = call.memory == Memory::pinned       ? "cudaFreeHost"
                                : call.memory == Memory::registered ? "cudaHostUnregister"
                                                                    : "cudaFree";
            return Flaw{text(right, " for each ", name_of(call.memory), " buffer"),
                        "the buffer from this line never reaches it",
                        text("call ", right, " on it, once"), call.site};
          }};
}

Technique copies_use_pinned_memory() {
  return forbid(
      "pinned_copies",
      [](const Operation& call) {
        return call.op == Op::copy && call.bytes > 0 &&
               (call.memory == Memory::pageable || call.source_memory == Memory::pageable);
      },
      "no copy that touches pageable memory", "pin the host side before the copy is queued");
}

Technique makes_no_copy() {
  return forbid(
      "no_copy", [](const Operation& call) { return call.op == Op::copy; }, "no copy call",
      "remove it: the host and the GPU can both use these pointers");
}

Technique pins_nothing() {
  return forbid(
      "pins_nothing",
      [](const Operation& call) {
        return call.op == Op::allocate &&
               (call.memory == Memory::pinned || call.memory == Memory::registered);
      },
      "no more pinned memory than the task is given",
      "send the data through what is pinned already");
}

Technique prefetches_only_to(int device) {
  return forbid(
      "right_device",
      [=](const Operation& call) {
        return call.op == Op::prefetch && call.memory == Memory::device && call.device != device;
      },
      text("prefetches to device ", device, ", and no other"), "use the device that was passed in");
}

Technique stays_within(const void* workspace, std::size_t bytes) {
  return forbid(
      "within_budget",
      [=](const Operation& call) {
        if (call.op == Op::allocate)
          return call.memory == Memory::device || call.memory == Memory::managed;
        if (!call.is_upload() && !call.is_download()) return false;
        const Handle offset =
            (call.is_upload() ? call.address : call.source) - reinterpret_cast<Handle>(workspace);
        return offset > bytes || call.bytes > bytes - offset;
      },
      text("no device memory beyond the ", bytes, " bytes that the task is given"),
      bytes == 0 ? "allocate nothing: the kernel can use the arrays where they are"
                 : "work in pieces that fit what you have");
}

Technique never_prefetches() {
  return forbid(
      "on_demand", [](const Operation& call) { return call.op == Op::prefetch; }, "no prefetch",
      "let the pages move on demand here; prefetching is the next task");
}

Technique copies_each_byte_once(std::size_t uploaded, std::size_t downloaded) {
  return {"each_element_once", [=](const Trace& trace) -> Verdict {
            std::size_t up = 0;
            std::size_t down = 0;
            const Trace copies = calls_of(trace, Op::copy);
            for (const Operation& call : copies) {
              up += call.is_upload() ? call.bytes : 0;
              down += call.is_download() ? call.bytes : 0;
            }
            if (up == uploaded && down == downloaded) return {};
            return Flaw{text(uploaded, " bytes up and ", downloaded, " down"),
                        text(up, " bytes up and ", down, " down"),
                        "copy every element exactly once, with sizes in bytes",
                        copies.empty() ? CallSite{} : copies[0].site};
          }};
}

Technique moves_on_with_each_copy() {
  return {"each_element_once", [](const Trace& trace) -> Verdict {
            std::map<Handle, CallSite> on_host;
            for (const Operation& call : calls_of(trace, Op::copy)) {
              if (!call.is_upload() && !call.is_download()) continue;
              const Handle start = call.is_upload() ? call.source : call.address;
              if (call.bytes == 0) continue;
              const auto [earlier, is_new] = on_host.emplace(start, call.site);
              if (is_new) continue;
              return Flaw{"each part of the host's arrays copied once",
                          "this copy uses the same bytes as an earlier one",
                          earlier->second.line() == call.site.line()
                              ? "move each pointer to the chunk's own part, as in pointer + first"
                              : "the copy at " + file_name(earlier->second.line()) +
                                    " names the same array: one of the two should name another",
                          call.site};
            }
            return {};
          }};
}

Technique prefetches_before_launch(const std::string& name, const void* array, std::size_t bytes) {
  return {"prefetch_" + name, [=](const Trace& trace) {
            return judge_prefetch(trace, true, name, reinterpret_cast<Handle>(array), bytes);
          }};
}

Technique prefetches_back_after_launch(const std::string& name, const void* array,
                                       std::size_t bytes) {
  return {"prefetch_" + name + "_back", [=](const Trace& trace) {
            return judge_prefetch(trace, false, name, reinterpret_cast<Handle>(array), bytes);
          }};
}

}  // namespace course
