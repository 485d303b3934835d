// Runs queued work on the card's engines in simulated time. Work that runs together slows down.
#pragma once

#include <deque>
#include <map>
#include <memory>

#include "model/kernel_time.h"
#include "trace/stream_order.h"

namespace course::model {

enum class Engine { none, kernels, uploads, downloads };

struct Item {
  Engine engine = Engine::none;
  double gap = 0;   // before it starts, while it holds nothing
  double work = 0;  // what is left of its time on an idle card
  Usage usage = {};
  StreamOrder::Ticket ticket = {};
  double queued_at = 0;
  std::vector<std::shared_ptr<const Item>> after = {};
  std::optional<double> start = {}, end = {};
};

class Engines {
 public:
  explicit Engines(const Card& card) : card_(card) {}

  // `order` has just given the item its ticket.
  void add(const std::shared_ptr<Item>& item, const StreamOrder& order);

  void run_until(double time);

  // Runs until all that `order` calls finished has ended. Returns the time then.
  double finish(const StreamOrder& order);

 private:
  double ready_at(const Item& item) const;
  bool has_room_for(const Item& item) const;
  double start_what_is_ready();
  double speed_of(const Item& item) const;
  void step(double at_most_until);

  const Card& card_;
  double now_ = 0;
  std::map<Handle, std::deque<std::shared_ptr<Item>>> streams_;  // none is empty
  std::vector<Item*> running_;
};

}  // namespace course::model
