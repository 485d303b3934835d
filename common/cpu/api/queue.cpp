#include "cpu/api/queue.h"
#include "base/text.h"
#include "cpu/api/mode.h"
#include "cpu/api/settings.h"
#include "cpu/core/source.h"

#include <algorithm>

namespace cudacpu {
namespace {

bool conflict(int first, int second) { return first != second || first == writing; }

// As when a loop over chunks leaves out the offset.
bool writes_where_it_did_before(const Work& work, const std::deque<Work>& other_stream) {
  const auto start_of = [](const Work& writer) {
    return writer.footprint.ranges[writing].first_ending_after(0).begin;
  };
  return std::any_of(other_stream.begin(), other_stream.end(), [&](const Work& earlier) {
    return earlier.site == work.site && start_of(work) != 0 && start_of(work) == start_of(earlier);
  });
}

bool outgrows_its_upload(const Work& kernel, const std::deque<Work>& its_stream) {
  return std::any_of(its_stream.begin(), its_stream.end(), [&](const Work& copy) {
    const std::vector<Range> filled = copy.footprint.ranges[writing].outline();
    const std::vector<Range> read = kernel.footprint.ranges[reading].outline();
    return copy.op == Op::copy && filled.size() == 1 &&
           std::any_of(read.begin(), read.end(), [&](Range range) {
             return range.holds(filled[0]) && range.size() > filled[0].size();
           });
  });
}

// A loop that repeats the same work need not keep every repeat: whatever races with an earlier
// one races with the newest too.
void drop_repeat_of(const Work& work, std::deque<Work>& queue) {
  constexpr std::ptrdiff_t lookback = 8;
  const auto recent = queue.end() - std::min(lookback, queue.end() - queue.begin());
  const auto repeat = std::find_if(recent, queue.end(), [&](const Work& earlier) {
    return earlier.printed.empty() && earlier.fault == cudaSuccess && earlier.op == work.op &&
           earlier.footprint.ranges == work.footprint.ranges &&
           earlier.under_mutex.ranges == work.under_mutex.ranges;
  });
  if (repeat != queue.end()) queue.erase(repeat);
}

void show_output(const Work& work) {
  std::fputs(work.printed.c_str(), stdout);
  if (work.dropped_prints == 0) return;
  std::fflush(stdout);
  std::fprintf(stderr,
               "The printf buffer is full, so the lines of the last %zu calls in %s were dropped. "
               "A GPU drops lines too, without a word. Print from fewer threads, or raise "
               "cudaLimitPrintfFifoSize with cudaDeviceSetLimit.\n",
               work.dropped_prints, work.name.c_str());
}

}  // namespace

std::string Queue::describe(Address address) {
  const Buffer* buffer = buffers_.at(address);
  if (buffer == nullptr) return "pageable memory";
  return "offset " + std::to_string(address - buffer->bytes.begin) + " of " + buffer->description();
}

void Queue::note_record(const Operation& record, Ticket ticket) {
  unawaited_[record.event][ticket.stream] = {ticket, record.site};
}

void Queue::note_wait(Handle event) {
  const auto records = unawaited_.extract(event);
  if (!records) return;
  std::uint64_t latest = 0;
  for (const auto& [stream, record] : records.mapped())
    latest = std::max(latest, record.ticket.number);
  for (const auto& [stream, record] : records.mapped()) {
    if (record.ticket.number != latest) lost_[stream] = record;
  }
}

std::string Queue::advice_on_lost_record(const Work& work) const {
  const auto lost = lost_.find(work.ticket.stream);
  if (lost == lost_.end() || lost->second.ticket.number < work.ticket.number) return "";
  return "the event from " + relative(lost->second.site.line()) +
         " was recorded again on another stream before the wait, and an event stands only for its "
         "latest record: give each stream an event of its own, and wait for each";
}

std::string Queue::advice_on_ordering(const Work& work, const Work& earlier) {
  if (std::string advice = advice_on_lost_record(earlier); !advice.empty()) return advice;
  if (work.op == Op::callback && earlier.op == Op::callback)
    return "hold one mutex in both callbacks, or give each stream memory of its own";
  if (writes_where_it_did_before(work, streams_[earlier.ticket.stream])) {
    return "every chunk uses the same bytes here, whichever stream it is on: move each pointer to "
           "a part that is the chunk's own, or its stream's own";
  }
  if (const Work& kernel = work.op == Op::kernel ? work : earlier;
      kernel.op == Op::kernel && outgrows_its_upload(kernel, streams_[kernel.ticket.stream])) {
    return kernel.name +
           " reaches into another stream's part: give it the count and the pointers of its own "
           "chunk, and start each stream's part where the one before ends";
  }
  return "queue both on one stream, or order them with cudaEventRecord and cudaStreamWaitEvent";
}

std::string Queue::advice_on_waiting(const Work& work, Address address) {
  if (std::string advice = advice_on_lost_record(work); !advice.empty()) return advice;
  if (work.op == Op::callback && buffers_.at(address) == nullptr)
    return "a callback runs later than the call that queues it: give each one an argument of its "
           "own, which stays as it is until the host has waited";
  if (const Handle device = order.default_of(work.ticket.stream);
      device != static_cast<Handle>(current_device)) {
    return "that work is on device " + std::to_string(device) +
           ", and cudaDeviceSynchronize waits only for the current one: call cudaSetDevice and "
           "wait, for each device";
  }
  std::string advice =
      "wait first, with cudaStreamSynchronize, cudaEventSynchronize or cudaDeviceSynchronize";
  if (has_run_a_callback) {
    advice += ". A callback's signal covers only what was queued before it on its stream";
  }
  return advice;
}

bool Queue::report_if_racing(const Work& work, const Footprint& own, const Work& earlier,
                             const Footprint& other) {
  for (const Access mine : {writing, reading, atomic_update}) {
    for (const Access theirs : {writing, reading, atomic_update}) {
      if (!conflict(mine, theirs)) continue;
      const Address at = own.ranges[mine].first_overlap(other.ranges[theirs]);
      if (at == 0) continue;

      const bool are_nodes =
          sites_of_nodes.count(work.site) != 0 && sites_of_nodes.count(earlier.site) != 0;
      log_.report(
          work.site,
          {Kind::stream_race,
           course::text(work.name, " ", verb(mine), " ", describe(at), ", which ", earlier.name,
                        " ", verb(theirs), are_nodes ? " in another node" : " on another stream",
                        ", and nothing orders the two"),
           are_nodes
               ? "name one node among the other's dependencies, or launch two graphs on one stream"
               : advice_on_ordering(work, earlier),
           are_nodes ? "the other was added" : "the other was queued", earlier.site});
      return true;
    }
  }
  return false;
}

Work& Queue::add(const Operation& operation, Footprint footprint, Footprint under_mutex) {
  Work work{order.enqueue(operation.stream), operation.call, operation.site, std::move(footprint)};
  work.op = operation.op;
  work.under_mutex = std::move(under_mutex);
  bool racing = false;
  for (const auto& [stream, queue] : streams_) {
    for (auto it = queue.rbegin(); it != queue.rend() && !racing; ++it) {
      if (order.precedes(it->ticket, operation.stream)) break;
      racing = report_if_racing(work, work.footprint, *it, it->footprint) ||
               report_if_racing(work, work.footprint, *it, it->under_mutex) ||
               report_if_racing(work, work.under_mutex, *it, it->footprint);
    }
  }
  std::deque<Work>& queue = streams_[operation.stream];
  drop_repeat_of(work, queue);
  return queue.emplace_back(std::move(work));
}

void Queue::retire_finished_work() {
  std::map<std::uint64_t, Work> printers;
  cudaError_t fault = cudaSuccess;
  for (auto it = streams_.begin(); it != streams_.end();) {
    std::deque<Work>& queue = it->second;
    for (; !queue.empty() && order.finished(queue.front().ticket); queue.pop_front()) {
      Work& work = queue.front();
      if (work.fault != cudaSuccess) fault = work.fault;
      if (!work.printed.empty()) printers.emplace(work.ticket.number, std::move(work));
    }
    it = queue.empty() ? streams_.erase(it) : std::next(it);
  }
  for (const auto& [number, work] : printers) show_output(work);
  if (fault != cudaSuccess) errors_.fail_for_good(fault);
}

void Queue::wait_for_device(Handle its_default_stream) {
  order.host_waits_for_device(its_default_stream);
  retire_finished_work();
}

void Queue::wait_for_all() {
  order.host_waits_for_all();
  retire_finished_work();
}

void Queue::wait_for_stream(Handle stream) {
  order.host_waits_for_stream(stream);
  retire_finished_work();
}

void Queue::wait_for_event(Handle event) {
  order.host_waits_for_event(event);
  retire_finished_work();
}

bool Queue::poll(Ticket work, int polls) {
  if (order.finished(work)) return true;
  std::uint64_t& asked = polled_[work.stream];
  if (work.number <= asked) return true;
  if (++answers_of_not_ready_ < polls) return false;
  answers_of_not_ready_ = 0;
  asked = work.number;
  return false;
}

bool Queue::check_against(const Work& work, const Footprint& footprint, Range range, Access access,
                          const char* action, Range& clear) {
  for (const Access theirs : {writing, reading, atomic_update}) {
    if (!conflict(access, theirs)) continue;
    const RangeSet& ranges = footprint.ranges[theirs];
    const Range next = ranges.first_ending_after(range.begin);
    clear.begin = std::max(clear.begin, ranges.gap_before(range.begin));
    if (next.size() == 0) continue;
    if (next.begin >= range.end) {
      clear.end = std::min(clear.end, next.begin);
      continue;
    }
    const Address at = std::max(range.begin, next.begin);
    log_.report(CallSite::here(),
                {Kind::host_race,
                 std::string("the host ") + action + " " + describe(at) + " while queued work (" +
                     work.name + ") still " + verb(theirs) + " it",
                 advice_on_waiting(work, at), "the work was queued", work.site});
    return false;
  }
  return true;
}

void Queue::check_host_access(Range range, Access access, const char* action, Range& clear) {
  for (const auto& [stream, queue] : streams_) {
    for (auto work = queue.rbegin(); work != queue.rend(); ++work) {
      if (!check_against(*work, work->footprint, range, access, action, clear)) return;
      if (mutexes_held == 0 &&
          !check_against(*work, work->under_mutex, range, access, action, clear))
        return;
    }
  }
}

const Work* Queue::a_running_kernel() const {
  for (const auto& [stream, queue] : streams_) {
    for (const Work& work : queue) {
      if (work.op == Op::kernel) return &work;
    }
  }
  return nullptr;
}

void Queue::report_work_left_at_exit() {
  for (const auto& [stream, queue] : streams_) {
    const auto work = std::find_if(queue.rbegin(), queue.rend(),
                                   [](const Work& queued) { return queued.must_be_awaited; });
    if (work == queue.rend()) continue;
    log_.report(work->site, {Kind::exit_with_work_queued,
                             "the program ends without waiting for " + work->name +
                                 ", so its results, output and errors are lost",
                             "call cudaDeviceSynchronize() before the program ends"});
  }
}

}  // namespace cudacpu
