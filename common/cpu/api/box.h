// The memory that a copy or a memset names.
#pragma once

#include "cpu/api/runtime.h"

namespace cudacpu {

// Rows of bytes, in slices.
struct Box {
  Box(const void* start, std::size_t bytes) : Box(start, bytes, bytes, 1) {}
  Box(const void* start, std::size_t pitch, std::size_t width, std::size_t height)
      : start(address_of(start)), pitch(pitch), extent{width, height, 1} {}
  Box(const cudaPitchedPtr& whole, cudaPos corner, cudaExtent extent)
      : start(address_of(whole.ptr) + (corner.z * whole.ysize + corner.y) * whole.pitch + corner.x),
        pitch(whole.pitch),
        slice_pitch(whole.pitch * whole.ysize),
        extent(extent) {}

  std::size_t row_count() const { return extent.height * extent.depth; }
  std::size_t bytes() const { return extent.width * row_count(); }

  Range row(std::size_t number) const {
    const Address begin =
        start + number / extent.height * slice_pitch + number % extent.height * pitch;
    return {begin, begin + extent.width};
  }

  Range span() const { return {start, row(row_count() - 1).end}; }

  std::vector<Range> rows() const {
    std::vector<Range> all(row_count());
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = row(i);
    return all;
  }

  Address start;
  std::size_t pitch;
  std::size_t slice_pitch = 0;
  cudaExtent extent;
};

// A stream, or none for the calls whose names do not end in Async.
using OnStream = std::optional<cudaStream_t>;

// A whole call that copies.
cudaError_t copy_box(const char* name, const Box& to, const Box& from, cudaMemcpyKind kind,
                     OnStream stream = {});

inline bool is_host(Memory memory) { return memory != Memory::device && memory != Memory::managed; }

inline Memory checked_memory(const Box& box, Access access) {
  require_argument(box.start != 0, "a pointer is null");
  if (box.pitch < box.extent.width) {
    fail_call(cudaErrorInvalidPitchValue, "a row is wider than its pitch",
              "give both the width and the pitch in bytes");
  }
  const std::string action = std::string("it ") + verb(access);
  const Buffer* buffer = runtime().buffers.at(box.start);
  if (buffer == nullptr) {
    Range unused;
    if (const std::string name = runtime().modules.variable_around(box.start, unused);
        !name.empty()) {
      fail_as_mistake(
          cudaErrorInvalidValue,
          {Kind::device_variable_on_host,
           "on the host, " + name + " names a stand-in and not the variable on the device",
           "use cudaMemcpyToSymbol or cudaMemcpyFromSymbol, or get its address with "
           "cudaGetSymbolAddress"});
    }
    runtime().host_heap.require_inside_block(box.span(), action);
    return Memory::pageable;
  }
  if (const auto mistake = buffer->check_call(box.span(), action))
    fail_as_mistake(cudaErrorInvalidValue, *mistake);
  return buffer->memory;
}

inline std::vector<Range> rows_to_touch(const Box& box) {
  return runtime().has_no_data() || runtime().scrutiny.far_reach ? std::vector<Range>()
                                                                 : box.rows();
}

}  // namespace cudacpu
