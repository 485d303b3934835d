#include "cpu/analyses/cache_model.h"

#include <cmath>

#include "base/bits.h"

namespace cudacpu {
namespace {

namespace model = course::model;

constexpr Address bytes_a_line = 128;

// A bit for each sector in which `test` holds for the eight words' bits.
template <class Test>
unsigned sectors_where(std::uint32_t words, Test test) {
  unsigned sectors = 0;
  for (int sector = 0; sector < 4; ++sector)
    sectors |= test(words >> 8 * sector & 0xff) ? 1 << sector : 0;
  return sectors;
}

unsigned sectors_of(std::uint32_t words) {
  return sectors_where(words, [](unsigned bits) { return bits != 0; });
}

unsigned partial_sectors_of(std::uint32_t words) {
  return sectors_where(words, [](unsigned bits) { return bits != 0 && bits != 0xff; });
}

// Memory hands out sectors in aligned pairs.
unsigned with_partners(unsigned sectors) {
  return sectors | (sectors & 0b0101) << 1 | (sectors & 0b1010) >> 1;
}

int count_of(unsigned sectors) { return static_cast<int>(0x4332322132212110 >> 4 * sectors & 7); }

}  // namespace

CacheModel::Page& CacheModel::page_for(Address line) {
  const Address begin = page_of(line * bytes_a_line);
  auto& [recent_begin, recent] = recent_pages_[course::spread(begin / page_bytes) >> 58];
  if (recent_begin == begin) return *recent;
  std::unique_ptr<Page>& page = pages_[begin];
  if (page == nullptr) {
    const double since = earlier_work_.bytes_since(begin, begin + page_bytes).value_or(INFINITY);
    page = std::make_unique<Page>(Page{card_.l2_hit_share(since)});
  }
  recent_begin = begin;
  return *(recent = page.get());
}

// The engine runs one warp at a time, where an SM runs all its warps side by side. So a line
// survives in L1 if what this warp has fetched since fits there that many times over.
unsigned CacheModel::misses_in_l1(Line& line, unsigned sectors, const Thread& warp,
                                  bool in_small_table, double& wait_ns) {
  const auto block = static_cast<std::uint32_t>(warp.block + 1);
  const bool same_warp = line.l1_block == block && line.l1_warp == warp.warp();
  const double since = static_cast<double>(l1_clock_ - line.l1_time) * bytes_a_line;
  const bool on_every_sm = in_small_table && line.visitors >= card_.properties.sms;
  if (line.l1_block != block && !on_every_sm) {
    line.l1_sectors = 0;
    line.visitors += line.visitors < UINT16_MAX ? 1 : 0;
  } else if (same_warp && !on_every_sm && since * resident_warps_ > card_.chip.l1_bytes) {
    line.l1_sectors = 0;
  }
  // A warp that wants what its neighbour is fetching waits as long.
  wait_ns = same_warp || on_every_sm ? card_.latency.l1 : card_.latency.l2;
  const unsigned missing = on_every_sm ? 0 : sectors & ~line.l1_sectors;
  l1_clock_ += line.l1_sectors == 0 ? 1 : 0;
  line.l1_sectors |= sectors;
  line.l1_block = block;
  line.l1_warp = static_cast<std::uint8_t>(warp.warp());
  line.l1_time = l1_clock_;
  return missing;
}

// The chance that L2 has dropped the line since this kernel last used it; 0 at its first use.
double CacheModel::l2_miss_share(Line& line, model::UsedRange& touched, bool is_own) {
  const bool is_new = line.l2_time == 0;
  double since = static_cast<double>(l2_clock_ - line.l2_time) * bytes_a_line;
  // Until a block comes back to a line of its own, each block beside it fetches as much. If that
  // were more than the buffers hold, the blocks would be sharing their lines after all.
  if (is_own && since * blocks_at_once_ <= bytes_of_buffers_) since *= blocks_at_once_;
  const double share =
      is_new || since < card_.chip.l2_misses.bytes[0] ? 0 : 1 - card_.l2_hit_share(since);
  touched.bytes += is_new ? bytes_a_line : 0;
  l2_clock_ += is_new || share > 0.5 ? 1 : 0;
  line.l2_time = l2_clock_;
  return share;
}

// Whether a request wants little of the line, and nothing beside it was wanted lately.
bool CacheModel::is_lone(const Page& page, const Line& line, unsigned sectors) const {
  constexpr std::uint32_t lately = (1 << 20) / bytes_a_line;
  const auto was_wanted = [&](const Line& other) {
    return other.l2_time != 0 && l2_clock_ - other.l2_time < lately;
  };
  const Line& before = &line == page.lines.data() ? line : (&line)[-1];
  return count_of(with_partners(sectors)) == 2 && !was_wanted(line) && !was_wanted(before);
}

// Returns the chance of a miss. A line that was dropped comes back with these sectors alone.
double CacheModel::use_lone_line(const Page& page, Line& line, std::uint32_t words, Access kind,
                                 model::UsedRange& touched) {
  const double dropped = l2_miss_share(line, touched), cold = 1 - page.hit_share;
  // Even a hit ages the other lines, but only those that were ahead of it, which is about half.
  line.l2_time = l2_clock_ += ++lone_uses_ % 2;
  const unsigned sectors = sectors_of(words);
  const double miss = (sectors & ~line.l2_sectors) != 0 ? std::max(cold, dropped) : dropped;
  const bool is_dirty = (sectors & ~sectors_of(line.written_words)) == 0;
  if (dropped > 0.5) line.written_words = line.l2_sectors = line.fetched_sectors = 0;
  if (kind != writing || partial_sectors_of(words) != 0) {
    load_.tallies[model::lone_reads] += miss;
    line.fetched_sectors |= kind == writing ? sectors : with_partners(sectors);
  }
  if (kind != reading) {
    load_.tallies[model::lone_writes] += is_dirty ? dropped : std::max(cold, dropped);
    line.written_words |= words;
  }
  line.l2_sectors |= line.fetched_sectors | sectors;
  return miss;
}

// Returns the chance of a miss.
double CacheModel::read_from_l2(const Page& page, Line& line, unsigned sectors,
                                model::UsedRange& touched, bool is_own) {
  const double dropped = l2_miss_share(line, touched, is_own), cold = 1 - page.hit_share;
  const unsigned first = with_partners(sectors & ~line.l2_sectors) & ~line.l2_sectors;
  const unsigned again = with_partners(sectors) & ~first;
  const bool was_empty = line.l2_sectors == 0;
  load_.tallies[model::read_sectors] += cold * count_of(first) + dropped * count_of(again);
  load_.tallies[model::first_sectors] += cold * count_of(first);
  load_.tallies[model::read_lines] += was_empty ? cold : dropped;
  line.l2_sectors |= first;
  line.fetched_sectors |= first;
  return first != 0 ? cold : dropped;
}

// What is written reaches memory once, unless the line stays in L2 from one kernel to the next.
void CacheModel::write_to_l2(const Page& page, Line& line, std::uint32_t words,
                             model::UsedRange& touched) {
  const double dropped = l2_miss_share(line, touched), cold = 1 - page.hit_share;
  const std::uint32_t before = line.written_words, after = before | words;
  const auto partial = [&](std::uint32_t written) {
    return count_of(partial_sectors_of(written) & ~line.fetched_sectors);
  };
  model::Tallies& tallies = load_.tallies;
  tallies[model::write_sectors] += cold * count_of(sectors_of(after) & ~sectors_of(before)) +
                                   dropped * count_of(sectors_of(words));
  tallies[model::write_lines] += before == 0 ? cold : dropped;
  tallies[model::partial_sectors] +=
      cold * (partial(after) - partial(before)) + dropped * count_of(partial_sectors_of(words));
  line.written_words = after;
  line.l2_sectors |= sectors_of(words);
}

// A part of L2 updates one sector at a time, and lanes that want one address take turns.
void CacheModel::queue_atomics(const WarpAccess& access, const Wish& wish, bool is_float) {
  std::array<int, 32> lanes_at = {};
  for (const Run& run : access) {
    if (run.end <= wish.line * bytes_a_line || run.begin >= (wish.line + 1) * bytes_a_line)
      continue;
    for (int lane = run.first_lane; lane < run.end_lane; ++lane) {
      const Address address = access.address(lane);
      lanes_at[address % bytes_a_line / 4] += address / bytes_a_line == wish.line ? 1 : 0;
    }
  }
  // ptxas sums an integer over the warp first, where it knows that all lanes have one address.
  const bool summed = !is_float && access.operation->has_one_address;
  int turns = 0, longest = 0;
  for (const int* sector = lanes_at.data(); sector != lanes_at.data() + 32; sector += 8) {
    const int queue = std::min(*std::max_element(sector, sector + 8), summed ? 1 : warp_size);
    turns += queue;
    longest = std::max(longest, queue);
  }
  Queues& queues = queues_[wish.line / lines_a_slice];
  double& address_ns = queues.address_ns[wish.line % lines_a_slice];
  queues.slice_ns += turns * card_.chip.atomic_in_turn;
  address_ns += is_float ? longest * card_.chip.float_atomic_in_turn : 0;
  longest_queue_ns_ = std::max({longest_queue_ns_, queues.slice_ns, address_ns});
  load_.tallies[model::atomic_sectors] += turns;
}

CacheModel::Outcome CacheModel::on_access(const WarpAccess& access, bool is_float) {
  std::array<Wish, 2 * warp_size> wishes;
  Wish* end = wishes.data();
  for (const Run& run : access) {
    if (run.buffer == nullptr) continue;
    for (Address line = run.begin / bytes_a_line; line * bytes_a_line < run.end; ++line) {
      const Address first = line * bytes_a_line;
      const auto words = static_cast<std::uint32_t>(
          bits_between((std::max(run.begin, first) - first) / 4,
                       (std::min(run.end - first, bytes_a_line) + 3) / 4));
      Wish* same = std::find_if(wishes.data(), end, [&](const Wish& w) { return w.line == line; });
      if (same == wishes.data() + wishes.size()) break;  // only a bulk copy is so long
      if (same == end) *end++ = {line, 0, run.buffer};
      same->words |= words;
    }
  }

  Outcome outcome{static_cast<int>(end - wishes.data())};
  model::Tallies& tallies = load_.tallies;
  const model::Latencies& latency = card_.latency;
  for (const Wish* wish = wishes.data(); wish != end; ++wish) {
    Page& page = page_for(wish->line);
    Line& line = page.lines[wish->line % lines_a_page];
    const Address first = wish->line * bytes_a_line;
    const auto [entry, is_new] = touched_.try_emplace(wish->buffer, model::UsedRange{first});
    if (is_new) bytes_of_buffers_ += static_cast<double>(wish->buffer->bytes.size());
    model::UsedRange& touched = entry->second;
    touched.begin = std::min(touched.begin, first);
    touched.end = std::max(touched.end, first + bytes_a_line);
    load_.uses_managed_memory |= wish->buffer->memory == Memory::managed;

    unsigned sectors = sectors_of(wish->words);
    double wait_ns = 0;
    const bool is_own = line.visitors == 1 && line.l1_block == access.first_of_warp.block + 1 &&
                        (sectors & ~line.l2_sectors) == 0;
    if (access.kind == reading && access.operation->ordering.strength == Ordering::plain) {
      const bool is_small =
          static_cast<double>(touched.end - touched.begin) < card_.chip.l1_bytes / 2;
      sectors = misses_in_l1(line, sectors, access.first_of_warp, is_small, wait_ns);
    }
    if (sectors != 0 && wish->buffer->memory != Memory::device) {
      tallies[access.kind == reading ? model::bytes_up : model::bytes_down] +=
          model::sector_bytes * count_of(sectors);
      wait_ns = latency.host;
    } else if (sectors != 0) {
      if (access.kind == atomic_update) {
        queue_atomics(access, *wish, is_float);
      } else if (access.kind == reading) {
        tallies[model::l2_read_sectors] += count_of(sectors);
        tallies[model::l2_read_lines] += 1;
      } else {
        tallies[model::l2_write_sectors] += count_of(sectors);
        // L2 merges each partly written sector in a turn of its own.
        tallies[model::l2_write_lines] += std::max(count_of(partial_sectors_of(wish->words)), 1);
      }
      double miss = 0;
      if (is_lone(page, line, sectors_of(wish->words))) {
        miss = use_lone_line(page, line, wish->words, access.kind, touched);
      } else {
        if (access.kind != writing) {
          if (line.l2_sectors == 0) read_buffers_.insert(wish->buffer);
          miss = read_from_l2(page, line, sectors, touched, is_own);
        }
        if (access.kind != reading) write_to_l2(page, line, wish->words, touched);
      }
      if (access.kind != writing) wait_ns = latency.l2 + miss * (latency.memory - latency.l2);
    }
    outcome.wait_ns = std::max(outcome.wait_ns, wait_ns);
  }
  return outcome;
}

void CacheModel::share_first_reads(model::Tallies& scaled, double waves) const {
  double sectors = 0;
  for (const Buffer* buffer : read_buffers_)
    sectors += static_cast<double>(buffer->bytes.size()) / model::sector_bytes;
  const double surplus = scaled[model::first_sectors] - waves * sectors;
  if (surplus <= 0) return;
  const double share_left = 1 - surplus / scaled[model::read_sectors];
  scaled[model::read_sectors] *= share_left;
  scaled[model::read_lines] *= share_left;
}

std::vector<model::UsedRange> CacheModel::footprint(double scale, bool did_only_the_start) const {
  std::vector<model::UsedRange> ranges;
  for (auto [buffer, range] : touched_) {
    if (did_only_the_start) {
      const double reach = static_cast<double>(range.end - range.begin) * scale;
      const auto room = static_cast<double>(buffer->bytes.end - range.begin);
      range.end = std::max(range.end, range.begin + static_cast<Address>(std::min(reach, room)));
    }
    range.bytes = std::min(range.bytes * scale, static_cast<double>(range.end - range.begin));
    if (range.bytes > 0) ranges.push_back(range);
  }
  return ranges;
}

}  // namespace cudacpu
