// Stream capture: work that is written down as a graph, and not run.
#pragma once

#include <functional>
#include <list>
#include <map>
#include <thread>
#include <vector>

#include "cpu/api/handles.h"

namespace cudacpu {

using Body = std::function<void(Operation&)>;

struct GraphNode {
  Operation operation;  // its stream is the default one if it is to run on the graph's own
  Body work;
};

using Graph = std::vector<GraphNode>;

class Captures {
 public:
  Captures(Handles& handles, Queue& queue) : handles_(handles), queue_(queue) {}

  void begin(Handle stream, cudaStreamCaptureMode how);
  Graph end(Handle stream);
  cudaStreamCaptureStatus status_of(Handle stream);

  // Each returns false if no capture is concerned, and the call has to run as usual.
  bool take_work(const Operation& operation, const Body& work);
  bool take_record(const Operation& operation);
  bool take_wait(const Operation& operation);

  // Fail the call and spoil the capture: a graph cannot wait for the host, or make it wait.
  void forbid_on(Handle stream);
  void forbid_on_device(int device);
  void forbid_unsafe_call();  // one that only the capture's mode can allow
  void forbid_captured_event(Handle event, bool spoils = true);

 private:
  struct Branch {
    Handle stands_for;  // the stream that its nodes run on
    Ticket newest = {};
  };

  struct Capture {
    Handle origin;
    cudaStreamCaptureMode how;
    std::thread::id thread;
    std::map<Handle, Branch> branches = {};
    std::map<Handle, Handle> events =
        {};  // each stands for the newest record of the program's event
    course::StreamOrder order = {};
    Graph graph = {};
    bool spoilt = false;
  };

  Capture* capture_of(Handle stream);
  void add_node(Capture& capture, Operation operation, const Body& work);

  Handles& handles_;
  Queue& queue_;
  std::list<Capture> captures_;
};

}  // namespace cudacpu
