# Finds nvcc, or else fetches NVIDIA's own wheels of it into the build folder, once.
set(LABS_TOOLKIT_DIR "${PROJECT_BINARY_DIR}/toolkit" CACHE PATH "Where a fetched CUDA toolkit goes")
option(LABS_FETCH_TOOLKIT "Fetch the pinned toolkit even where nvcc is installed" "$ENV{LABS_FETCH_TOOLKIT}")

set(toolkit_release 13.5)
set(oldest_driver 580)
set(wheels_for_cpu nvidia-cuda-nvcc==13.5.37 nvidia-nvvm==13.5.37 nvidia-cuda-crt==13.5.37
    nvidia-cuda-runtime==13.5.37 nvidia-cuda-cccl==13.3.5.0.6 nvidia-cuda-profiler-api==13.5.25
    nvidia-nvtx==13.5.25)
set(wheels_for_gpu ${wheels_for_cpu} nvidia-cuda-cupti==13.5.25)
set(size_for_cpu "about 130 MB, and 360 MB unpacked")
set(size_for_gpu "about 145 MB, and 410 MB unpacked")
set(fetched_nvcc "${LABS_TOOLKIT_DIR}/nvidia/cu13/bin/nvcc")

macro(labs_find_installed_nvcc)
  if(LABS_FETCH_TOOLKIT)
    set(CMAKE_CUDA_COMPILER "${fetched_nvcc}" CACHE FILEPATH "nvcc" FORCE)
  elseif(NOT CMAKE_CUDA_COMPILER AND NOT "$ENV{CUDACXX}" STREQUAL "")
    find_program(CMAKE_CUDA_COMPILER "$ENV{CUDACXX}")
  else()
    find_program(CMAKE_CUDA_COMPILER nvcc PATHS /usr/local/cuda/bin /opt/cuda/bin)
  endif()
endmacro()

# A distribution's nvcc may be too old, or too old for the distribution's own C++ compiler.
function(labs_nvcc_suits_cpu_backend result)
  if(NOT nvcc_that_suits STREQUAL CMAKE_CUDA_COMPILER)
    set(trial "${PROJECT_BINARY_DIR}/CMakeFiles/trial.cu")
    file(WRITE "${trial}" "#include <string>\nstatic_assert(__CUDACC_VER_MAJOR__ >= 12);\n")
    execute_process(COMMAND "${CMAKE_CUDA_COMPILER}" -ccbin "${CMAKE_CXX_COMPILER}" -allow-unsupported-compiler
                            -std=c++17 --ptx "${trial}" -o "${trial}.ptx"
                    RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
    if(failed)
      message(STATUS "Labs: ${CMAKE_CUDA_COMPILER} is older than CUDA 12, or does not work with ${CMAKE_CXX_COMPILER}")
      set(${result} OFF PARENT_SCOPE)
      return()
    endif()
    set(nvcc_that_suits "${CMAKE_CUDA_COMPILER}" CACHE INTERNAL "")
  endif()
  set(${result} ON PARENT_SCOPE)
endfunction()

function(labs_backend_for_fetched_toolkit result)
  execute_process(COMMAND nvidia-smi --query-gpu=driver_version --format=csv,noheader
                  OUTPUT_VARIABLE driver RESULT_VARIABLE failed ERROR_QUIET)
  if(NOT failed AND driver VERSION_GREATER_EQUAL oldest_driver)
    set(${result} gpu PARENT_SCOPE)
  else()
    message(STATUS "Labs: there is no nvcc and no GPU with driver ${oldest_driver} or later, so this is a build for the CPU backend")
    set(${result} cpu PARENT_SCOPE)
  endif()
endfunction()

function(labs_fetch_toolkit backend)
  set(CMAKE_CUDA_COMPILER "${fetched_nvcc}" CACHE FILEPATH "nvcc" FORCE)
  # Both backends' builds may be here at once.
  file(LOCK "${LABS_TOOLKIT_DIR}" DIRECTORY GUARD FUNCTION)
  set(missing "")
  foreach(wheel IN LISTS wheels_for_${backend})
    if(NOT EXISTS "${LABS_TOOLKIT_DIR}/unpacked/${wheel}" OR NOT EXISTS "${fetched_nvcc}")
      list(APPEND missing ${wheel})
    endif()
  endforeach()
  if(NOT missing)
    return()
  endif()

  set(brought "${LABS_TOOLKIT_DIR}/wheels")
  file(GLOB brought_wheels "${brought}/*.whl")
  if(brought_wheels)
    message(STATUS "Labs: unpacking NVIDIA's CUDA ${toolkit_release} compiler from ${brought}")
    set(source --no-index --find-links "${brought}")
  else()
    message(STATUS "Labs: the labs need nvcc, so pip now fetches NVIDIA's wheels of CUDA ${toolkit_release}, once")
    set(source --retries 1)
  endif()
  message(STATUS "Labs: that is ${size_for_${backend}} in ${LABS_TOOLKIT_DIR}")
  message(STATUS "Labs: it is under NVIDIA's licence, not this project's: https://docs.nvidia.com/cuda/eula")
  find_program(LABS_PYTHON python3 REQUIRED)
  set(download "${LABS_TOOLKIT_DIR}/download")
  file(REMOVE_RECURSE "${download}")
  execute_process(COMMAND "${LABS_PYTHON}" -m pip download --quiet --disable-pip-version-check --no-deps
                          --only-binary :all: ${source} --dest "${download}" ${missing}
                  RESULT_VARIABLE failed ERROR_VARIABLE complaint)
  if(failed)
    list(JOIN wheels_for_${backend} " " names)
    string(REGEX MATCH "[^\n]+\n*$" complaint "${complaint}")
    message(FATAL_ERROR
      " Could not fetch the CUDA compiler: ${complaint}"
      " If Python has no pip, install it (sudo apt-get install python3-pip).\n"
      " If this machine is offline, run this on one with the same kind of processor and Linux:\n"
      "   python3 -m pip download --no-deps --dest wheels ${names}\n"
      " and copy the folder to ${brought}. Or install the CUDA toolkit (on a cluster: module load cuda).")
  endif()

  file(GLOB wheels "${download}/*.whl")
  foreach(wheel IN LISTS wheels)
    file(ARCHIVE_EXTRACT INPUT "${wheel}" DESTINATION "${LABS_TOOLKIT_DIR}")
  endforeach()
  file(REMOVE_RECURSE "${download}")
  file(CHMOD_RECURSE "${LABS_TOOLKIT_DIR}/nvidia/cu13/bin" "${LABS_TOOLKIT_DIR}/nvidia/cu13/nvvm/bin" PERMISSIONS
       OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  # Last, so that an interrupted fetch is done again.
  foreach(wheel IN LISTS missing)
    file(WRITE "${LABS_TOOLKIT_DIR}/unpacked/${wheel}" "")
  endforeach()
endfunction()
