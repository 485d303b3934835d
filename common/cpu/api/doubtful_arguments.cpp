#include "cpu/api/doubtful_arguments.h"

#include "base/text.h"

namespace cudacpu {
namespace {

struct Notes {
  std::array<std::pair<Address, const char*>, 2> addresses_of_pointers = {};
  const char* sized_pointer = nullptr;
  double fill = 0;
  NotedRooms rooms = {};
};

thread_local Notes notes;

// The bytes from `address` to the end of its buffer, or all there are if that is unknown.
std::size_t room_at(Address address) {
  const Buffer* buffer = runtime().buffers.at(address);
  if (buffer == nullptr || !buffer->bytes.holds(address)) return ~std::size_t{0};
  return buffer->bytes.end - address;
}

[[noreturn]] void refuse_call(const Operation& operation, const std::string& what,
                              const std::string& fix) {
  runtime().findings.report(operation.site, {Kind::wrong_argument, operation.call + what, fix});
  throw CallError{cudaErrorInvalidValue, std::nullopt};
}

}  // namespace

void require_room_in_variable(const NotedRooms& rooms, Range range, Access access) {
  Runtime& r = runtime();
  Range unused;
  // These have explanations of their own.
  if (r.host_heap.holds(range.begin) || !r.modules.variable_around(range.begin, unused).empty())
    return;
  for (const Range room : rooms) {
    if (room.begin != range.begin || room.holds(range)) continue;
    fail_as_mistake(cudaErrorInvalidValue,
                    {Kind::out_of_bounds,
                     std::string("it ") + verb(access) + " " + bytes_text(range.size()) +
                         " of a host variable that has room for " + bytes_text(room.size()),
                     "give the array the same length and element type as the buffer, or copy only "
                     "sizeof the array"});
  }
}

NotedRooms check_noted_arguments(const Operation& operation, Address to, Address from,
                                 std::size_t bytes, cudaMemcpyKind kind) {
  using course::text;
  Runtime& r = runtime();
  const Notes noted = std::exchange(notes, {});
  for (const auto& [address, name] : noted.addresses_of_pointers) {
    if (name == nullptr || (address != to && address != from)) continue;
    const bool meant_for_device =
        kind == cudaMemcpyDeviceToDevice ||
        kind == (address == to ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost);
    // Copying the pointer itself is a thing that programs do.
    if (r.buffers.at(address) != nullptr || (bytes == sizeof(void*) && !meant_for_device)) continue;
    refuse_call(
        operation,
        text(" is given &", name,
             ", the place of the pointer itself, and not the memory that it points to"),
        text("pass ", name, " without the &; only cudaMalloc takes the address of a pointer"));
  }
  if (const char* name = noted.sized_pointer) {
    const std::size_t room = std::min(room_at(to), room_at(from));
    const std::string what =
        text(" is given sizeof(", name,
             "), which is the 8 bytes of a pointer, and not the size of what it points to");
    const std::string fix =
        text("give the size as n * sizeof(*", name, "), and pass n along with the pointer");
    if (bytes > room) refuse_call(operation, what, fix);
    if (bytes == sizeof(void*) && room > bytes)
      r.findings.report(operation.site, {Kind::wrong_argument, operation.call + what, fix});
  }
  if (noted.fill != 0) {
    r.findings.report(
        operation.site,
        {Kind::wrong_argument,
         text(operation.call, " is given the floating-point value ", noted.fill,
              ", but it sets each byte, and to a whole number"),
         "it can fill floats with 0 and nothing else: use a kernel, or copy a filled host array"});
  }
  return noted.rooms;
}

// See cudacpu/prelude.h.
extern "C" {

void cudacpu_note_address_of_pointer(const volatile void* address, const char* name) {
  notes.addresses_of_pointers = {{{address_of(address), name}, notes.addresses_of_pointers[0]}};
}

void cudacpu_note_size_of_pointer(const char* name) { notes.sized_pointer = name; }
void cudacpu_note_room(const volatile void* start, std::size_t bytes) {
  if (bytes != ~std::size_t{0}) notes.rooms = {range_at(start, bytes), notes.rooms[0]};
}

void cudacpu_note_fill(double value) { notes.fill = value; }

}  // extern "C"

}  // namespace cudacpu
