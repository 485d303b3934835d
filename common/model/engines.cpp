#include "model/engines.h"

#include <cmath>

namespace course::model {

void Engines::add(const std::shared_ptr<Item>& item, const StreamOrder& order) {
  for (const auto& [stream, queue] : streams_) {
    const auto unordered = std::partition_point(queue.begin(), queue.end(), [&](const auto& other) {
      return order.precedes(other->ticket, item->ticket.stream);
    });
    if (unordered != queue.begin()) item->after.push_back(*std::prev(unordered));
  }
  streams_[item->ticket.stream].push_back(item);
}

// Infinite while something that it follows has not ended.
double Engines::ready_at(const Item& item) const {
  double ready = item.queued_at;
  for (const auto& earlier : item.after) {
    const double end = earlier->end.value_or(INFINITY);
    const bool other_engine = earlier->engine != item.engine && earlier->engine != Engine::none &&
                              item.engine != Engine::none;
    double handover =
        earlier->ticket.stream != item.ticket.stream ? card_.gaps.change_of_stream : 0;
    // The longer an engine waits for another one, the longer it takes to notice the end.
    if (other_engine) handover = std::clamp(end - item.queued_at, 0.0, card_.gaps.change_of_engine);
    ready = std::max(ready, end + handover);
  }
  return ready + item.gap;
}

bool Engines::has_room_for(const Item& item) const {
  double taken = 0;
  for (const Item* other : running_) taken += other->engine == item.engine ? other->usage.room : 0;
  return taken < 1;
}

// Whatever has been ready for longest goes first. Returns when the next item will be ready.
double Engines::start_what_is_ready() {
  std::map<std::pair<double, std::uint64_t>, Item*> waiting;
  for (const auto& [stream, queue] : streams_) {
    Item& first = *queue.front();
    if (!first.start) waiting[{ready_at(first), first.ticket.number}] = &first;
  }
  for (const auto& [when, item] : waiting) {
    if (when.first > now_) return when.first;
    if (!has_room_for(*item)) continue;
    item->start = now_;
    item->after.clear();
    running_.push_back(item);
  }
  return INFINITY;
}

double Engines::speed_of(const Item& item) const {
  // How much longer its use of one direction takes, with all else that is on the link.
  const auto on_link = [&](double Usage::* along, double Usage::* against,
                           const Direction& direction, const Direction& opposite) {
    double load = 0, delay = 0;
    for (const Item* other : running_) {
      load += other->usage.*along;
      if (other == &item) continue;
      const bool beside_kernel = other->engine == Engine::kernels && item.engine != Engine::kernels;
      const bool beside_copy = item.engine == Engine::kernels && other->engine != Engine::kernels;
      const double share = beside_kernel ? direction.mapped_duplex_share : direction.duplex_share;
      delay = std::max(delay, other->usage.*against * (1 / share - 1) *
                                  (beside_copy ? opposite.mapped_duplex_share : 1));
    }
    return item.usage.*along > 0 ? load * (1 + delay) : 0;
  };
  double on_card = 0;
  for (const Item* other : running_) on_card += item.usage.card > 0 ? other->usage.card : 0;
  return 1 / std::max({1.0, on_card, on_link(&Usage::up, &Usage::down, card_.up, card_.down),
                       on_link(&Usage::down, &Usage::up, card_.down, card_.up)});
}

// Up to the next moment at which something starts or ends.
void Engines::step(double at_most_until) {
  double next = std::min(at_most_until, start_what_is_ready());
  std::vector<double> speeds;
  for (const Item* item : running_) {
    speeds.push_back(speed_of(*item));
    next = std::min(next, now_ + item->work / speeds.back());
  }
  for (std::size_t i = running_.size(); i-- > 0;) {
    Item& item = *running_[i];
    if (now_ + item.work / speeds[i] > next) {
      item.work -= (next - now_) * speeds[i];
      continue;
    }
    item.end = next;
    running_.erase(running_.begin() + static_cast<std::ptrdiff_t>(i));
    const auto stream = streams_.find(item.ticket.stream);
    stream->second.pop_front();
    if (stream->second.empty()) streams_.erase(stream);
  }
  now_ = std::max(now_, next);
}

void Engines::run_until(double time) {
  while (now_ < time) step(time);
}

double Engines::finish(const StreamOrder& order) {
  const auto is_awaited = [&](const auto& stream) {
    return order.finished(stream.second.front()->ticket);
  };
  while (std::any_of(streams_.begin(), streams_.end(), is_awaited)) step(INFINITY);
  return now_;
}

}  // namespace course::model
