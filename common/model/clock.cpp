#include "model/clock.h"

#include <cmath>

#include "trace/replay.h"

namespace course::model {
namespace {

constexpr unsigned blocking_sync = 1;   // cudaEventBlockingSync
constexpr unsigned disable_timing = 2;  // cudaEventDisableTiming

// NVIDIA documents that an upload of pageable memory up to this size does not hold the host.
constexpr std::size_t most_bytes_sent_inline = 64 << 10;

UsedRange range_at(std::uintptr_t address, std::size_t bytes) {
  return {address, address + bytes, static_cast<double>(bytes)};
}

bool is_managed(const Operation& call) {
  return call.op == Op::prefetch || call.memory == Memory::managed ||
         call.source_memory == Memory::managed;
}

}  // namespace

KernelTime Clock::expect_kernel(const KernelLoad& load) {
  l2_.add(load.footprint);
  unmodelled_work_ += load.uses_managed_memory ? 1 : 0;
  return next_kernel_ = time_of(card_, load);
}

void Clock::expect_unmodelled_kernel() {
  ++unmodelled_work_;
  next_kernel_ = {};
}

void Clock::host_spends(double ns) {
  host_ns_ += ns;
  engines_.run_until(host_ns_);
}

double Clock::host_cost(const Operation& call) {
  const Calls& calls = card_.calls;
  const bool pinned = call.memory == Memory::pinned, registered = call.memory == Memory::registered;
  // A pool hands out memory that it holds already.
  const bool pooled = call.call == "cudaMallocAsync" || call.call == "cudaFreeAsync";
  switch (call.op) {
    case Op::allocate: {
      const double bytes = allocated_bytes_[call.address] = static_cast<double>(call.bytes);
      const Curve& cost = pinned ? calls.allocate_pinned : registered ? calls.pin : calls.allocate;
      return pooled ? calls.record : cost.at(bytes);
    }
    case Op::release: {
      const auto known = allocated_bytes_.extract(call.address);
      const Curve& cost = pinned ? calls.release_pinned : registered ? calls.unpin : calls.release;
      return pooled || known.empty() ? calls.record : cost.at(known.mapped());
    }
    case Op::kernel: return calls.launch;
    case Op::copy:
    case Op::memset:
    case Op::prefetch: return calls.copy;
    case Op::create_stream:
    case Op::destroy_stream: return calls.stream;
    case Op::create_event:
    case Op::destroy_event: return calls.event;
    case Op::record: return calls.record;
    case Op::wait_event: return calls.wait;
    default: return calls.query;
  }
}

Item Clock::link_copy(Operation& call) {
  const bool up = call.is_upload();
  const Direction& direction = up ? card_.up : card_.down;
  const auto bytes = static_cast<double>(call.bytes);
  if (up) l2_.forget({range_at(call.address, call.bytes)});  // it goes past L2
  const double on_link = direction.pinned.at(bytes);
  double ns = on_link;
  if ((up ? call.source_memory : call.memory) == Memory::pageable) {
    // The host stages it, at a speed that depends on whether its own caches hold the data.
    const UsedRange host = range_at(up ? call.source : call.address, call.bytes);
    const double in_use =
        std::max(bytes, host_cache_.bytes_since(host.begin, host.end).value_or(0));
    host_cache_.add({host});
    ns = std::max(direction.pageable.at(bytes), direction.pageable.at(in_use) * bytes / in_use);
    call.blocks_host |= !up || call.bytes > most_bytes_sent_inline;
  }
  const double share = std::min(1.0, on_link / ns);
  return {up ? Engine::uploads : Engine::downloads, 0, ns, {0, up ? share : 0, up ? 0 : share, 1}};
}

// The driver does these with kernels of its own.
Item Clock::copy_on_card(const Operation& call) {
  KernelLoad load;
  load.blocks = card_.properties.sms;
  const auto touch = [&](std::uintptr_t address, Tally in_l2, Tally in_memory) {
    const UsedRange range = load.footprint.emplace_back(range_at(address, call.bytes));
    const double since = l2_.bytes_since(range.begin, range.end).value_or(INFINITY);
    load.tallies[in_l2] = range.bytes / sector_bytes;
    load.tallies[in_memory] = load.tallies[in_l2] * (1 - card_.l2_hit_share(since));
  };
  if (call.op == Op::copy) touch(call.source, l2_read_sectors, read_sectors);
  touch(call.address, l2_write_sectors, write_sectors);
  l2_.add(load.footprint);
  const KernelTime kernel = time_of(card_, load);
  return {Engine::kernels, call.op == Op::copy ? card_.gaps.copy_on_card : card_.gaps.memset,
          kernel.time.ns, kernel.usage};
}

Item Clock::item_for(Operation& call, bool in_graph) {
  if (call.op == Op::record) {
    const bool timed = !in_graph && (events_[call.event].flags & disable_timing) == 0;
    return {Engine::none, timed ? card_.gaps.record : 0};
  }
  if (call.op == Op::kernel) {
    return {Engine::kernels, in_graph ? card_.gaps.graph_kernel : card_.gaps.kernel,
            next_kernel_.time.ns, next_kernel_.usage};
  }
  if (is_managed(call)) return {};
  if (call.is_upload() || call.is_download()) return link_copy(call);
  if (call.memory == Memory::device) return copy_on_card(call);
  return {Engine::none, 0, card_.calls.memcpy.at(static_cast<double>(call.bytes))};
}

std::shared_ptr<const Item> Clock::apply(Operation call, bool in_graph) {
  if (!in_graph) host_spends(host_cost(call));
  if (!call.succeeded) return nullptr;
  unmodelled_work_ += is_managed(call) ? 1 : 0;
  if (call.op == Op::create_event) events_[call.event] = {call.flags};
  if (call.op == Op::destroy_event) events_.erase(call.event);

  std::shared_ptr<Item> item;
  if (call.is_work() || call.op == Op::record)
    item = std::make_shared<Item>(item_for(call, in_graph));
  const bool blocks_host = std::exchange(call.blocks_host, false);
  const StreamOrder::Ticket ticket = replay(call, order_);
  if (item != nullptr) {
    item->ticket = ticket;
    item->queued_at = host_ns_ + card_.gaps.start;
    engines_.add(item, order_);
  }
  if (call.op == Op::record)
    events_[call.event] = {events_[call.event].flags, item, unmodelled_work_};
  if (blocks_host) order_.host_waits_for_stream(call.stream);
  wait_as_ordered(call);
  return item;
}

void Clock::wait_as_ordered(const Operation& call) {
  const double finished = engines_.finish(order_);
  if (finished <= host_ns_) return;
  const bool sleeps = call.op == Op::sync_event && (events_[call.event].flags & blocking_sync) != 0;
  host_ns_ = finished;
  host_spends(sleeps ? card_.calls.wake_from_sleep : card_.calls.wake);
}

bool Clock::has_reached(Handle event) const {
  const auto found = events_.find(event);
  return found == events_.end() || found->second.record == nullptr || found->second.record->end;
}

double Clock::ns_between(Handle start, Handle stop) const {
  const auto from = events_.find(start), to = events_.find(stop);
  if (from == events_.end() || to == events_.end()) return NAN;
  const Event &first = from->second, &second = to->second;
  if (!first.record || !second.record || first.unmodelled_work != second.unmodelled_work)
    return NAN;
  return second.record->end.value_or(NAN) - first.record->end.value_or(NAN);
}

}  // namespace course::model
