#include <algorithm>
#include <cmath>
#include <map>

#include "base/text.h"
#include "technique/technique.h"
#include "trace/replay.h"

namespace course {
namespace {

// One cudaEventElapsedTime call, with the positions in the trace of the two records it compares.
struct Interval {
  const Operation* call;
  std::size_t start, stop;
  bool recorded;
  bool awaited;
};

std::vector<Interval> intervals_in(const Trace& trace) {
  std::vector<Interval> intervals;
  std::map<Handle, std::pair<std::size_t, StreamOrder::Ticket>> records;
  StreamOrder order;
  for (std::size_t i = 0; i < trace.size(); ++i) {
    const Operation& call = trace[i];
    const StreamOrder::Ticket ticket = replay(call, order);
    if (call.op == Op::record) records[call.event] = {i, ticket};
    if (call.op != Op::elapsed) continue;
    const bool recorded = records.count(call.start_event) != 0 && records.count(call.event) != 0;
    intervals.push_back({&call, records[call.start_event].first, records[call.event].first,
                         recorded, order.finished(records[call.event].second)});
  }
  return intervals;
}

bool has_work(const Trace& trace, std::size_t from, std::size_t to) {
  for (std::size_t i = from; i < to; ++i) {
    if (trace[i].is_work()) return true;
  }
  return false;
}

Verdict judge_interval(const Trace& trace, const Interval& interval) {
  const std::string expected = "record start, queue the work, record stop, wait for stop";
  if (!interval.recorded) {
    return Flaw{expected, "an event was never recorded", "record both", interval.call->site};
  }
  const Operation& stop = trace[interval.stop];
  if (!has_work(trace, interval.start, interval.stop)) {
    return Flaw{expected, "no work lies between the start event and the stop event",
                "put the work between the two cudaEventRecord calls, and pass start first",
                stop.site};
  }
  for (std::size_t i = interval.start; i <= interval.stop; ++i) {
    const Operation& call = trace[i];
    if ((call.is_work() || call.op == Op::record) && call.stream != stop.stream) {
      return Flaw{
          expected + ", all on one stream", "the events and the work are on different streams",
          "pass one and the same stream to the work and to both cudaEventRecord calls", stop.site};
    }
  }
  if (interval.awaited) return {};
  return Flaw{expected, "the time is read before the host has waited for the stop event",
              "call cudaEventSynchronize(stop) first", interval.call->site};
}

Flaw no_elapsed_time() {
  return {"a time from cudaEventElapsedTime", "it is never called",
          "time with two events; a host clock does not see queued work"};
}

Flaw explain_median(float returned, const std::vector<float>& sorted, float last) {
  const std::string expected = text("the middle one of the ", sorted.size(), " sorted samples");
  const std::string only_the_samples =
      "sort the samples and nothing else: no warm-up, and no zeros, which vector<float>(n) holds "
      "before any push_back. Then take the one in the middle";
  if (returned == 0) return {expected, "0 is returned", only_the_samples};
  if (returned == std::floor(sorted[sorted.size() / 2]))
    return {expected, "it is cut to a whole number", "keep the samples as floats"};
  const auto found = std::find(sorted.begin(), sorted.end(), returned);
  return {expected,
          returned == last ? "the last sample is returned"
          : found == sorted.end()
              ? "another value, such as the mean, is returned"
              : text("number ", found - sorted.begin() + 1, " from the fastest is returned"),
          only_the_samples};
}

}  // namespace

Technique events_bracket_the_work() {
  return {"events_bracket_work", [](const Trace& trace) -> Verdict {
            const std::vector<Interval> intervals = intervals_in(trace);
            if (intervals.empty()) return no_elapsed_time();
            for (const Interval& interval : intervals) {
              if (Verdict flaw = judge_interval(trace, interval)) return flaw;
            }
            return {};
          }};
}

Technique times_each_by_itself(Op work, std::size_t bytes) {
  return {"one_run_a_sample", [=](const Trace& trace) -> Verdict {
            for (const Interval& interval : intervals_in(trace)) {
              std::size_t calls = 0, moved = 0;
              for (std::size_t i = interval.start; i < interval.stop; ++i) {
                calls += trace[i].op == work ? 1 : 0;
                moved += trace[i].op == work ? trace[i].bytes : 0;
              }
              if (bytes == 0 ? calls == 1 : moved == bytes) continue;
              return Flaw{"one whole run between the two events",
                          bytes == 0 ? text(calls, " runs lie between them")
                                     : text(moved, " bytes are copied there, not ", bytes),
                          "record start just before the work and stop just after it, each time",
                          interval.call->site};
            }
            return {};
          }};
}

Technique times_no_wait() {
  return {"events_bracket_work", [](const Trace& trace) -> Verdict {
            for (const Interval& interval : intervals_in(trace)) {
              for (std::size_t i = interval.start; i < interval.stop; ++i) {
                if (!trace[i].makes_host_wait() || !has_work(trace, interval.start, i)) continue;
                return Flaw{"the stop event queued right behind the work",
                            trace[i].call + " comes first, so the host's waking up is timed too",
                            "record the stop event, and only then wait", trace[i].site};
              }
            }
            return {};
          }};
}

Technique returns_the_elapsed_time(float returned_ms) {
  return {"returns_elapsed", [=](const Trace& trace) -> Verdict {
            const Trace calls = calls_of(trace, Op::elapsed);
            if (calls.empty()) return no_elapsed_time();
            if (calls.back().elapsed_ms == returned_ms) return {};
            return Flaw{"the value that cudaEventElapsedTime gave", "another value is returned",
                        "return it unchanged: it is in milliseconds already", calls.back().site};
          }};
}

Technique warms_up_before(std::size_t samples) {
  return {"warm_up", [=](const Trace& trace) -> Verdict {
            const std::vector<Interval> intervals = intervals_in(trace);
            if (intervals.empty()) return no_elapsed_time();
            // A warm-up may be timed too: only the last intervals count as samples.
            // Too few samples are another check's to name.
            if (intervals.size() != samples || has_work(trace, 0, intervals[0].start)) return {};
            return Flaw{
                "one run before the first sample", "the very first run is a sample",
                text("run the work once, and then take ", samples, " samples, which makes ",
                     samples + 1, " runs and not ", samples, ": the first launch loads the kernel"),
                intervals[0].call->site};
          }};
}

Technique returns_the_median(float returned_ms, std::size_t samples) {
  return {"median", [=](const Trace& trace) -> Verdict {
            const Trace calls = calls_of(trace, Op::elapsed);
            if (calls.empty()) return no_elapsed_time();
            if (calls.size() < samples) {
              return Flaw{text(samples, " timed samples"), text("there are ", calls.size()),
                          "take as many samples as are asked for, and time each run by itself",
                          calls[0].site};
            }
            std::vector<float> times;
            for (std::size_t i = calls.size() - samples; i < calls.size(); ++i) {
              times.push_back(calls[i].elapsed_ms);
            }
            std::sort(times.begin(), times.end());
            if (returned_ms >= times[(samples - 1) / 2] && returned_ms <= times[samples / 2])
              return {};
            return explain_median(returned_ms, times, calls.back().elapsed_ms);
          }};
}

Technique creates_event_without_timing() {
  return {"no_timing", [](const Trace& trace) -> Verdict {
            constexpr unsigned disable_timing = 2;  // cudaEventDisableTiming
            const Trace calls = calls_of(trace, Op::create_event);
            if (!calls.empty() && (calls.back().flags & disable_timing) != 0) return {};
            return Flaw{"an event with cudaEventDisableTiming",
                        calls.empty() ? "no event is created" : "this one keeps time",
                        calls.empty() || calls.back().call != "cudaEventCreateWithFlags"
                            ? "use cudaEventCreateWithFlags"
                            : text("its flags come to ", calls.back().flags,
                                   ": pass that one, and join flags with |"),
                        calls.empty() ? CallSite{} : calls.back().site};
          }};
}

Technique polls_until_ready(long returned_count) {
  return {"polls", [=](const Trace& trace) -> Verdict {
            const auto is_query = [](const Operation& call) { return call.op == Op::query_event; };
            const auto last = std::find_if(trace.rbegin(), trace.rend(), is_query);
            if (last == trace.rend() || !last->succeeded) {
              return Flaw{"cudaEventQuery until it answers cudaSuccess",
                          "the function returns before that",
                          "loop while the answer is cudaErrorNotReady",
                          last == trace.rend() ? CallSite{} : last->site};
            }
            const auto not_ready = std::count_if(
                trace.begin(), trace.end(),
                [&](const Operation& call) { return is_query(call) && !call.succeeded; });
            if (not_ready == returned_count) return {};
            return Flaw{text("a count of ", not_ready), text("got ", returned_count),
                        "count only the answers of cudaErrorNotReady", last->site};
          }};
}

}  // namespace course
