#include "cpu/analyses/access_history.h"

#include <malloc.h>

#include <algorithm>

#include "base/bits.h"
#include "cpu/core/byte_set.h"

namespace cudacpu {
namespace {

void summarise(std::vector<Visit>& all, std::vector<Audience>& audiences) {
  std::size_t kept = 0;
  for (std::size_t older = 0; older < all.size(); ++older) {
    const Visit& visit = all[older];
    const auto is_alike = [&](std::size_t other) {
      return audiences[other] == audiences[older] && all[other].line == visit.line &&
             all[other].has_same_role(visit) && all[other].under_lock == visit.under_lock;
    };
    std::size_t alike = audiences[older] == unknown_audience ? kept : 0;
    while (alike < kept && !is_alike(alike)) ++alike;
    if (alike < kept) {
      all[alike].absorb(visit);
    } else {
      audiences[kept] = audiences[older];
      all[kept++] = visit;
    }
  }
  all.resize(kept);
}

}  // namespace

void VisitPool::release() {
  constexpr std::size_t chunks_kept = 2048;
  clear();
  if (chunks_.size() <= chunks_kept) return;
  chunks_.resize(chunks_kept);
  malloc_trim(0);
}

[[gnu::noinline]] void GlobalHistory::OfBuffer::list_first_visits(std::size_t number) {
  for (const auto& [visited, visit] : first_visits_.close_page_of(number))
    all_.add((*this)[visited], visit);
}

GlobalHistory::OfBuffer& GlobalHistory::find(const Buffer& buffer) {
  return buffers_.try_emplace(buffer.bytes.begin, *this, buffer.bytes).first->second;
}

[[gnu::noinline]] GlobalHistory::Page* GlobalHistory::new_page() {
  if (pages_in_use_ == pages_.size()) pages_.emplace_back(new Page);
  return &(*pages_[pages_in_use_++] = {});
}

void GlobalHistory::mark(const Buffer& buffer, Range range, Access kind) {
  const Address start = start_of(buffer);
  for_each_64(
      {range.begin - start, std::min(range.end, buffer.bytes.end) - start},
      [&](Address number, std::uint64_t bits) { of(buffer)[number].touched[kind] |= bits; });
}

bool GlobalHistory::has_written(const Buffer& buffer, Range range) {
  const Address start = start_of(buffer);
  std::uint64_t missing = 0;
  for_each_64({range.begin - start, range.end - start}, [&](Address number, std::uint64_t bits) {
    missing |= bits & ~of(buffer)[number].touched[writing];
  });
  return missing == 0;
}

void GlobalHistory::look_ahead(const WarpAccess& access) {
  Stride& recent = recent_strides_[course::spread(address_of(access.operation)) >> 60];
  const Address step = access.runs->begin - std::exchange(recent.address, access.runs->begin);
  // Where many lanes go to random places, they can at least wait for memory together.
  const bool is_random =
      std::exchange(recent.step, step) != step && access.end() - access.begin() >= 8;
  const Address ahead = is_random ? 0 : step;
  for (const Run& run : access) {
    if (run.buffer == nullptr) continue;
    const OfBuffer& granules = of(*run.buffer);
    const Address start = start_of(*run.buffer);
    for (Address at = run.begin / 64 * 64; at < run.end; at += 64) {
      __builtin_prefetch(pointer_to(at + run.to_host + ahead));
      if (const Granule* later = granules.find((at + 2 * ahead - start) / 64)) {
        __builtin_prefetch(later);
        __builtin_prefetch(&later->newest);
      }
      if (const Granule* next = granules.find((at + ahead - start) / 64))
        __builtin_prefetch(&visits[next->newest]);
    }
  }
}

void GlobalHistory::take_out(Granule& granule, std::vector<Visit>& newest_first) {
  newest_first.clear();
  for (; granule.newest != 0; visits.remove(granule.newest))
    newest_first.push_back(visits[granule.newest]);
}

void GlobalHistory::put_back(const std::vector<Visit>& newest_first, std::uint32_t& link) {
  for (std::size_t i = newest_first.size(); i > 0; --i) visits.insert(link, newest_first[i - 1]);
}

void GlobalHistory::compact(const std::function<Audience(const Visit&)>& audience_of) {
  std::vector<Audience> audiences;
  audiences.reserve(64);
  for (Granule* granule : crowded_) {
    if (!is_crowded(*granule)) continue;
    take_out(*granule, loose_);
    while (loose_.back().is_pack != 0 && !packs_.is_common(loose_.back()))
      packs_.open_last_of(loose_);
    audiences.clear();
    for (const Visit& visit : loose_)
      audiences.push_back(visit.is_pack != 0 ? unknown_audience : audience_of(visit));
    summarise(loose_, audiences);
    if (loose_.size() > 2) loose_ = {packs_.pack(loose_)};
    put_back(loose_, granule->newest);
  }
  crowded_.clear();
  unpacked_ = 0;
}

void GlobalHistory::unpack(std::uint32_t& link) {
  loose_ = {visits[link]};
  packs_.open_last_of(loose_);
  visits.remove(link);
  put_back(loose_, link);
  unpacked_ += loose_.size();
}

void GlobalHistory::clear_packs() {
  if (is_large()) packs_ = {};
  crowded_.clear();
  unpacked_ = 0;
}

void GlobalHistory::forget_visits() {
  std::vector<std::pair<Granule*, std::vector<Visit>>> kept;
  for (auto& [begin, buffer] : buffers_) {
    buffer.first_visits_ = {};
    for (Page* page : buffer.pages_) {
      if (page == nullptr) continue;
      for (Granule& granule : *page) {
        if (granule.newest != 0 && is_small(buffer.bytes_)) {
          take_out(granule, loose_);
          while (loose_.back().is_pack != 0) packs_.open_last_of(loose_);
          kept.emplace_back(&granule, loose_);
        }
        granule.newest = 0;
      }
    }
  }
  clear_packs();
  visits.clear();
  for (const auto& [granule, list] : kept) put_back(list, granule->newest);
  visits_kept_ = visits.size();
}

Footprint GlobalHistory::take_footprint() {
  clear_packs();
  visits.release();
  Footprint footprint;
  for (const auto& [begin, buffer] : buffers_) {
    buffer.read_as_input.append_to(footprint.ranges[reading]);
    for (std::size_t page = 0; page < buffer.pages_.size(); ++page) {
      if (buffer.pages_[page] == nullptr) continue;
      const Page& granules = *buffer.pages_[page];
      const auto is_touched = [](const Granule& granule) { return granule.all_touched() != 0; };
      const std::size_t used =
          granules.rend() - std::find_if(granules.rbegin(), granules.rend(), is_touched);
      for (const Access kind : {reading, writing, atomic_update}) {
        std::array<std::uint64_t, granules_a_page> words;
        for (std::size_t i = 0; i < used; ++i) words[i] = granules[i].touched[kind];
        footprint.ranges[kind].append((begin / 64 + page * granules_a_page) * 64, words.data(),
                                      used);
      }
    }
  }
  buffers_.clear();
  recent_ = {};
  pages_in_use_ = visits_kept_ = 0;
  return footprint;
}

}  // namespace cudacpu
