#include "cpu/analyses/races.h"

#include "cpu/core/arrays.h"

namespace cudacpu {
namespace {

// Keeps the newest few of the unordered visits to each byte, or a byte that every thread reads
// would have a record for each. Forgetting one can hide a race, and never invents one.
class Crowd {
 public:
  explicit Crowd(int room) : room_(room) {}

  // Returns the bytes for which there was room.
  std::uint64_t admit(std::uint64_t bytes) {
    bytes &= ~seen_[room_ - 1];
    for (int times = room_ - 1; times > 0; --times) seen_[times] |= seen_[times - 1] & bytes;
    seen_[0] |= bytes;
    return bytes;
  }

 private:
  int room_;
  std::array<std::uint64_t, 4> seen_ = {};  // more than 0, 1, 2 and 3 times
};

bool can_race(const Visit& a, const Visit& b) {
  if (a.kind == reading && b.kind == reading) return false;
  if (a.strength == Ordering::plain || b.strength == Ordering::plain) return true;
  if (a.strength == Ordering::is_volatile && b.strength == Ordering::is_volatile) return true;
  if (a.block != b.block && (a.within_block | b.within_block) != 0) return true;
  if (a.strength == b.strength) return false;
  // A volatile store may set a flag for an atomic that listens. Against any other it loses an
  // update.
  const auto& [by_volatile, by_atomic] =
      a.strength == Ordering::is_volatile ? std::tie(a, b) : std::tie(b, a);
  return by_volatile.kind == writing && by_atomic.listens == 0;
}

// The byte that this lane's store replaces: an earlier lane's, or else the one in memory.
std::byte replaced_byte(const WarpAccess& access, const Run& run, int lane, std::size_t byte) {
  for (const Run* other = access.runs; other <= &run; ++other) {
    for (int before = other->first_lane; before < std::min(lane, other->end_lane); ++before) {
      if (access.address(before) == access.address(lane)) return access.stored_byte(before, byte);
    }
  }
  return *pointer_to(access.address(lane) + byte + run.to_host);
}

// Threads that all store one value agree on the outcome.
bool stores_the_same(const WarpAccess& access, const Run& run, int lane, Address address) {
  const std::size_t byte = address - access.address(lane);
  return access.operation->element_bytes != 0 &&
         access.stored_byte(lane, byte) == replaced_byte(access, run, lane, byte);
}

bool may_come_from_cache(const WarpAccess& access) {
  return access.kind == reading && access.operation->ordering.strength == Ordering::plain &&
         !access.operation->skips_cache;
}

}  // namespace

void RaceCheck::BlockHistory::forget_shared_memory() {
  for (Granule* granule : used) *granule = {};
  used.clear();
  visits.clear();
}

void RaceCheck::on_block_start(const Thread& first, std::size_t shared_bytes) {
  if (first.seat == blocks_.size())
    blocks_.push_back(std::make_unique<BlockHistory>(hand_overs_.flags));
  BlockHistory& block = *blocks_[first.seat];
  block.number = static_cast<std::uint32_t>(first.block);
  block.has_fenced = block.has_signalled = false;
  block.order.start(first.block);
  block.forget_shared_memory();
  block.granules.resize(shared_bytes / 64 + 1);
  block.last_barrier = nullptr;
  block.has_listened = false;
  block.unless_fenced.clear();
}

void RaceCheck::on_arrival(const Arrival& arrival) {
  BlockHistory& block = *blocks_[arrival.thread.seat];
  block.next_barrier = arrival.thread.line;
  if (arrival.counts_threads) block.order.arrive(arrival.thread.warp(), arrival.barrier);
}

void RaceCheck::on_opening(unsigned seat, unsigned barrier, std::uint32_t waiting,
                           bool whole_block) {
  BlockHistory& block = *blocks_[seat];
  block.order.open(barrier, waiting, whole_block);
  block.last_barrier = block.next_barrier;
  if (!whole_block) return;
  block.forget_shared_memory();
  if (signals_ && global_.is_worth_emptying()) forget_what_all_know(block);
}

void RaceCheck::on_meeting(const Meeting& meeting) {
  blocks_[meeting.first_of_warp.seat]->order.meet(meeting);
}

void RaceCheck::on_signal(const Signal& signal) {
  BlockHistory& block = *blocks_[signal.thread.seat];
  block.has_signalled = true;
  const bool unlocks = block.order.signal(signal);
  if (signal.kind != reading && (block.has_fenced || signal.ordering.releases))
    hand_overs_.note_release(block.number, block.order.now());
  if (!unlocks) return;
  const auto unfenced = block.unless_fenced.extract(signal.thread.number);
  if (unfenced && !signal.ordering.releases) note(unfenced.mapped());
}

void RaceCheck::on_fence(const Thread& first_of_warp, Lanes lanes, bool within_block) {
  BlockHistory& block = *blocks_[first_of_warp.seat];
  block.order.fence(first_of_warp.warp(), lanes, within_block);
  block.has_fenced |= !within_block;
  for_each_lane(block.unless_fenced.empty() ? 0 : lanes, [&](int lane) {
    const auto found = block.unless_fenced.find(first_of_warp.number + lane);
    if (found != block.unless_fenced.end() && !(within_block && found->second.crosses_blocks()))
      block.unless_fenced.erase(found);
  });
}

void RaceCheck::on_access(const WarpAccess& access) {
  if (global_.is_large()) global_.look_ahead(access);
  const Thread& first = access.first_of_warp;
  for (const Run& run : access) {
    if (run.buffer != nullptr && access.kind == reading && launch_.is_input(run.buffer)) {
      global_.of(*run.buffer).read_as_input.add(run.bytes(), wanted_bytes(access));
    } else if (run.buffer != nullptr) {
      visit_run(access, run, global_.of(*run.buffer), -GlobalHistory::start_of(*run.buffer),
                static_cast<std::uint32_t>(first.block));
    } else if (run.space == Space::shared && first.line != nullptr) {
      visit_run(access, run, blocks_[first.seat]->granules, access.to_shared_offset(run),
                first.warp());
    }
  }
  if (access.kind == writing && !races_.empty()) look_for_second_writers(access);
  if (global_.is_due_for_compacting()) compact_history();
}

// No later race can replace the one that is known, and to look for them is slow.
inline bool RaceCheck::has_its_last_word(const Buffer& buffer) const {
  return std::any_of(races_.begin(), races_.end(), [&](const auto& known) {
    const Race& race = known.second;
    return race.buffer == &buffer && (race.crosses_blocks() || race.has_second_writer);
  });
}

// `shift` leads from an address to its offset in the granules.
template <class Granules>
void RaceCheck::visit_run(const WarpAccess& access, const Run& run, Granules& granules,
                          Address shift, std::uint32_t visitor) {
  const Access kind = access.kind;
  const Access rival = kind == reading ? atomic_update : reading;
  // Not a library's own kernel, nor the heap, where free and malloc pass bytes between threads.
  const bool is_checked =
      access.first_of_warp.line != nullptr &&
      (run.buffer == nullptr || (!run.buffer->is_heap && !has_its_last_word(*run.buffer)));
  std::uint64_t unsettled = 0;
  for_each_64({run.begin + shift, run.end + shift}, [&](Address number, std::uint64_t bits) {
    Granule& granule = granules[number];
    if (granule.visitor != visitor) {
      granule.visitor = visitor;
      granule.settled = granule.touched[reading] | granule.touched[atomic_update];
    }
    unsettled |= bits & (~granule.settled | granule.touched[writing] | granule.touched[rival]);
    if (!is_checked) granule.touched[kind] |= bits;
  });
  const Ordering& ordering = access.operation->ordering;
  if (is_checked &&
      (unsettled != 0 || kind == writing || signals_ || ordering.listens || ordering.within_block))
    record(access, run, granules, shift);
}

// Splits the run into visits: lanes that each take the next element, or that all take the same.
template <class Granules>
void RaceCheck::record(const WarpAccess& access, const Run& run, Granules& granules,
                       Address shift) {
  const Thread& first = access.first_of_warp;
  const Ordering ordering = access.operation->ordering;
  BlockHistory& block = *blocks_[first.seat];
  block.has_listened |= ordering.listens;
  constexpr bool is_shared = !std::is_same_v<Granules, GlobalHistory::OfBuffer>;
  if (!is_shared) block.order.note_global_access(first.warp());
  if (!is_shared && !GlobalHistory::is_small(run.buffer->bytes)) {
    block.last_global_access = block.order.now();
    ++global_accesses_;
  }
  const bool is_dense = run.bytes().size() == (run.end_lane - run.first_lane) * access.bytes &&
                        access.operation->element_bytes != 0;
  const std::uint64_t wanted = wanted_bytes(access);
  const int log_bytes = is_dense ? __builtin_ctzll(access.bytes) : 0;
  // Only BackgroundReadCheck knows when such a read ends.
  const bool is_kept =
      !is_shared || access.kind != reading || access.operation->reader == Reader::thread;
  Newcomer mine{access, run, block, is_kept, 0, {}};
  mine.visit.line = first.line;
  mine.visit.block = static_cast<std::uint32_t>(first.block);
  mine.visit.time = block.order.now();
  mine.visit.warp = first.warp();
  mine.visit.log_bytes = log_bytes;
  mine.visit.kind = access.kind;
  mine.visit.strength = ordering.strength;
  mine.visit.within_block = ordering.within_block;
  mine.visit.listens = ordering.listens;
  for (int lane = run.first_lane, end = 0; lane < run.end_lane; lane = end) {
    const Address begin = access.address(lane);
    end = is_dense || run.bytes().size() == access.bytes ? run.end_lane : lane + 1;
    while (end < run.end_lane && access.address(end) == begin) ++end;
    mine.visit.sharers = is_dense ? 0 : end - lane;
    mine.visit.under_lock = signals_ && block.order.holds_lock(first.number + lane);
    const Range bytes{begin + shift, (is_dense ? run.end : begin + access.bytes) + shift};
    for_each_64(bytes, [&](Address number, std::uint64_t bits) {
      mine.start = number * 64 - shift;
      mine.visit.bytes = bits & wanted;
      const auto lanes_before =
          is_dense ? static_cast<std::int64_t>(mine.start - begin) >> log_bytes : 0;
      mine.visit.origin = static_cast<std::int8_t>(lane + lanes_before);
      Granule& granule = granules[number];
      VisitPool& visits = is_shared ? block.visits : global_.visits;
      if (is_shared && granule.newest == 0) block.used.push_back(&granule);
      const bool is_first = (granule.all_touched() & bits) == 0;
      if (!is_first) {
        if constexpr (!is_shared) granules.complete_list(number);
        compare(mine, granule, visits);
      }
      if (mine.visit.sharers > 1 && access.kind == writing) check_sharers(mine);
      if (!mine.is_kept) return;
      // An atomic of block scope can race with another atomic.
      granule.touched[ordering.within_block && access.kind != reading ? writing : access.kind] |=
          mine.visit.bytes;
      if constexpr (is_shared) {
        visits.insert(granule.newest, mine.visit);
      } else {
        granules.add(number, mine.visit, is_first);
      }
    });
  }
}

void RaceCheck::check_sharers(const Newcomer& mine) {
  const WarpAccess& access = mine.access;
  const int first = first_of(mine.visit.lanes_at(0));
  if (!can_race(mine.visit, mine.visit)) return;
  for (int lane = first + 1; lane < first + mine.visit.sharers; ++lane) {
    for (std::size_t byte = 0; byte < access.bytes; ++byte) {
      if (access.stored_byte(lane, byte) == access.stored_byte(first, byte)) continue;
      return note(race_between(mine, lane, mine.visit, first, __builtin_ctzll(mine.visit.bytes)));
    }
  }
}

// Also takes out of the history what the newcomer makes needless.
void RaceCheck::compare(const Newcomer& mine, Granule& granule, VisitPool& visits) {
  const Visit& visit = mine.visit;
  const BlockOrder& order = mine.block.order;
  Crowd of_own_warp(3);
  Crowd of_others(signals_ ? 4 : 1);
  std::uint64_t heard = 0;  // an atomic that listened has seen all the earlier ones here
  for (std::uint32_t* link = &granule.newest; *link != 0;) {
    Visit& theirs = visits[*link];
    const std::uint64_t overlap = theirs.bytes & visit.bytes;
    if (overlap != 0) {
      if (theirs.is_pack != 0) {
        global_.unpack(*link);
        continue;
      }
      const bool same_warp = theirs.warp == visit.warp && theirs.block == visit.block;
      const bool same_threads = same_warp && theirs.has_same_lanes(visit);
      const bool is_before = (same_threads && visit.sharers <= 1) ||
                             order.all_know(visit.warp, theirs.block, theirs.warp, theirs.time);
      if (theirs.listens != 0 && (is_before || same_warp)) heard |= overlap;
      if (!is_before && can_race(theirs, visit)) {
        const bool is_signal = theirs.strength != Ordering::plain && theirs.kind != reading;
        examine(mine, theirs, is_signal ? overlap & ~heard : overlap);
      }
      if (theirs.has_same_role(visit) && mine.is_kept) {
        theirs.bytes &= ~overlap;
        if (!is_before && !same_threads)
          theirs.bytes |= (same_warp ? of_own_warp : of_others).admit(overlap);
      }
    }
    if (theirs.bytes == 0) {
      visits.remove(*link);
    } else {
      link = &theirs.next;
    }
  }
}

// Thread by thread, for the few pairs of visits that no quick test has cleared.
[[gnu::noinline]] void RaceCheck::examine(const Newcomer& mine, const Visit& theirs,
                                          std::uint64_t bytes) {
  const Visit& visit = mine.visit;
  BlockOrder& order = mine.block.order;
  const bool same_warp = theirs.warp == visit.warp && theirs.block == visit.block;
  if (same_warp && theirs.kind == reading && order.has_met_since(visit.warp, theirs.time)) return;
  const bool both_store = theirs.kind == writing && visit.kind == writing;
  std::pair<Lanes, Lanes> cleared;
  for (; bytes != 0; bytes &= bytes - 1) {
    const int byte = __builtin_ctzll(bytes);
    const std::pair lanes(visit.lanes_at(byte), theirs.lanes_at(byte));
    if (lanes == cleared) continue;
    if (both_store &&
        stores_the_same(mine.access, mine.run, first_of(lanes.first), mine.start + byte))
      continue;
    cleared = lanes;
    for (Lanes my_lanes = lanes.first; my_lanes != 0; my_lanes &= my_lanes - 1) {
      const int lane = first_of(my_lanes);
      const unsigned thread = visit.warp * warp_size + lane;
      for (Lanes their_lanes = lanes.second; their_lanes != 0; their_lanes &= their_lanes - 1) {
        const int their_lane = first_of(their_lanes);
        const Order found =
            order.order({theirs.block, static_cast<unsigned>(theirs.warp * warp_size + their_lane),
                         theirs.time},
                        thread);
        if (found == Order::certain) continue;
        Race race = race_between(mine, lane, theirs, their_lane, byte);
        if (found == Order::but_for_the_cache) {
          if (!race.crosses_blocks() || !may_come_from_cache(mine.access)) continue;
          race.lacks_readers_fence = true;
          return note(race);
        }
        if (found == Order::none || theirs.under_lock == 0) return note(race);
        mine.block.unless_fenced.insert_or_assign(thread, race);
        if (visit.kind != writing) order.learn_from_lock(thread);
      }
    }
  }
}

Race RaceCheck::race_between(const Newcomer& mine, int lane, const Visit& theirs, int their_lane,
                             int byte) const {
  const Thread& first = mine.access.first_of_warp;
  const Thread other{first.launch, theirs.block,
                     static_cast<unsigned>(theirs.warp * warp_size + their_lane), 0, theirs.line};
  Race race{{other, static_cast<Access>(theirs.kind), theirs.strength == Ordering::atomic},
            {first.lane(lane), mine.access.kind, mine.visit.strength == Ordering::atomic},
            mine.run.buffer,
            mine.start + byte,
            mine.access.operation->element_bytes,
            mine.block.last_barrier};
  race.knows_earlier_thread = theirs.is_summary == 0;
  race.earlier_time = theirs.time;
  race.after_listening = mine.block.has_listened;
  return race;
}

void RaceCheck::note(const Race& race) {
  const Address array = race.buffer != nullptr
                            ? race.buffer->bytes.begin
                            : shared_array_of(*race.later.thread.launch, race.address);
  for (auto& [known_array, known] : races_) {
    if (known_array != array) continue;
    // A barrier would mend the first, and leave this one.
    if (race.crosses_blocks() && !known.crosses_blocks() && !known.has_second_writer) known = race;
    return;
  }
  races_.emplace_back(array, race);
}

void RaceCheck::look_for_second_writers(const WarpAccess& access) {
  for (auto& [array, race] : races_) {
    const Thread& writer = race.writer().thread;
    const bool same_block = access.first_of_warp.block == writer.block;
    for (const Run& run : access) {
      if (!run.bytes().holds(race.address) || (race.buffer == nullptr && !same_block)) continue;
      for (int lane = run.first_lane; lane < run.end_lane; ++lane) {
        race.has_second_writer |=
            race.address - access.address(lane) < access.bytes &&
            !(same_block && access.first_of_warp.number + lane == writer.number);
      }
    }
  }
}

void RaceCheck::on_kernel_end() {
  for (auto& [array, race] : std::exchange(races_, {})) {
    const Thread& earlier = race.earlier.thread;
    race.is_left_out_by_flags =
        hand_overs_.leave_out({earlier.block, earlier.number, race.earlier_time});
    if (log_.note_racing_lines(race.earlier.thread.line, race.later.thread.line))
      log_.report(race.later.thread.place(), explain_race(race));
  }
}

}  // namespace cudacpu
