#include "cpu/api/pointer_arguments.h"

#include <algorithm>
#include <cstring>

#include "cpu/api/runtime.h"

// The linker's marks around the host's global and static variables.
extern "C" char __data_start[], _end[];

namespace cudacpu {
namespace {

Address word_at(const GridRequest& request, std::size_t offset) {
  Address word = 0;
  std::memcpy(&word, &request.parameters[offset], sizeof word);
  return word;
}

std::vector<Launch::Pointer> pointer_arguments(const GridRequest& request,
                                               const LoadedKernel& kernel) {
  const std::vector<ptx::Parameter>& parameters = kernel.code->function->parameters;
  std::vector<Launch::Pointer> pointers;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].bytes != sizeof(Address)) continue;
    const Address address = word_at(request, parameters[i].offset);
    const Buffer* buffer = runtime().buffers.at(address);
    pointers.push_back({i, address, buffer});
    if (buffer != nullptr || !Range{address_of(__data_start), address_of(_end)}.holds(address))
      continue;
    runtime().findings.report(
        request.launch.site,
        {Kind::host_pointer_on_device,
         "argument " + std::to_string(i + 1) + " of kernel " + kernel.name +
             " is the host's address of a global or static variable",
         "pass a pointer from cudaMalloc; name a __device__ variable in the kernel"});
  }
  return pointers;
}

std::vector<Launch::Member> pointer_members(const GridRequest& request,
                                            const LoadedKernel& kernel) {
  const std::vector<ptx::Parameter>& parameters = kernel.code->function->parameters;
  std::vector<Launch::Member> members;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].bytes <= sizeof(Address)) continue;
    int number = 0;
    for (std::size_t at = 0; at + sizeof(Address) <= parameters[i].bytes; at += sizeof(Address)) {
      const Address address = word_at(request, parameters[i].offset + at);
      if (const Buffer* buffer = runtime().buffers.at(address))
        members.push_back({++number, {i, address, buffer}});
    }
  }
  return members;
}

std::vector<const Buffer*> inputs_of(const GridRequest& request) {
  const auto& stored_through = request.kernel->parameters_stored_through;
  if (!stored_through) return {};
  std::vector<const Buffer*> inputs;
  const auto consider = [&](const Buffer* buffer) {
    // A variable can be written by its name, and registered memory from its neighbour.
    if (buffer != nullptr && buffer->variable.empty() && buffer->memory != Memory::registered)
      inputs.push_back(buffer);
  };
  for (const Launch::Pointer& pointer : request.launch.pointers) consider(pointer.buffer);
  for (const Launch::Member& member : request.launch.members) consider(member.pointer.buffer);
  for (const std::size_t offset : *stored_through) {
    if (offset + sizeof(Address) > request.parameters.size()) return {};
    const Address word = word_at(request, offset);
    const Buffer* output = runtime().buffers.at(word);
    // No size is so large. It may be a pointer that was moved, or the way to another buffer.
    if (output == nullptr && word >= reach_of_an_index / sizeof(Address)) return {};
    inputs.erase(std::remove(inputs.begin(), inputs.end(), output), inputs.end());
  }
  return inputs;
}

}  // namespace

void note_pointer_arguments(GridRequest& request, const LoadedKernel& kernel) {
  request.launch.pointers = pointer_arguments(request, kernel);
  request.launch.members = pointer_members(request, kernel);
  request.launch.inputs = inputs_of(request);
}

}  // namespace cudacpu
