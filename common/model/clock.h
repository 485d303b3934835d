// The host's simulated clock. It follows a program call by call, and hands work to the engines.
#pragma once

#include "model/engines.h"

namespace course::model {

class Clock {
 public:
  explicit Clock(const Card& card) : card_(card), engines_(card) {}

  // What the next kernel in the trace asks of the card.
  KernelTime expect_kernel(const KernelLoad& load);
  void expect_unmodelled_kernel();

  // Returns the work that the call queued, if any. Its times are filled in as it runs.
  std::shared_ptr<const Item> apply(Operation call, bool in_graph = false);

  void host_spends(double ns);
  double host_ns() const { return host_ns_; }

  // Managed memory has no calibration. A time is unknown if this count rose during it.
  int unmodelled_work() const { return unmodelled_work_; }

  bool has_reached(Handle event) const;

  // NaN if it is unknown. The host has waited for both events.
  double ns_between(Handle start, Handle stop) const;

  const RecentUse& l2() const { return l2_; }

 private:
  struct Event {
    unsigned flags = 0;
    std::shared_ptr<const Item> record = nullptr;
    int unmodelled_work = 0;
  };

  double host_cost(const Operation& call);
  Item item_for(Operation& call, bool in_graph);
  Item link_copy(Operation& call);
  Item copy_on_card(const Operation& call);
  void wait_as_ordered(const Operation& call);

  const Card& card_;
  Engines engines_;
  StreamOrder order_;
  RecentUse l2_, host_cache_;
  double host_ns_ = 0;
  int unmodelled_work_ = 0;
  KernelTime next_kernel_;
  std::map<Handle, Event> events_;
  std::map<std::uintptr_t, double> allocated_bytes_;
};

}  // namespace course::model
