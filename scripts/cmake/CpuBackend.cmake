# Has nvcc compile .cu files to PTX, and links them with the runtime in common/cpu in place of cudart.
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  message(FATAL_ERROR "The CPU backend needs Linux. Use WSL2 on Windows, or a container on macOS.")
endif()
set(cpu_folder "${PROJECT_SOURCE_DIR}/common/cpu")

file(REAL_PATH "${CMAKE_CUDA_COMPILER}" real_nvcc)
get_filename_component(nvcc_folder "${real_nvcc}" DIRECTORY)
find_path(toolkit_headers cuda_runtime_api.h REQUIRED NO_CACHE HINTS "${nvcc_folder}/.."
          PATH_SUFFIXES "targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include" targets/sbsa-linux/include include)
file(REAL_PATH "${toolkit_headers}" toolkit_headers)
# For compile_flags.txt, which cannot know where the toolkit is.
file(CREATE_LINK "${toolkit_headers}" "${PROJECT_BINARY_DIR}/toolkit-headers" SYMBOLIC RESULT link_failed)
set(toolkit_facts CUDACPU_ARCHITECTURE=90 "CUDACPU_TOOLKIT_HEADERS=\"${toolkit_headers}/\"")

# Parsing the standard library once for many files makes the first build several times as fast.
function(cudacpu_library target type)
  list(TRANSFORM ARGN PREPEND "${cpu_folder}/" OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  add_library(${target} ${type} ${sources})
  target_include_directories(${target} PUBLIC "${PROJECT_SOURCE_DIR}/common")
  # No debug information, so that a finding's innermost line is the student's.
  target_compile_options(${target} PRIVATE -O1 -g0 -U_FORTIFY_SOURCE ${labs_warnings})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

cudacpu_library(cudacpu_source_tools STATIC compiler/arguments.cpp compiler/libraries.cpp compiler/tokens.cpp compiler/unread.cpp
                compiler/declarations.cpp compiler/side_by_side.cpp)
add_executable(cudacpu_compile "${cpu_folder}/compiler/main.cpp")
target_link_libraries(cudacpu_compile PRIVATE cudacpu_source_tools)
target_compile_definitions(cudacpu_compile PRIVATE ${toolkit_facts})
target_include_directories(cudacpu_compile SYSTEM PRIVATE "${toolkit_headers}")
target_compile_options(cudacpu_compile PRIVATE ${labs_warnings})
set_target_properties(cudacpu_compile PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tools")
set(cudacpu_compile "${PROJECT_BINARY_DIR}/tools/cudacpu_compile")

# The longest to compile, so it is a target of its own, which waits for no other.
cudacpu_library(cudacpu_api OBJECT core/*.cpp api/*.cpp api/calls/*.cpp api/host/*.cpp)
target_include_directories(cudacpu_api SYSTEM PRIVATE "${cpu_folder}/include" "${toolkit_headers}")
target_compile_definitions(cudacpu_api PRIVATE ${toolkit_facts})
cudacpu_library(cudacpu_ptx OBJECT ptx/*.cpp ../model/*.cpp)
target_compile_options(cudacpu_ptx PRIVATE -Og)
cudacpu_library(cudacpu_engine OBJECT engine/*.cpp engine/instructions/*.cpp)
# Lanes are vectorised, and a float is rounded only where and how the instruction says.
target_compile_options(cudacpu_engine PRIVATE -O3 -ffp-contract=off
                       -fno-math-errno -fno-trapping-math -fno-strict-aliasing $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)
cudacpu_library(cudacpu_analyses OBJECT analyses/*.cpp api/screening/*.cpp)
target_compile_options(cudacpu_analyses PRIVATE -O2)
# The harness uses this too. As an object of its own it is left out of a driver that includes it.
cudacpu_library(cudacpu_json OBJECT ../base/json.cpp)
add_library(labs_runtime STATIC)
foreach(part api engine ptx analyses json)
  target_sources(labs_runtime PRIVATE $<TARGET_OBJECTS:cudacpu_${part}>)
endforeach()
target_include_directories(labs_runtime PUBLIC "${PROJECT_SOURCE_DIR}/common")
target_include_directories(labs_runtime SYSTEM PUBLIC "${cpu_folder}/include" "${toolkit_headers}")

file(STRINGS /proc/cpuinfo processor_flags REGEX "^flags" LIMIT_COUNT 1)
if(processor_flags MATCHES " avx2" AND processor_flags MATCHES " fma")
  set(has_avx2 ON)
endif()
option(LABS_AVX2 "Use AVX2 in the CPU backend; the executables then need it wherever they run" ${has_avx2})
if(LABS_AVX2)
  target_compile_options(cudacpu_engine PRIVATE -mavx2 -mfma)
  target_compile_options(cudacpu_analyses PRIVATE -mavx2)
  target_compile_definitions(cudacpu_api PRIVATE CUDACPU_NEEDS_AVX2)
endif()

# Each call of the toolkit's gets a weak definition that refuses it by name. Ours override these.
function(cudacpu_refusals target)
  set(calls ${ARGN})
  list(REMOVE_DUPLICATES calls)
  list(TRANSFORM calls REPLACE ".+" "REFUSE(\\0)")
  list(JOIN calls "\n" calls)
  set(source "${PROJECT_BINARY_DIR}/${target}_refusals.cpp")
  file(CONFIGURE OUTPUT "${source}" CONTENT [[
extern "C" void cudacpu_unsupported(const char* name);
#define REFUSE(name) extern "C" __attribute__((weak)) void name() { cudacpu_unsupported(#name); }
@calls@
]] @ONLY)
  target_sources(${target} PRIVATE "${source}")
  set_source_files_properties("${source}" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O0)
endfunction()

file(READ "${toolkit_headers}/cuda_runtime_api.h" declarations)
string(REGEX MATCHALL "CUDARTAPI +cuda[A-Za-z0-9_]+|cuda[A-Za-z0-9]+_v[0-9]" calls "${declarations}")
list(TRANSFORM calls REPLACE "CUDARTAPI +" "")
foreach(suffix ptds ptsz)  # their names for per-thread default streams
  string(TOUPPER "__CUDART_API_${suffix}" renaming)
  string(REGEX MATCHALL "${renaming}.cuda[A-Za-z0-9_]+" renamed "${declarations}")
  list(TRANSFORM renamed REPLACE "${renaming}.(.+)" "\\1_${suffix}")
  list(APPEND calls ${renamed})
endforeach()
cudacpu_refusals(labs_runtime ${calls})

# No lab uses cuBLAS, so only a program of the user's own has it built.
cudacpu_library(cudacpu_cublas STATIC cublas/*.cpp)
set_target_properties(cudacpu_cublas PROPERTIES EXCLUDE_FROM_ALL ON)
target_include_directories(cudacpu_cublas SYSTEM PRIVATE "${cpu_folder}/include" "${toolkit_headers}")
set(calls cublasInit)
foreach(header cublas_api.h cublas.h)
  if(EXISTS "${toolkit_headers}/${header}")
    file(READ "${toolkit_headers}/${header}" declarations)
    string(REGEX MATCHALL "CUBLASWINAPI[ \n]+cublas[A-Za-z0-9_]+" declared "${declarations}")
    list(TRANSFORM declared REPLACE "CUBLASWINAPI[ \n]+" "")
    list(APPEND calls ${declared})
  endif()
endforeach()
cudacpu_refusals(cudacpu_cublas ${calls})

# The card files are built in, so that an executable needs nothing from the checkout.
file(GLOB card_files CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/common/model/cards/*.json")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${card_files})
set(cards "")
foreach(card_file IN LISTS card_files)
  get_filename_component(card "${card_file}" NAME_WE)
  file(READ "${card_file}" content)
  string(APPEND cards "  if (strcmp(name, \"${card}\") == 0) return R\"card(${content})card\";\n")
endforeach()
file(CONFIGURE OUTPUT shipped_cards.cpp CONTENT [[
#include <string.h>
extern "C" const char* labs_shipped_card(const char* name) {
@cards@  return nullptr;
}
]] @ONLY)
target_sources(labs_runtime PRIVATE "${PROJECT_BINARY_DIR}/shipped_cards.cpp")

set(wrapped malloc calloc realloc free memcpy memmove memset memcmp fread fwrite read write
    pthread_mutex_lock pthread_mutex_trylock pthread_mutex_unlock sem_post sem_wait sem_trywait sem_timedwait
    _ZNSt6thread20hardware_concurrencyEv)
list(TRANSFORM wrapped PREPEND "--wrap=")
list(JOIN wrapped "," wrapped)
set(labs_link_tail "-Wl,${wrapped},--undefined=cudacpu_start" -pthread -ldl)
target_link_libraries(labs_runtime PUBLIC ${labs_link_tail})

# See common/cpu/api/host/hooks.cpp for the sanitizer flags. The -fno flags keep each call and each
# access on its own line, and keep library calls where the linker can wrap them.
set(labs_instrumentation -O1 -gdwarf-4 -g1 -fsanitize=thread,return -fno-optimize-sibling-calls -fno-strict-aliasing
    -fno-finite-loops -fno-builtin-memcpy -fno-builtin-memmove -fno-builtin-memset -fno-builtin-memcmp
    -U_FORTIFY_SOURCE -Wno-psabi)
if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  list(APPEND labs_instrumentation -gline-tables-only
       -mllvm -tsan-instrument-func-entry-exit=0 -mllvm -tsan-instrument-read-before-write
       -mllvm -enable-tail-merge=0
       -Wno-pass-failed -Wno-parentheses-equality -Wno-self-assign -Wno-unused-value -Qunused-arguments)
else()
  list(APPEND labs_instrumentation --param=tsan-instrument-func-entry-exit=0 -Wno-tsan -Wno-maybe-uninitialized)
endif()
set(labs_cuda_flags ${labs_warnings} -Wno-error=deprecated-declarations ${labs_instrumentation} -include cudacpu/prelude.h)

set(labs_platform_sources common/harness/platform/cpu.cpp)
set(labs_runtime_archive "$<TARGET_FILE:labs_runtime>")
set(labs_object_guard "")
set(labs_for_sm_90a --sm-90a)
set(cudacpu_launcher "${cudacpu_compile}" "${CMAKE_CUDA_COMPILER}")
set(labs_headers "${cpu_folder}/include")
set(header_flags -isystem "${cpu_folder}/include")
if(NOT toolkit_headers IN_LIST CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
  list(APPEND labs_headers "${toolkit_headers}")
  list(APPEND header_flags -isystem "${toolkit_headers}")
endif()
set(labs_compile_command ${cudacpu_launcher} "${CMAKE_CXX_COMPILER}" -std=gnu++17 ${labs_cuda_flags} ${header_flags})

# For a program of the user's own. Plain nvcc does not optimise, and so gives none of these warnings.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  list(APPEND labs_instrumentation -Wno-stringop-overflow -Wno-stringop-overread -Wno-free-nonheap-object
       -Wno-aggressive-loop-optimizations -Wno-alloc-size-larger-than)
endif()
if(NOT EXISTS "${toolkit_headers}/cublas_v2.h")
  list(APPEND labs_headers "${cpu_folder}/include/cublas")
  list(APPEND header_flags -isystem "${cpu_folder}/include/cublas")
endif()
set(labs_compile_own ${cudacpu_launcher} "${CMAKE_CXX_COMPILER}" --own-program ${labs_instrumentation}
    -include cudacpu/prelude.h ${header_flags})
set(labs_device_link "${CMAKE_CUDA_COMPILER}" -ccbin "${CMAKE_CXX_COMPILER}" -allow-unsupported-compiler -arch=sm_90 -dlink)
set(labs_own_libraries -Wl,--undefined=cublasCreate_v2 "$<TARGET_FILE:cudacpu_cublas>")

# The launcher and the flags apply to the whole target, so give it .cu files only.
function(labs_cuda_sources target)
  target_sources(${target} PRIVATE ${ARGN})
  set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CXX OBJECT_DEPENDS "${cudacpu_compile}")
  set_target_properties(${target} PROPERTIES CXX_COMPILER_LAUNCHER "${cudacpu_launcher}")
  list(JOIN labs_cuda_flags " " flags)
  target_compile_options(${target} PRIVATE "SHELL:${flags}")
  target_link_libraries(${target} PUBLIC labs_runtime)
  add_dependencies(${target} cudacpu_compile)
endfunction()

# nvcc takes most of a driver's compile time, and one without device code does not need it.
function(cudacpu_host_driver target source)
  target_sources(${target} PRIVATE "${source}" $<TARGET_OBJECTS:cudacpu_probe>)
  set_source_files_properties("${source}" PROPERTIES LANGUAGE CXX)
  list(JOIN labs_cuda_flags " " flags)
  target_compile_options(${target} PRIVATE "SHELL:${flags}")
endfunction()
add_library(cudacpu_probe OBJECT)
labs_cuda_sources(cudacpu_probe "${PROJECT_SOURCE_DIR}/common/harness/platform/probe_kernel.cu")
