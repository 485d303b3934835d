// Names for what a kernel touches, as its source has them.
#pragma once

#include <optional>
#include <string>

#include "cpu/core/launch.h"

namespace cudacpu {

// What a kernel's parameter points to.
struct Pointee {
  std::size_t bytes = 0;  // 0 for a type that is not known here
  std::size_t vector_alignment = 1;
};

Pointee pointee_of(const Launch& launch, const Launch::Pointer& pointer);

// Such as "element 17 of u". `buffer` is null for shared memory.
std::string element_text(const Launch& launch, const Buffer* buffer, Address address,
                         std::size_t accessed_bytes);

// The nearest of the launch's pointers into the buffer that is not past `address`.
std::optional<Address> pointer_before(const Launch& launch, const Buffer* buffer, Address address);

// By the type of the kernel's parameter, where that tells.
std::size_t element_bytes_of(const Launch& launch, const Buffer& buffer,
                             std::size_t accessed_bytes);

// False where a parameter says that its elements are structs, for which there is no atomic.
bool holds_numbers(const Launch& launch, const Buffer& buffer);

bool is_dynamic_shared(const Launch& launch, Address address);

// Where the shared array around `address` begins.
Address shared_array_of(const Launch& launch, Address address);

// What a buffer's writers left out, as a clause and a fix. `offset` is one such byte.
UnplacedFinding explain_gaps(const Buffer& buffer, std::size_t offset);

std::string advice_on_pitch(const Buffer& buffer);

}  // namespace cudacpu
