// Usage: on_opencl KERNELS.h PLATFORM full|small
// Exits with 77 where no OpenCL platform has PLATFORM in its name.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <fstream>
#include <sstream>

#include "cases.h"

namespace {

void require_success(cl_int status) {
  if (status == CL_SUCCESS) return;
  std::fprintf(stderr, "bench: OpenCL answers %d\n", status);
  std::exit(1);
}

cl_device_id device_of(const char* wanted) {
  std::array<cl_platform_id, 16> platforms = {};
  clGetPlatformIDs(platforms.size(), platforms.data(), nullptr);
  for (cl_platform_id platform : platforms) {
    if (platform == nullptr) break;
    char name[256] = "";
    cl_device_id device = nullptr;
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, nullptr);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr);
    if (std::strstr(name, wanted) != nullptr && device != nullptr) return device;
  }
  std::exit(77);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  cl_device_id cpu = device_of(argv[2]);
  cl_context context = clCreateContext(nullptr, 1, &cpu, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueue(context, cpu, 0, nullptr);
  const std::string source = (std::ostringstream() << std::ifstream(argv[1]).rdbuf()).str();
  const char* text = source.c_str();
  cl_program program = clCreateProgramWithSource(context, 1, &text, nullptr, nullptr);
  require_success(clBuildProgram(program, 1, &cpu, "", nullptr, nullptr));

  const bool small = std::strcmp(argv[3], "small") == 0;
  const std::size_t bytes = (small ? most_floats / 64 : most_floats) * sizeof(float);
  std::vector<float> values = all_inputs();
  std::array<cl_mem, 3> arrays = {};
  for (cl_mem& array : arrays)
    array = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, values.data(), nullptr);

  Device device;
  device.clear_results = [&] {
    const float zero = 0;
    require_success(
        clEnqueueFillBuffer(queue, arrays[2], &zero, sizeof zero, 0, bytes, 0, nullptr, nullptr));
    require_success(clFinish(queue));
  };
  device.run = [&](const Case& tried) {
    cl_kernel kernel = clCreateKernel(program, tried.name.c_str(), nullptr);
    for (cl_uint i = 0; i < arrays.size(); ++i)
      require_success(
          clSetKernelArg(kernel, i, sizeof(cl_mem), static_cast<const void*>(&arrays[i])));
    require_success(clSetKernelArg(kernel, 3, sizeof tried.n, &tried.n));
    const std::size_t block[] = {tried.block[0], tried.block[1]};
    const std::size_t threads[] = {tried.grid[0] * block[0], tried.grid[1] * block[1]};
    require_success(
        clEnqueueNDRangeKernel(queue, kernel, 2, nullptr, threads, block, 0, nullptr, nullptr));
    require_success(clFinish(queue));
    clReleaseKernel(kernel);
  };
  device.fetch_results = [&](std::vector<float>& results) {
    require_success(clEnqueueReadBuffer(queue, arrays[2], CL_TRUE, 0,
                                        results.size() * sizeof(float), results.data(), 0, nullptr,
                                        nullptr));
  };
  time_all(device, small, "");
}
