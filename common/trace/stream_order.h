// CUDA's ordering rules: which queued work must finish before which, and what the host has
// waited for. Each stream keeps a vector clock of the work that precedes its next item.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <set>

#include "trace/trace.h"

namespace course {

class StreamOrder {
 public:
  struct Ticket {
    Handle stream = default_stream;
    std::uint64_t number = 0;
  };

  void mark_non_blocking(Handle stream) { non_blocking_.insert(stream); }

  // Each device has a default stream of its own. A stream starts out on that of the first.
  void put_on_device(Handle stream, Handle its_default) {
    if (its_default != default_stream) defaults_[stream] = its_default;
  }

  Handle default_of(Handle stream) const {
    const auto found = defaults_.find(stream);
    return found == defaults_.end() ? default_stream : found->second;
  }

  Ticket enqueue(Handle stream) {
    Clock& clock = busy_[stream];
    const Handle its_default = default_of(stream);
    if (stream == its_default) {
      for (const auto& [other, theirs] : busy_) {
        if (holds_up(other, stream)) merge(clock, theirs);
      }
    } else if (non_blocking_.count(stream) == 0 && busy_.count(its_default) != 0) {
      merge(clock, busy_[its_default]);
    }
    clock[stream] = ++issued_;
    return {stream, issued_};
  }

  Ticket record(Handle event, Handle stream) {
    const Ticket ticket = enqueue(stream);
    events_[event] = busy_[stream];
    return ticket;
  }

  // From now on `event` also stands for the work that `other` stands for.
  void extend_event(Handle event, Handle other) { merge(events_[event], events_[other]); }

  void forget_event(Handle event) { events_.erase(event); }

  void stream_waits(Handle stream, Handle event) {
    enqueue(stream);
    merge(busy_[stream], events_[event]);
  }

  void stream_waits_for_stream(Handle stream, Handle other) {
    enqueue(other);
    enqueue(stream);
    merge(busy_[stream], busy_[other]);
  }

  void host_waits_for_event(Handle event) { finish(events_[event]); }

  void host_waits_for_stream(Handle stream) {
    if (stream == default_of(stream)) enqueue(stream);
    if (busy_.count(stream) != 0) finish(busy_[stream]);
  }

  void host_waits_for_device(Handle its_default) {
    Clock all;
    for (const auto& [stream, clock] : busy_) {
      if (default_of(stream) == its_default) merge(all, clock);
    }
    finish(all);
  }

  void host_waits_for_all() {
    for (const auto& [stream, clock] : busy_) merge(finished_, clock);
    busy_.clear();
  }

  bool finished(Ticket work) const { return covers(finished_, work); }

  // Whether `work` must finish before the newest item of `stream` starts.
  bool precedes(Ticket work, Handle stream) const {
    const auto found = busy_.find(stream);
    return finished(work) || (found != busy_.end() && covers(found->second, work));
  }

  // The newest item that waiting for `stream` would wait for. Its number is 0 if there is none.
  Ticket newest(Handle stream) const {
    Ticket last;
    for (const auto& [other, clock] : busy_) {
      const bool awaited = other == stream || holds_up(other, stream);
      if (awaited && clock.at(other) > last.number) last = {other, clock.at(other)};
    }
    return last;
  }

 private:
  using Clock = std::map<Handle, std::uint64_t>;

  bool holds_up(Handle stream, Handle a_default) const {
    return stream != a_default && default_of(stream) == a_default &&
           non_blocking_.count(stream) == 0;
  }

  static bool covers(const Clock& clock, Ticket work) {
    const auto found = clock.find(work.stream);
    return work.number <= (found == clock.end() ? 0 : found->second);
  }

  static void merge(Clock& into, const Clock& from) {
    for (const auto& [stream, number] : from) into[stream] = std::max(into[stream], number);
  }

  void finish(const Clock& clock) {
    merge(finished_, clock);
    for (auto it = busy_.begin(); it != busy_.end();) {
      it = finished({it->first, it->second[it->first]}) ? busy_.erase(it) : std::next(it);
    }
  }

  std::map<Handle, Clock> busy_;
  std::map<Handle, Clock> events_;
  std::set<Handle> non_blocking_;
  std::map<Handle, Handle> defaults_;
  Clock finished_;
  std::uint64_t issued_ = 0;
};

}  // namespace course
