// Copies, of one stretch of bytes or of rows.
#include <cstring>

#include "cpu/api/box.h"
#include "cpu/api/doubtful_arguments.h"

using namespace cudacpu;

namespace {

// A GPU works out the direction from the addresses, and refuses only the clearest contradictions.
void check_direction(const Operation& copy, cudaMemcpyKind kind) {
  if (kind == cudaMemcpyDefault) return;
  if (kind > cudaMemcpyDefault) {
    fail_call(cudaErrorInvalidMemcpyDirection, "the direction is unknown", "use cudaMemcpyDefault");
  }
  const bool to_device = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice;
  const bool from_device = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
  const UnplacedFinding mistake{
      Kind::wrong_direction,
      std::string("the direction given does not fit a copy from ") + name_of(copy.source_memory) +
          " to " + name_of(copy.memory) + " memory",
      "the destination comes first, then the source; make the direction match"};
  if ((to_device && copy.memory == Memory::pageable) ||
      (from_device && copy.source_memory == Memory::pageable)) {
    fail_as_mistake(cudaErrorInvalidValue, mistake);
  }
  if ((!to_device && copy.memory == Memory::device) ||
      (!from_device && copy.source_memory == Memory::device)) {
    runtime().findings.report(copy.site, mistake);
  }
}

// A copy onto itself changes nothing, and rows may interleave.
void check_overlap(const Operation& copy, const Box& to, const Box& from) {
  const Address distance = std::max(to.start, from.start) - std::min(to.start, from.start);
  if (distance == 0 || distance >= to.extent.width) return;
  runtime().findings.report(
      copy.site, {Kind::wrong_argument,
                  copy.call + " copies " + bytes_text(to.extent.width) + " to a place only " +
                      bytes_text(distance) + " from their source, so the two overlap",
                  "a GPU copies the bytes in no fixed order: copy into a second buffer"});
}

void run_copy(Operation& operation, const Box& to, const Box& from, cudaMemcpyKind kind, bool async,
              bool in_graph) {
  Runtime& r = runtime();
  operation.bytes = to.bytes();
  operation.memory = checked_memory(to, writing);
  operation.source_memory = checked_memory(from, reading);
  check_direction(operation, kind);
  check_overlap(operation, to, from);
  operation.blocks_host =
      async ? !in_graph && is_host(operation.memory) && is_host(operation.source_memory)
            : operation.memory != Memory::device || operation.source_memory != Memory::device;
  const std::vector<Range> read = rows_to_touch(from);
  const std::vector<Range> written = rows_to_touch(to);
  Footprint footprint(read, written);
  // A local variable's address is soon used for another one, which would look like a race.
  if (operation.source_memory == Memory::pageable && !r.host_heap.holds(from.start))
    footprint.ranges[reading] = {};
  const std::vector<Handle> joined = streams_joined_by(operation);
  for (const Handle other : joined) r.queue.order.stream_waits_for_stream(operation.stream, other);
  r.queue.add(operation, footprint);
  for (const Handle other : joined) r.queue.order.stream_waits_for_stream(other, operation.stream);
  if (const Buffer* target = r.buffers.at(to.start))
    r.device_variables.note_write(*target, operation.site);
  for (std::size_t i = 0; i < written.size(); ++i)
    std::memmove(pointer_to(written[i].begin), pointer_to(read[i].begin), written[i].size());
  for (std::size_t i = 0; i < written.size() && r.findings.is_holding(); ++i)
    r.scrutiny.stores.note_copy(written[i], read[i].begin);
  if (!written.empty()) r.copied_garbage.note_writes(operation, written, read);
  if (operation.blocks_host) r.queue.wait_for_stream(operation.stream);
}

void submit_copy(Operation& operation, const Box& to, const Box& from, cudaMemcpyKind kind,
                 OnStream stream) {
  operation.stream = runtime().handles.stream(stream.value_or(nullptr));
  const NotedRooms rooms = check_noted_arguments(operation, to.start, from.start, to.bytes(), kind);
  if (to.bytes() == 0) return;
  operation.address = to.start;
  operation.source = from.start;
  require_room_in_variable(rooms, to.span(), writing);
  require_room_in_variable(rooms, from.span(), reading);
  const bool in_graph =
      runtime().captures.status_of(operation.stream) != cudaStreamCaptureStatusNone;
  runtime().submit(operation, [=](Operation& copy) {
    run_copy(copy, to, from, kind, stream.has_value(), in_graph);
  });
}

cudaError_t copy_3d(const char* name, const cudaMemcpy3DParms* given, OnStream stream = {}) {
  return call(name, Op::copy, [&](Operation& operation) {
    require_argument(given != nullptr, "the parameters are null");
    submit_copy(operation, {given->dstPtr, given->dstPos, given->extent},
                {given->srcPtr, given->srcPos, given->extent}, given->kind, stream);
  });
}

cudaError_t copy_symbol(const char* name, const void* symbol, Access access, const void* other,
                        std::size_t bytes, std::size_t offset, cudaMemcpyKind kind,
                        OnStream stream = {}) {
  return call(name, Op::copy, [&](Operation& operation) {
    const Range variable = runtime().modules.variable(symbol);
    if (offset > variable.size() || bytes > variable.size() - offset) {
      fail_as_mistake(cudaErrorInvalidValue,
                      {Kind::out_of_bounds,
                       "it copies past the end of a symbol of " + bytes_text(variable.size()),
                       "copy at most sizeof the variable"});
    }
    const Box inside(pointer_to(variable.begin + offset), bytes);
    const Box outside(other, bytes);
    submit_copy(operation, access == writing ? inside : outside,
                access == writing ? outside : inside, kind, stream);
  });
}

Body prepare_copy_node(Operation& operation, const Box& to, const Box& from, cudaMemcpyKind kind) {
  require_argument(to.bytes() != 0, "it copies no bytes");
  checked_memory(to, writing);
  checked_memory(from, reading);
  operation.address = to.start;
  operation.source = from.start;
  return [=](Operation& copy) { run_copy(copy, to, from, kind, true, true); };
}

}  // namespace

