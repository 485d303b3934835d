// Work that the host has not waited for yet.
//
// Work runs the moment it is queued, which is one of the orders that CUDA allows. It then stays
// here with the bytes it touched until the host waits for it. Anything that touches those bytes
// without being ordered after it is a race, whichever order a real GPU would have picked.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>

#include "cpu/api/errors.h"
#include "cpu/core/buffers.h"
#include "trace/stream_order.h"

namespace cudacpu {

using course::Handle;
using course::Op;
using course::Operation;
using Ticket = course::StreamOrder::Ticket;

struct Work {
  Ticket ticket;
  std::string name;
  CallSite site;
  Footprint footprint;
  std::string printed = {};  // device printf, shown once the host has waited
  std::size_t dropped_prints = 0;
  cudaError_t fault = cudaSuccess;
  bool must_be_awaited = true;
  Op op = Op::kernel;
  Footprint under_mutex = {};  // a callback's, which no other holder of a mutex races with
};

class Queue {
 public:
  Queue(FindingLog& log, Errors& errors, Buffers& buffers)
      : log_(log), errors_(errors), buffers_(buffers) {}

  // Reports any race with work on other streams.
  Work& add(const Operation& operation, Footprint footprint, Footprint under_mutex = {});

  // These only note what explains a race: a record that was replaced before anything waited for it.
  void note_record(const Operation& record, Ticket ticket);
  void note_wait(Handle event);
  void forget_records(Handle event) { unawaited_.erase(event); }

  // Each shows the output and the faults of what has finished by then.
  void wait_for_all();
  void wait_for_device(Handle its_default_stream);
  void wait_for_stream(Handle stream);
  void wait_for_event(Handle event);

  // Unfinished work is not ready the first `polls` times, and ready from then on. So a polling loop
  // ends, and a program that asks once and carries on regardless is caught.
  bool poll(Ticket work, int polls = 1);

  // Reports a race if the host may not make this access. Otherwise shrinks `clear` to addresses
  // around the access that are as safe.
  void check_host_access(Range range, Access access, const char* action, Range& clear);

  const Work* a_running_kernel() const;

  void report_work_left_at_exit();

  course::StreamOrder order;
  bool has_run_a_callback = false;
  std::set<CallSite> sites_of_nodes;  // work from these was added to a graph, and named no stream

 private:
  std::string describe(Address address);
  std::string advice_on_waiting(const Work& work, Address address);
  std::string advice_on_ordering(const Work& work, const Work& earlier);
  std::string advice_on_lost_record(const Work& work) const;
  bool check_against(const Work& work, const Footprint& footprint, Range range, Access access,
                     const char* action, Range& clear);
  bool report_if_racing(const Work& work, const Footprint& own, const Work& earlier,
                        const Footprint& other);
  void retire_finished_work();

  FindingLog& log_;
  Errors& errors_;
  Buffers& buffers_;
  struct Record {
    Ticket ticket;
    CallSite site;
  };
  std::map<Handle, std::map<Handle, Record>> unawaited_;  // by event, and by stream
  std::map<Handle, Record> lost_;                         // by stream
  std::map<Handle, std::deque<Work>> streams_;
  std::map<Handle, std::uint64_t> polled_;  // by stream: the newest work found not ready
  int answers_of_not_ready_ = 0;
};

}  // namespace cudacpu
