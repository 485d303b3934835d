#include "cases.h"

__constant__ int weights[4];

// device-variable-on-host: cudaMemcpyToSymbol(weights
ON_HOST(device_variable_set_by_name) {
  int* volatile place = weights;
  place[2] = 1;  // !
}

// device-variable-on-host: cudaGetSymbolAddress
ON_HOST(device_variable_in_a_copy) {
  cudaMemcpy(weights, ones, sizeof weights, cudaMemcpyDeviceToDevice);  // !
}

// wrong-argument: pass host without the &
ON_HOST(address_of_host_pointer) {
  int cells[n];
  int* host = cells;
  cudaMemcpy(static_cast<void*>(&host), ones, sizeof cells, cudaMemcpyDeviceToHost);  // !
}

// wrong-argument: pass zeros without the &
ON_HOST(address_of_device_pointer) {
  const double value = 1;
  cudaMemcpy((void*)&zeros, &value, sizeof value, cudaMemcpyHostToDevice);  // !
}

// wrong-argument: sizeof(fresh)
ON_HOST(size_of_pointer) {
  cudaMemset(fresh, 0, sizeof(fresh));  // !  NOLINT(bugprone-sizeof-expression)
}

// wrong-argument: floating-point value 0.5
ON_HOST(float_for_a_byte) {
  const float half = 0.5F;
  cudaMemsetAsync(fresh, half, n);  // !  NOLINT(bugprone-narrowing-conversions)
}

ON_HOST(arguments_that_only_look_wrong) {
  int pair[2] = {1, 2};
  struct {
    int* first;
    int* second;
  } both = {ones, zeros};
  cudaMemcpy(fresh, pair, sizeof(pair), cudaMemcpyHostToDevice);
  cudaMemcpy(fresh, static_cast<void*>(&ones), sizeof(int*), cudaMemcpyHostToDevice);
  cudaMemcpy(fresh, &both, sizeof both, cudaMemcpyHostToDevice);
  cudaMemcpy(fresh, pair, sizeof pair[0], cudaMemcpyHostToDevice);
  cudaMemcpyToSymbol(weights, pair, sizeof pair);
  cudaMemset(fresh, 0.0F, n);  // NOLINT(bugprone-narrowing-conversions)
}
