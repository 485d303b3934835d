// The container in which nvcc embeds a file's device code in its object file.
#pragma once

#include <string_view>

namespace cudacpu::ptx {

struct DeviceCode {
  std::string_view ptx;           // empty unless it is there and not compressed
  std::string_view machine_code;  // an ELF file
};

// `wrapper` is what nvcc's start-up code registers.
DeviceCode unpack(const void* wrapper);

// What ptxas gave each thread of a kernel, or 0. PTX itself has as many registers as it likes.
int registers_of(std::string_view machine_code, std::string_view kernel);

}  // namespace cudacpu::ptx
