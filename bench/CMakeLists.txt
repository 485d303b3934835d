# Built on request, by `scripts/lab bench`.
add_executable(bench EXCLUDE_FROM_ALL)
if(labs_backend STREQUAL "gpu")
  labs_cuda_sources(bench gpu_bench.cu)
  target_link_libraries(bench PUBLIC labs_harness)
else()
  labs_cuda_sources(bench cpu_bench.cu)
  # The same loop without the checks, to show what they cost.
  add_library(bench_plain_loop STATIC EXCLUDE_FROM_ALL plain_loop.cpp)
  target_compile_options(bench_plain_loop PRIVATE -O2)
  target_include_directories(bench_plain_loop PRIVATE ../common)
  target_link_libraries(bench PUBLIC bench_plain_loop labs_harness)
endif()
