// Graphs, as far as they come from capturing a stream.
#include "cpu/api/runtime.h"

using namespace cudacpu;

namespace {

Graph& graph_of(const void* handle) { return find_handle(runtime().graphs, handle, "graph"); }

template <class GraphHandle>
void give_graph(GraphHandle* out, Graph graph) {
  const Handle handle = runtime().handles.make();
  output(out) = reinterpret_cast<GraphHandle>(handle);
  runtime().graphs[handle] = std::move(graph);
}

cudaError_t instantiate(const char* name, cudaGraphExec_t* executable, cudaGraph_t graph) {
  return call(name, [&](Operation&) {
    runtime().captures.forbid_unsafe_call();
    give_graph(executable, graph_of(graph));
  });
}

cudaError_t destroy_graph(const char* name, const void* handle) {
  return call_despite_fault(name, [&](Operation&) {
    graph_of(handle);
    runtime().graphs.erase(address_of(handle));
  });
}

// A copy keeps the address, not the values. The stack below the launch's own frame is nobody's.
void check_for_dead_locals(const Graph& graph, Address frame) {
  const Range dead{frame - (128 << 10), frame};  // a thread's stack is no smaller
  for (const GraphNode& node : graph) {
    const Operation& copy = node.operation;
    if (copy.op != Op::copy || !(dead.holds(copy.source) || dead.holds(copy.address))) continue;
    runtime().findings.report(
        copy.site,
        {Kind::use_after_free,
         copy.call + " was captured with the address of a local variable, and its function has "
                     "returned by the time that the graph runs",
         "give the copy memory that lasts as long as the graph, such as from cudaMallocHost",
         "the graph was launched", CallSite::here()});
  }
}

void replay(const Graph& graph, Handle stream) {
  for (const GraphNode& node : graph) {
    Operation operation = node.operation;
    if (operation.stream == course::default_stream) operation.stream = stream;
    node.work(operation);
    runtime().note(operation, true);
  }
}

}  // namespace

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode how) {
  return call(__func__,
              [&](Operation&) { runtime().captures.begin(runtime().handles.stream(stream), how); });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return call(__func__, [&](Operation&) {
    output(graph) = nullptr;
    give_graph(graph, runtime().captures.end(runtime().handles.stream(stream)));
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return call(__func__, [&](Operation&) {
    output(status) = runtime().captures.status_of(runtime().handles.stream(stream));
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long /*flags*/) {
  return instantiate(__func__, executable, graph);
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long /*flags*/) {
  return instantiate(__func__, executable, graph);
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  return call(__func__, [&](Operation&) { give_graph(clone, graph_of(graph)); });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return call(__func__, [&](Operation&) {
    if (nodes != nullptr) runtime().stop_at_unsupported("handles of a graph's nodes");
    output(count) = 0;
    for (const GraphNode& node : graph_of(graph))
      *count += node.operation.event == 0 ? 1 : 0;  // events are edges
  });
}

cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t /*stream*/) {
  return call(__func__, [&](Operation&) { graph_of(executable); });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  const Address frame = address_of(__builtin_dwarf_cfa());
  return call(__func__, [&](Operation&) {
    Runtime& r = runtime();
    const Handle handle = r.handles.stream(stream);
    r.captures.forbid_on(handle);
    if (r.timing != nullptr) r.timing->clock.host_spends(r.timing->card.calls.launch);
    check_for_dead_locals(graph_of(executable), frame);
    replay(graph_of(executable), handle);
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return destroy_graph(__func__, graph); }
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return destroy_graph(__func__, executable);
}
