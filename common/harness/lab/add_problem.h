// c = a + b on seeded inputs, in any kind of memory, with the right answer kept on the host.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "harness/lab/buffer.h"
#include "harness/lab/problem.h"
#include "harness/lab/verify.h"

namespace course {

class AddProblem {
 public:
  // How many floats past an aligned address a, b and c start.
  using Offsets = std::array<std::size_t, 3>;

  AddProblem(Memory memory, std::size_t n, std::uint64_t seed, Offsets offsets = {});

  std::size_t size() const { return n_; }
  std::size_t bytes() const { return size() * sizeof(float); }  // of one array
  Arrays arrays() const {
    return {a_.data() + offsets_[0], b_.data() + offsets_[1], c_.data() + offsets_[2]};
  }

  void poison() const;
  std::string mismatch() const;
  std::string checksum() const;
  Verifier verifier() const;

  std::vector<float> expected;  // a + b, until a lab with another formula changes it
  float tolerance = 0;          // for host memory

 private:
  std::size_t n_;
  Memory memory_;
  Offsets offsets_;
  Buffer<float> a_, b_, c_;
};

// The least that any way of adding host arrays must do. Neither waits.
void upload_inputs(Arrays host, Arrays device, std::size_t n);
void upload_inputs_through(Arrays host, std::size_t n, const Buffer<float>& workspace);

// Three uninitialised device arrays for a task to work in.
class DeviceArrays {
 public:
  explicit DeviceArrays(std::size_t n)
      : a_(Memory::device, n), b_(Memory::device, n), c_(Memory::device, n) {
    poison();
  }

  Arrays arrays() const { return {a_.data(), b_.data(), c_.data()}; }

  // So that a result left by an earlier run cannot stand in for a copy or kernel that was skipped.
  void poison() const {
    for (const Buffer<float>* buffer : {&a_, &b_, &c_}) buffer->poison();
  }

 private:
  Buffer<float> a_, b_, c_;
};

}  // namespace course
