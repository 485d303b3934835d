#include "cpu/api/screening/screen.h"

#include "cpu/engine/access.h"

namespace cudacpu {
namespace {

bool lanes_share_bytes(const WarpAccess& access, const Run& run) {
  return run.bytes().size() != (run.end_lane - run.first_lane) * access.bytes;
}

}  // namespace

Screen::Screen(FindingLog& log, Buffers& buffers, const GridRequest& request, Ledger& ledger,
               Worker& worker)
    : unwritten(log, buffers, request.launch),
      buffers_(buffers),
      request_(request),
      ledger_(ledger),
      worker_(worker),
      arrays_(request.kernel->shared_arrays.size()) {
  doubts_.report_causes = [] { throw Doubt{}; };
  for (std::size_t zone = 0; zone < arrays_.size(); ++zone)
    arrays_[zone].is_mixed = ledger.sharing_of(shared_array_in(zone)) == Sharing::mixed;
}

void Screen::start_phase() {
  ++phase_;
  stored_in_phase_.reset(shared_bytes_);
  worker_.shortcuts.close_shared_memory();
}

void Screen::on_block_start(const Thread& first, std::size_t shared_bytes) {
  races_.on_kernel_end();
  if (history_.is_worth_emptying()) settle_history();
  barriers_.on_block_start(first, shared_bytes);
  races_.on_block_start(first, shared_bytes);
  unwritten.on_block_start(first, shared_bytes);
  shared_bytes_ = shared_bytes;
  start_phase();
}

void Screen::on_arrival(const Arrival& arrival) {
  barriers_.on_arrival(arrival);
  races_.on_arrival(arrival);
}

void Screen::on_opening(unsigned seat, unsigned barrier, std::uint32_t waiting, bool whole_block) {
  barriers_.on_opening(seat, barrier, waiting, whole_block);
  races_.on_opening(seat, barrier, waiting, whole_block);
  if (whole_block) start_phase();
}

void Screen::on_detour(const Thread& thread, const void* barrier_instruction) {
  barriers_.on_detour(thread, barrier_instruction);
}

void Screen::on_meeting(const Meeting& meeting) {
  barriers_.on_meeting(meeting);
  races_.on_meeting(meeting);
}

void Screen::on_garbage_use(const GarbageUse& use) {
  if (use.source.kind != GarbageSource::global) throw Doubt{};
  if (!first_chunk_with_garbage) first_chunk_with_garbage = worker_.chunk.begin;
  const std::lock_guard guard(ledger_.lock);  // an explanation looks up the host's lines
  unwritten.on_garbage_use(use);
}

void Screen::on_incident(const Incident& incident) {
  if (incident.type == Incident::endless) {
    endless = incident;
  } else if (!is_harmless(incident)) {
    throw Doubt{};
  }
}

void Screen::on_kernel_end() {
  races_.on_kernel_end();
  read_only_.on_kernel_end();
  settle_history();
}

void Screen::settle_history() {
  const Footprint footprint = history_.take_footprint();
  const auto for_each_range = [&](auto visit) {
    for (const Access kind : {reading, writing, atomic_update}) {
      for (const Range range : footprint.ranges[kind].all()) {
        const Buffer& buffer = *buffers_.at(range.begin);
        if (!buffer.bytes.holds(range)) throw Doubt{};  // two that lie side by side
        visit(use_of(buffer), range, kind);
      }
    }
  };
  for_each_range(
      [](BufferUse& use, Range range, Access kind) { use.doubt_if_it_meets(range, kind); });
  for_each_range([](BufferUse& use, Range range, Access kind) { use.touched[kind].add(range); });
}

BufferUse& Screen::use_of(const Buffer& buffer) {
  if (recent_ == nullptr || &recent_->buffer != &buffer)
    recent_ = &uses.try_emplace(buffer.bytes.begin, buffer, ledger_).first->second;
  return *recent_;
}

void Screen::on_access(const WarpAccess& access) {
  const Space space = access.runs[0].space;
  for (const Run& run : access) {
    if (run.space != space) throw Doubt{};
  }
  if (space == Space::shared) touch_shared(access);
  if (space == Space::global) touch_global(access);
}

// An array need only be plain from one barrier to the next. Any other counts as mixed.
void Screen::touch_shared(const WarpAccess& access) {
  bool needs_history = false;
  for (const Run& run : access) {
    const std::size_t zone = zone_of(run.begin);
    SharedArrayUse& array = arrays_[zone];
    needs_history |= array.is_mixed;
    if (array.is_mixed) continue;
    if (array.phase == phase_ && array.kind != access.kind)
      ledger_.learn(shared_array_in(zone), Sharing::mixed);
    array = {false, phase_, access.kind};
    const Address shift = access.to_shared_offset(run);
    if (access.kind == writing) {
      const Range offsets{run.begin + shift, run.end + shift};
      if (lanes_share_bytes(access, run) || !stored_in_phase_.add_all_new(offsets))
        ledger_.learn(shared_array_in(zone), Sharing::mixed);
      continue;
    }
    const Range bytes = shared_array_bytes(request_, zone);
    const ByteSet& written = unwritten.written_in_shared_memory(access.first_of_warp.seat);
    // An atomic may leave garbage behind, so only loads can rely on the array staying whole.
    const bool is_whole =
        access.kind == reading && written.holds({bytes.begin + shift, bytes.end + shift});
    worker_.shortcuts.at(run.begin) = {
        bytes, access.kind, run.to_host, nullptr, is_whole ? nullptr : &written, shift};
  }
  if (needs_history) races_.on_access(access);
  unwritten.on_access(access);
}

void Screen::touch_global(const WarpAccess& access) {
  const Sharing sharing = use_of(*access.runs[0].buffer).sharing;
  for (const Run& run : access) {
    BufferUse& use = use_of(*run.buffer);
    if (use.sharing != sharing) throw Doubt{};
    if (!std::exchange(use.has_entered[access.kind], true)) ledger_.enter(use.buffer, access.kind);
    if (access.kind == writing && !use.first_store)
      use.first_store = {worker_.chunk.begin, access.operation->element_bytes};
    if (sharing == Sharing::exclusive) continue;
    if (access.kind == atomic_update || (sharing == Sharing::mixed && access.kind == reading))
      require_written(run, use);
    if (sharing == Sharing::plain) {
      touch_plain(access, run, use);
    } else if (access.kind != reading) {
      use.touched[writing].prepare_for(run.bytes());
    }
  }
  if (sharing == Sharing::mixed) {
    races_.on_access(access);
    read_only_.on_access(access);
  } else if (sharing == Sharing::exclusive) {
    touch_exclusive(access, use_of(*access.runs[0].buffer));
  } else if (access.kind == reading) {
    unwritten.on_access(access);
  }
  if (access.kind != reading && access.cargo->lanes != 0) store_garbage(access);
}

void Screen::touch_exclusive(const WarpAccess& access, BufferUse& use) {
  const MemoryOperation& operation = *access.operation;
  const bool is_again = use.claim.covers(access);
  bool is_exclusive =
      access.kind != atomic_update && operation.unused_elements == 0 && !operation.is_read_only;
  for (const Run& run : access) {
    is_exclusive &= run.buffer == &use.buffer && !lanes_share_bytes(access, run);
    if (!is_exclusive) break;
    const bool meets_own_kind = use.touched[access.kind].add(run.bytes());
    const Access other = access.kind == reading ? writing : reading;
    is_exclusive = is_again || !(meets_own_kind || use.touched[other].overlaps(run.bytes()));
  }
  // Whether a thread reads what it has stored, or garbage, only the history can tell.
  const bool may_be_garbage = access.kind == reading && use.written() != nullptr;
  if (!is_exclusive || (may_be_garbage && is_again))
    ledger_.learn(use.buffer.bytes.begin, Sharing::mixed);
  if (!is_again) use.claim.replace_by(access);
  if (!may_be_garbage) return;
  // The explanation would list this launch's gaps, or look at host memory that others are writing.
  if (use.buffer.contents->last_writer || use.buffer.memory != Memory::device) {
    for (const Run& run : access) require_written(run, use);
  }
  unwritten.on_access(access);
}

void Screen::touch_plain(const WarpAccess& access, const Run& run, BufferUse& use) {
  const MemoryOperation& operation = *access.operation;
  const bool is_users = access.first_of_warp.line != nullptr && !use.buffer.is_heap;
  const bool again = use.touched[access.kind].add(
      run.bytes(), is_users ? wanted_bytes(access) : ~std::uint64_t{0});
  if (operation.ordering.within_block) ledger_.learn(use.buffer.bytes.begin, Sharing::mixed);
  if (access.kind == writing && (again || lanes_share_bytes(access, run)))
    ledger_.learn(use.buffer.bytes.begin, Sharing::exclusive);
  const bool needs_written =
      access.kind == atomic_update || (access.kind == reading && unwritten.follows_garbage());
  worker_.shortcuts.at(run.begin) = {use.buffer.bytes,
                                     access.kind,
                                     0,
                                     &use.touched[access.kind],
                                     needs_written ? use.written() : nullptr,
                                     -use.buffer.bytes.begin};
}

// Which bytes are written is brought up to date only after the launch. Another block's store does
// not count here, but to read it would be a race.
void Screen::require_written(const Run& run, const BufferUse& use) {
  const ByteSet* written = use.written();
  const Address begin = use.buffer.bytes.begin;
  if (written == nullptr || written->holds({run.begin - begin, run.end - begin})) return;
  if (use.sharing != Sharing::mixed || !history_.has_written(use.buffer, run.bytes()))
    throw Doubt{};
}

// A mere copy of garbage would have to be followed into the buffer.
void Screen::store_garbage(const WarpAccess& access) {
  Cargo& cargo = *access.cargo;
  const bool combines = access.kind == atomic_update && !access.operation->overwrites;
  for_each_lane(std::exchange(cargo.lanes, 0), [&](int lane) {
    if (!combines && !cargo.sources[lane].computed) throw Doubt{};
    on_garbage_use({access.first_of_warp.lane(lane), GarbageUse::result, cargo.sources[lane]});
  });
}

}  // namespace cudacpu
