# Built on request, by `scripts/lab bench`.
add_executable(bench EXCLUDE_FROM_ALL)
if(labs_backend STREQUAL "gpu")
  labs_cuda_sources(bench gpu_bench.cu)
  target_link_libraries(bench PUBLIC labs_harness)

  add_executable(bench_kernels EXCLUDE_FROM_ALL)
  labs_cuda_sources(bench_kernels kernels_bench.cu)
  target_link_libraries(bench_kernels PUBLIC labs_harness)

  add_executable(bench_cublas EXCLUDE_FROM_ALL)
  labs_cuda_sources(bench_cublas cublas_bench.cu)
  target_link_libraries(bench_cublas PUBLIC labs_harness)
  target_include_directories(bench_cublas PRIVATE ../labs/16_tensor_cores)
  target_compile_options(bench_cublas PRIVATE ${labs_for_sm_90a})
  find_library(LABS_CUBLAS cublas HINTS ${toolkit_roots} PATH_SUFFIXES ${toolkit_folders} NO_DEFAULT_PATH)
  if(LABS_CUBLAS)
    target_compile_definitions(bench_cublas PRIVATE BENCH_HAS_CUBLAS)
    target_link_libraries(bench_cublas PUBLIC "${LABS_CUBLAS}")
  endif()

  # torch_softmax.py loads this, so that the solution and PyTorch take turns in one process.
  add_library(bench_softmax MODULE EXCLUDE_FROM_ALL)
  labs_cuda_sources(bench_softmax for_pytorch.cu)
  set_target_properties(bench_softmax PROPERTIES PREFIX "" SUFFIX ".so"
                        LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
else()
  labs_cuda_sources(bench cpu_bench.cu)
  # The same loop without the checks, to show what they cost.
  add_library(bench_plain_loop STATIC EXCLUDE_FROM_ALL plain_loop.cpp)
  target_compile_options(bench_plain_loop PRIVATE -O2)
  target_include_directories(bench_plain_loop PRIVATE ../common)
  target_link_libraries(bench PUBLIC bench_plain_loop labs_harness)
endif()