cudaError_t cudacpu::copy_box(const char* name, const Box& to, const Box& from, cudaMemcpyKind kind,
                              OnStream stream) {
  return call(name, Op::copy,
              [&](Operation& operation) { submit_copy(operation, to, from, kind, stream); });
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return copy_box(__func__, {to, bytes}, {from, bytes}, kind);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return copy_box(__func__, {to, bytes}, {from, bytes}, kind, stream);
}

cudaError_t cudaMemcpyPeer(void* to, int /*to_device*/, const void* from, int /*from_device*/,
                           size_t bytes) {
  return copy_box(__func__, {to, bytes}, {from, bytes}, cudaMemcpyDeviceToDevice);
}

cudaError_t cudaMemcpyPeerAsync(void* to, int /*to_device*/, const void* from, int /*from_device*/,
                                size_t bytes, cudaStream_t stream) {
  return copy_box(__func__, {to, bytes}, {from, bytes}, cudaMemcpyDeviceToDevice, stream);
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                         size_t width, size_t height, cudaMemcpyKind kind) {
  return copy_box(__func__, {to, to_pitch, width, height}, {from, from_pitch, width, height}, kind);
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t width, size_t height, cudaMemcpyKind kind,
                              cudaStream_t stream) {
  return copy_box(__func__, {to, to_pitch, width, height}, {from, from_pitch, width, height}, kind,
                  stream);
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* given) { return copy_3d(__func__, given); }

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* given, cudaStream_t stream) {
  return copy_3d(__func__, given, stream);
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                               cudaMemcpyKind kind) {
  return copy_symbol(__func__, symbol, writing, from, bytes, offset, kind);
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes,
                                    size_t offset, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_symbol(__func__, symbol, writing, from, bytes, offset, kind, stream);
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset,
                                 cudaMemcpyKind kind) {
  return copy_symbol(__func__, symbol, reading, to, bytes, offset, kind);
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_symbol(__func__, symbol, reading, to, bytes, offset, kind, stream);
}

cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
  return call(__func__, [&](Operation&) {
    output(pointer) = pointer_to(runtime().modules.variable(symbol).begin);
  });
}

cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol) {
  return call(__func__,
              [&](Operation&) { output(bytes) = runtime().modules.variable(symbol).size(); });
}

cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                   const cudaGraphNode_t* dependencies, size_t count,
                                   const cudaMemcpy3DParms* given) {
  return add_node(
      __func__, Op::copy, {node, graph, dependencies, count}, [&](Operation& operation) {
        require_argument(given != nullptr, "the parameters are null");
        return prepare_copy_node(operation, {given->dstPtr, given->dstPos, given->extent},
                                 {given->srcPtr, given->srcPos, given->extent}, given->kind);
      });
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* node, cudaGraph_t graph,
                                     const cudaGraphNode_t* dependencies, size_t count, void* to,
                                     const void* from, size_t bytes, cudaMemcpyKind kind) {
  return add_node(__func__, Op::copy, {node, graph, dependencies, count},
                  [&](Operation& operation) {
                    return prepare_copy_node(operation, {to, bytes}, {from, bytes}, kind);
                  });
}
