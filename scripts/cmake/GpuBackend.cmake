# Builds .cu files with nvcc.
set(CMAKE_CUDA_STANDARD 17)
get_filename_component(nvcc_folder "${CMAKE_CUDA_COMPILER}" DIRECTORY)
set(toolkit_roots "${nvcc_folder}/.." "${CMAKE_CUDA_COMPILER_TOOLKIT_ROOT}")
# Debian's and Ubuntu's own toolkit is spread over /usr, with nvcc in /usr/lib/nvidia-cuda-toolkit.
list(TRANSFORM toolkit_roots REPLACE "/lib/nvidia-cuda-toolkit.*" "" OUTPUT_VARIABLE system_roots)
list(APPEND toolkit_roots ${system_roots})
set(toolkit_folders lib64 lib "lib/${CMAKE_LIBRARY_ARCHITECTURE}" "targets/${CMAKE_SYSTEM_PROCESSOR}-linux/lib" targets/sbsa-linux/lib extras/CUPTI/lib64)

add_library(labs_runtime INTERFACE)
target_include_directories(labs_runtime INTERFACE "${PROJECT_SOURCE_DIR}/common")
target_include_directories(labs_runtime SYSTEM INTERFACE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
find_library(LABS_CUDART cudart_static REQUIRED
             HINTS ${CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES} ${toolkit_roots} PATH_SUFFIXES ${toolkit_folders})
set(labs_link_tail "${LABS_CUDART}" -pthread -ldl -lrt)
target_link_libraries(labs_runtime INTERFACE ${labs_link_tail})

# CUPTI is opened at run time, so only its headers and its place are needed here.
find_path(LABS_CUPTI_INCLUDE cupti.h HINTS ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES} ${toolkit_roots}
          PATH_SUFFIXES include extras/CUPTI/include NO_DEFAULT_PATH)
find_library(LABS_CUPTI NAMES cupti libcupti.so.13 HINTS ${toolkit_roots} PATH_SUFFIXES ${toolkit_folders} NO_DEFAULT_PATH)
if(LABS_CUPTI_INCLUDE AND LABS_CUPTI)
  target_include_directories(labs_runtime SYSTEM INTERFACE "${LABS_CUPTI_INCLUDE}")
  set_source_files_properties(common/gpu/cupti.cpp PROPERTIES
                              COMPILE_DEFINITIONS "LABS_CUPTI_LIBRARY=\"${LABS_CUPTI}\"")
else()
  # Another toolkit's cupti.h may be on the compiler's path, and would not compile with this one.
  set_source_files_properties(common/gpu/cupti.cpp PROPERTIES COMPILE_DEFINITIONS LABS_WITHOUT_CUPTI)
  message(STATUS "Labs: this toolkit has no CUPTI, so checks on technique will skip")
endif()

# -g1 and no tail calls let a failed check name the line of a call.
list(JOIN labs_warnings "," host_warnings)
set(labs_cuda_flags -O2 -lineinfo "-Xcompiler=-g1,-fno-optimize-sibling-calls,${host_warnings}")
if(LABS_WARNINGS_AS_ERRORS)
  list(APPEND labs_cuda_flags -Werror=all-warnings)
endif()
set(labs_object_guard "")
if(NOT LABS_MANAGED_MEMORY)
  message(STATUS "Labs: managed memory is off")
  target_compile_definitions(labs_runtime INTERFACE LABS_MANAGED_MEMORY_OFF)
  list(APPEND labs_cuda_flags -DLABS_MANAGED_MEMORY_OFF --pre-include=managed_off.h)
  set(labs_object_guard sh "${CMAKE_CURRENT_LIST_DIR}/refuse-managed" "${CMAKE_NM}")
endif()

set(labs_platform_sources common/base/json.cpp common/harness/platform/gpu.cpp common/gpu/cupti.cpp)
set(labs_runtime_archive "")
set(nvcc_for_the_card "${CMAKE_CUDA_COMPILER}")
if(CMAKE_CUDA_HOST_COMPILER)
  list(APPEND nvcc_for_the_card "-ccbin=${CMAKE_CUDA_HOST_COMPILER}")
endif()
foreach(entry IN LISTS CMAKE_CUDA_ARCHITECTURES)
  if(NOT entry MATCHES "^([0-9]+[a-z]?)(-real|-virtual)?$")
    list(APPEND nvcc_for_the_card "-arch=${entry}")
    continue()
  endif()
  if(NOT CMAKE_MATCH_2 STREQUAL "-virtual")
    list(APPEND nvcc_for_the_card "-gencode=arch=compute_${CMAKE_MATCH_1},code=sm_${CMAKE_MATCH_1}")
  endif()
  if(NOT CMAKE_MATCH_2 STREQUAL "-real")
    list(APPEND nvcc_for_the_card "-gencode=arch=compute_${CMAKE_MATCH_1},code=compute_${CMAKE_MATCH_1}")
  endif()
endforeach()
# wgmma needs a pass of its own, which only the files that may use it pay for. The driver prefers it.
set(labs_for_sm_90a ${CMAKE_CUDA_ARCHITECTURES})
list(FILTER labs_for_sm_90a INCLUDE REGEX "^90(-real)?$")
list(TRANSFORM labs_for_sm_90a REPLACE ".+" "-gencode=arch=compute_90a,code=sm_90a")
set(labs_compile_command ${nvcc_for_the_card} -std=c++17 ${labs_cuda_flags})

# For a program of the user's own, which gets none of the labs' warnings.
set(labs_compile_own ${nvcc_for_the_card} ${labs_cuda_flags} ${labs_for_sm_90a})
list(FILTER labs_compile_own EXCLUDE REGEX "^-Xcompiler=-g1|^-Werror")
set(labs_device_link ${nvcc_for_the_card} ${labs_for_sm_90a} -dlink)
set(labs_headers ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
list(REMOVE_ITEM labs_headers ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
get_filename_component(library_folder "${LABS_CUDART}" DIRECTORY)
set(labs_own_libraries "-L${library_folder}" "-Wl,-rpath,${library_folder}")

function(labs_cuda_sources target)
  target_sources(${target} PRIVATE ${ARGN})
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${labs_cuda_flags}>")
  target_link_libraries(${target} PUBLIC labs_runtime)
  get_target_property(type ${target} TYPE)
  if(labs_object_guard AND type STREQUAL "EXECUTABLE")
    add_custom_command(TARGET ${target} PRE_LINK COMMAND ${labs_object_guard} "$<TARGET_OBJECTS:${target}>"
                       COMMAND_EXPAND_LISTS VERBATIM)
  endif()
endfunction()
