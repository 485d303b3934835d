// scripts/lab doctor builds and runs this. It prints the diagnosis that a lab would give.
#include "harness/platform/diagnosis.h"
#include "harness/platform/probe_kernel.h"

int main() {
  int count = 0;
  cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess) status = course::launch_probe_kernel();
  if (status == cudaSuccess) {
    printf("ok\n");
    return 0;
  }
  const course::Diagnosis diagnosis = course::diagnose(status);
  printf("%s\n%s\n%s\n", diagnosis.id.c_str(), diagnosis.cause.c_str(), diagnosis.fix.c_str());
  return 0;
}
