find_package(GTest REQUIRED)
include(GoogleTest)

# One source, built for whichever backend this is. Each case runs in a process of its own.
add_executable(conformance)
labs_cuda_sources(conformance conformance/main.cu)
target_link_libraries(conformance PUBLIC GTest::gtest labs_harness)
gtest_discover_tests(conformance TEST_PREFIX "${labs_backend}." DISCOVERY_MODE PRE_TEST)

if(labs_backend STREQUAL "cpu")
  file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
  add_executable(unit_tests ${unit_sources})
  target_link_libraries(unit_tests PRIVATE GTest::gtest_main labs_harness cudacpu_source_tools)
  target_compile_options(unit_tests PRIVATE ${labs_warnings})
  set_target_properties(unit_tests PROPERTIES UNITY_BUILD ON)
  gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST)

  add_executable(ordering_property)
  labs_cuda_sources(ordering_property property/random_streams.cu property/random_graphs.cu property/random_kernels.cu
                    property/random_grids.cu)
  target_link_libraries(ordering_property PUBLIC GTest::gtest_main)
  gtest_discover_tests(ordering_property DISCOVERY_MODE PRE_TEST)
endif()
