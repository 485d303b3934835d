// Runs the case that the argument names.
#include "cases.h"

int main(int /*count*/, char** arguments) {
  int* buffers[3] = {};
  for (int*& buffer : buffers) cudaMalloc(&buffer, n * sizeof(int));
  int ones[n];
  for (int& one : ones) one = 1;
  cudaMemcpy(buffers[0], ones, sizeof ones, cudaMemcpyHostToDevice);
  cudaMemset(buffers[1], 0, sizeof ones);
  cases().at(arguments[1])(buffers[0], buffers[1], buffers[2]);
  cudaDeviceSynchronize();
  for (int* buffer : buffers) cudaFree(buffer);
}
