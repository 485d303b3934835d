// Measures the constants of a card file, and prints them as JSON. It uses no managed memory.
#include <iostream>

#include "calibration/stopwatch.h"

namespace {

double attribute(cudaDeviceAttr which) {
  int value = 0;
  CUDA_CHECK(cudaDeviceGetAttribute(&value, which, 0));
  return value;
}

__global__ void spin(long long cycles) {
  const long long start = clock64();
  while (clock64() - start < cycles) {
  }
}

}  // namespace

void course::model::hold_the_card() { spin<<<1, 1>>>(6'000'000); }

int main() {
  using namespace course::model;
  cudaDeviceProp device{};
  CUDA_CHECK(cudaGetDeviceProperties(&device, 0));
  Card card;
  card.schema = card_schema;
  card.card = device.name;
  card.properties = {attribute(cudaDevAttrMultiProcessorCount),
                     attribute(cudaDevAttrL2CacheSize),
                     static_cast<double>(device.totalGlobalMem),
                     attribute(cudaDevAttrAsyncEngineCount),
                     attribute(cudaDevAttrClockRate),
                     attribute(cudaDevAttrMemoryClockRate),
                     attribute(cudaDevAttrGlobalMemoryBusWidth),
                     attribute(cudaDevAttrMaxThreadsPerMultiProcessor),
                     attribute(cudaDevAttrMaxBlocksPerMultiprocessor),
                     attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor)};
  calibrate_calls(card);
  calibrate_sm(card);
  calibrate_memory(card);
  calibrate_link(card);
  std::cout << course::to_json(card).dump() << '\n';
}
