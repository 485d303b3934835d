# Builds .cu files with the C++ compiler, against the stand-in runtime in common/cpu.
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  message(FATAL_ERROR "The CPU backend needs Linux. Use WSL2 on Windows, or a container on macOS.")
endif()
set(cpu_folder "${PROJECT_SOURCE_DIR}/common/cpu")

add_library(cudacpu_rewriter STATIC "${cpu_folder}/compiler/rewrite.cpp" "${cpu_folder}/compiler/tokens.cpp")
target_include_directories(cudacpu_rewriter PUBLIC "${cpu_folder}/compiler")
target_compile_options(cudacpu_rewriter PRIVATE -O2 ${labs_warnings})
add_executable(cudacpu_compile "${cpu_folder}/compiler/main.cpp")
target_link_libraries(cudacpu_compile PRIVATE cudacpu_rewriter)
set_target_properties(cudacpu_compile PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tools")
set(cudacpu_compile "${PROJECT_BINARY_DIR}/tools/cudacpu_compile")

file(GLOB runtime_sources CONFIGURE_DEPENDS "${cpu_folder}/runtime/*.cpp")
add_library(labs_runtime STATIC ${runtime_sources})
target_include_directories(labs_runtime PUBLIC "${PROJECT_SOURCE_DIR}/common")
# The rewriter leaves system headers alone, and learns the runtime's function names from them.
target_include_directories(labs_runtime SYSTEM PUBLIC "${cpu_folder}/include")
# No debug information, so that a finding's innermost line is the student's.
target_compile_options(labs_runtime PRIVATE -O2 -g0 -U_FORTIFY_SOURCE ${labs_warnings})

set(wrapped malloc calloc realloc free memcpy memmove memset memcmp fread fwrite printf __assert_fail)
list(TRANSFORM wrapped PREPEND "--wrap=")
list(JOIN wrapped "," wrapped)
set(labs_link_tail "-Wl,${wrapped},--undefined=cudacpu_start" -pthread -lrt)
target_link_libraries(labs_runtime PUBLIC ${labs_link_tail})

# See common/cpu/runtime/hooks.cpp for the sanitizer flags. The -fno flags keep each call and each
# access on its own line, and keep library calls where the linker can wrap them.
set(labs_cuda_flags -O1 -gdwarf-4 -g1 -fsanitize=thread,alignment -fno-optimize-sibling-calls
    -fno-strict-aliasing -fno-finite-loops -fno-builtin-printf -fno-builtin-memcpy -fno-builtin-memmove
    -fno-builtin-memset -fno-builtin-memcmp -U_FORTIFY_SOURCE ${labs_warnings})
if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  list(APPEND labs_cuda_flags -fsanitize=array-bounds -gline-tables-only
       -mllvm -tsan-instrument-func-entry-exit=0 -mllvm -tsan-instrument-read-before-write
       -Wno-pass-failed -Wno-parentheses-equality -Wno-self-assign -Wno-unused-value -Qunused-arguments)
else()
  list(APPEND labs_cuda_flags -fsanitize=bounds --param=tsan-instrument-func-entry-exit=0 -Wno-tsan)
endif()
list(APPEND labs_cuda_flags -include cuda_runtime.h)

set(labs_platform_sources common/harness/platform/cpu.cpp)
set(labs_runtime_archive "$<TARGET_FILE:labs_runtime>")
set(labs_object_guard "")
set(labs_compile_command "${cudacpu_compile}" "${CMAKE_CXX_COMPILER}" -std=gnu++17 ${labs_cuda_flags}
    -isystem "${cpu_folder}/include")

# The launcher and the flags apply to the whole target, so give it .cu files only.
function(labs_cuda_sources target)
  target_sources(${target} PRIVATE ${ARGN})
  set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CXX OBJECT_DEPENDS "${cudacpu_compile}")
  set_target_properties(${target} PROPERTIES CXX_COMPILER_LAUNCHER "${cudacpu_compile}")
  list(JOIN labs_cuda_flags " " flags)
  target_compile_options(${target} PRIVATE "SHELL:${flags}")
  target_link_libraries(${target} PUBLIC labs_runtime)
  add_dependencies(${target} cudacpu_compile)
endfunction()
