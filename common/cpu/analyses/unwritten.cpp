#include "cpu/analyses/unwritten.h"

#include "cpu/core/arrays.h"
#include "cpu/core/fresh_host_memory.h"
#include "cpu/core/source.h"
#include "cpu/include/cudacpu/control.h"
#include "cpu/include/cudacpu/marks.h"

namespace cudacpu {

void UnwrittenCheck::on_block_start(const Thread& first, std::size_t shared_bytes) {
  if (first.seat == blocks_.size()) blocks_.emplace_back();
  SharedMemory& shared = blocks_[first.seat];
  shared.written.reset(shared_bytes);
  if (!shared.garbage.empty()) shared.garbage.clear();
  if (!findings_.empty()) loads_left_ = 0;
}

inline UnwrittenCheck::Target UnwrittenCheck::target_of(const WarpAccess& access, const Run& run) {
  if (run.space == Space::shared) {
    SharedMemory& shared = blocks_[access.first_of_warp.seat];
    return {&shared.written, access.to_shared_offset(run), &shared};
  }
  if (run.buffer == nullptr || run.buffer->contents == nullptr) return {};
  return {&run.buffer->contents->written, -run.buffer->bytes.begin, nullptr};
}

void UnwrittenCheck::on_access(const WarpAccess& access) {
  if (access.kind == reading && !follows_garbage()) return;
  if (access.kind != reading && access.cargo->lanes != 0) return watch_closely(access);
  for (const Run& run : access) {
    const Target target = target_of(access, run);
    if (target.written == nullptr || target.written->is_full()) continue;
    const Range bytes{run.begin + target.shift, run.end + target.shift};
    if (access.kind == writing) {
      target.written->add(bytes);
      note_writer(access, run);
    } else if (!target.written->holds(bytes)) {
      if (run.buffer != nullptr) notice_host_writes(*run.buffer, bytes);
      if (!target.written->holds(bytes)) return watch_closely(access);
    }
  }
}

// Lane by lane, for an access that has to do with garbage.
[[gnu::noinline]] void UnwrittenCheck::watch_closely(const WarpAccess& access) {
  Cargo& cargo = *access.cargo;
  Cargo stored = cargo;
  if (access.kind == atomic_update) cargo.lanes = 0;
  if (access.kind == reading && !findings_.empty() && follows_garbage()) --loads_left_;
  for (const Run& run : access) {
    const Target target = target_of(access, run);
    if (run.buffer != nullptr && access.kind != writing)
      notice_host_writes(*run.buffer, {run.begin + target.shift, run.end + target.shift});
    for (int lane = run.first_lane; lane < run.end_lane; ++lane) {
      if (access.kind != writing) load_garbage(access, target, lane, cargo);
      if (access.kind == reading) continue;
      if (access.kind == atomic_update && !access.operation->overwrites) {
        if (has_lane(cargo.lanes, lane)) stored.add(lane, cargo.bytes[lane], cargo.sources[lane]);
        stored.sources[lane].computed = true;
      }
      // A lab may warm up or time a kernel on garbage. Its driver reads the results that matter.
      const bool can_wait =
          target.shared != nullptr || (is_a_lab() && target.written != nullptr &&
                                       stored.sources[lane].kind != GarbageSource::variable);
      if (has_lane(stored.lanes, lane) && stored.sources[lane].computed && !can_wait) {
        on_garbage_use({access.first_of_warp.lane(lane), GarbageUse::result, stored.sources[lane]});
        stored.lanes &= ~(Lanes{1} << lane);
      }
      const Address begin = access.address(lane) + target.shift;
      if (target.written != nullptr) target.written->add({begin, begin + access.bytes});
      if (has_lane(stored.lanes, lane)) store_garbage(access, run, lane, stored);
    }
    if (access.kind != reading) note_writer(access, run);
  }
}

void UnwrittenCheck::load_garbage(const WarpAccess& access, const Target& target, int lane,
                                  Cargo& cargo) const {
  const Thread thread = access.first_of_warp.lane(lane);
  // A library's own kernels read past their data, and a bulk copy is too long to follow.
  if (target.written == nullptr || thread.line == nullptr || access.bytes > 16) return;
  if (!follows_garbage()) return;
  const Address offset = access.address(lane) + target.shift;
  unsigned missing = 0;
  for (std::size_t byte = 0; byte < access.bytes; ++byte)
    missing |= target.written->holds(offset + byte) ? 0 : 1U << byte;
  if (missing == 0) return;
  GarbageSource source{thread.line,
                       access.address(lane) + first_of(missing),
                       thread.block,
                       static_cast<std::uint16_t>(thread.number),
                       access.operation->element_bytes,
                       target.shared != nullptr ? GarbageSource::shared : GarbageSource::global};
  if (target.shared != nullptr) {
    const auto stored = target.shared->garbage.find(offset + first_of(missing));
    if (stored != target.shared->garbage.end()) source = stored->second;
  }
  cargo.add(lane, missing, source);
}

void UnwrittenCheck::store_garbage(const WarpAccess& access, const Run& run, int lane,
                                   const Cargo& cargo) {
  const Target target = target_of(access, run);
  const GarbageSource& source = cargo.sources[lane];
  if (target.written == nullptr) return;
  Contents* contents = target.shared == nullptr ? run.buffer->contents.get() : nullptr;
  if (contents != nullptr && !contents->copied) {
    const Buffer* origin = buffer_of(source);
    UnplacedFinding cause = explain_read(source, origin);
    if (origin != nullptr)
      cause.fix = explain_gaps(*origin, source.address - origin->bytes.begin).fix;
    contents->copied = {cause.what + ", at " + relative(*source.line), cause.fix};
    contents->copied->bytes.reset(run.buffer->bytes.size());
    cause.what += ", and the value goes into a result";
    log_.suspect({launch_.site, source.line}, cause);
  }
  for_each_lane(cargo.bytes[lane], [&](int byte) {
    const Address offset = access.address(lane) + target.shift + byte;
    target.written->remove({offset, offset + 1});
    if (contents != nullptr) {
      contents->copied->bytes.add({offset, offset + 1});
    } else {
      target.shared->garbage[offset] = source;
    }
  });
}

inline void UnwrittenCheck::note_writer(const WarpAccess& access, const Run& run) {
  if (run.buffer == nullptr || run.buffer->contents == nullptr) return;
  for (const auto& [contents, element_bytes] : written_buffers_) {
    if (contents == run.buffer->contents.get()) return;
  }
  written_buffers_.emplace_back(
      run.buffer->contents.get(),
      element_bytes_of(launch_, *run.buffer, access.operation->element_bytes));
}

const Buffer* UnwrittenCheck::buffer_of(const GarbageSource& source) const {
  return source.kind == GarbageSource::global ? buffers_.at(source.address) : nullptr;
}

// Who read the garbage. For a buffer, the fix is what explain_gaps() says.
UnplacedFinding UnwrittenCheck::explain_read(const GarbageSource& source,
                                             const Buffer* buffer) const {
  const std::string reader =
      Thread{&launch_, source.block, source.thread, 0, source.line}.description();
  if (source.kind == GarbageSource::variable) {
    std::string name = "a variable";
    bool is_fragment = false;
    for (const std::string& each : names_at(*source.line)) {
      if (hash_of_name(each.c_str()) == source.address) name = each;
      is_fragment |= each == "fragment" || each.rfind("Fragment", 0) == 0;
    }
    return {Kind::unwritten, reader + " uses " + name + ", which is declared here with no value",
            is_fragment ? "a fragment starts as garbage, so call fill_fragment on it with 0 first"
                        : "a variable starts as garbage, so give it a first value where you "
                          "declare it: = 0 for a sum, and = {} for an array of sums"};
  }
  if (source.kind == GarbageSource::absent_lane) {
    const auto threads = static_cast<std::size_t>(launch_.block.volume());
    const bool exists =
        source.thread / warp_size * std::size_t{warp_size} + source.address < threads;
    return {
        Kind::wrong_mask,
        reader + " shuffles a value from lane " + std::to_string(source.address) +
            (exists ? ", which takes no part in the call"
                    : ", which a block of " + std::to_string(threads) + " threads does not have"),
        std::string(exists ? "let all 32 lanes make the call" : "launch a multiple of 32 threads") +
            ", with a neutral value where a lane has none (0 for a sum, -INFINITY for a maximum), "
            "or ignore what comes from such a lane"};
  }
  const std::string reads =
      reader + " reads " + element_text(launch_, buffer, source.address, source.element_bytes);
  if (buffer != nullptr) return {Kind::unwritten, reads + ", which nothing has written", ""};
  return {Kind::unwritten, reads + ", which no thread of its block has written",
          "shared memory starts as garbage in every block, so set each element that is read, and "
          "then __syncthreads(): clear counters, load any halo, and have a thread with no data "
          "write a neutral value such as 0 in place of returning early"};
}

void UnwrittenCheck::on_garbage_use(const GarbageUse& use) {
  constexpr const char* uses[] = {"goes into a result", "decides a branch", "goes into an address",
                                  "is printed"};
  const GarbageSource& source = use.source;
  const Buffer* buffer = buffer_of(source);
  const Address array = buffer != nullptr ? buffer->bytes.begin
                        : source.kind == GarbageSource::shared
                            ? shared_array_of(launch_, source.address)
                            : 0;
  if (use.type == GarbageUse::address && source.kind != GarbageSource::variable)
    in_address_ = array;
  if (findings_.count(array) != 0) return;
  if (source.kind == GarbageSource::variable && std::exchange(has_named_a_variable_, true)) return;
  UnplacedFinding explanation = explain_read(source, buffer);
  explanation.what += std::string(", and the value ") + uses[use.type];
  if (use.thread.line != nullptr && use.thread.line != source.line)
    explanation.what += " at " + relative(*use.thread.line);
  if (buffer != nullptr) {
    const std::string what = explanation.what;
    explanation = explain_gaps(*buffer, source.address - buffer->bytes.begin);
    explanation.what.insert(0, what);
  }
  // No other mistake can be its cause.
  if (source.kind == GarbageSource::variable)
    return log_.report({launch_.site, source.line}, explanation);
  findings_.emplace(array, std::pair(Place(launch_.site, source.line), explanation));
}

// The cause comes before the finding that it leads to.
void UnwrittenCheck::on_stray_access(const StrayAccess& /*access*/) {
  if (!in_address_ || log_.may_explain_garbage()) return;
  const auto& [place, explanation] = findings_.at(*in_address_);
  in_address_.reset();
  log_.report(place, explanation);
}

void UnwrittenCheck::on_kernel_end() {
  for (const auto& [contents, element_bytes] : written_buffers_)
    contents->last_writer = {"kernel " + launch_.name, launch_.site, element_bytes, true};
  for (const auto& [array, finding] : findings_) {
    if (!log_.may_explain_garbage()) log_.report(finding.first, finding.second);
  }
}

}  // namespace cudacpu
