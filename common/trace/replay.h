// Applies a traced call to the ordering rules.
#pragma once

#include "trace/stream_order.h"
#include "trace/trace.h"

namespace course {

// The ticket's number is 0 unless the call queued something.
inline StreamOrder::Ticket replay(const Operation& operation, StreamOrder& order) {
  constexpr unsigned non_blocking = 1;  // cudaStreamNonBlocking
  if (!operation.succeeded) return {};
  if (operation.is_work()) {
    const StreamOrder::Ticket ticket = order.enqueue(operation.stream);
    if (operation.blocks_host) order.host_waits_for_stream(operation.stream);
    return ticket;
  }
  switch (operation.op) {
    case Op::record: return order.record(operation.event, operation.stream);
    case Op::wait_event: order.stream_waits(operation.stream, operation.event); break;
    case Op::sync_event:
    case Op::query_event: order.host_waits_for_event(operation.event); break;
    case Op::sync_stream:
    case Op::query_stream: order.host_waits_for_stream(operation.stream); break;
    case Op::sync_device: order.host_waits_for_all(); break;
    case Op::release:
      if (operation.call != "cudaFreeAsync") order.host_waits_for_all();
      break;
    case Op::create_stream:
      if (operation.flags == non_blocking) order.mark_non_blocking(operation.stream);
      break;
    default: break;
  }
  return {};
}

}  // namespace course
