// Why a program cannot use the GPU, and what to do about it.
#pragma once

#include <cuda_runtime.h>

#include <cstdlib>
#include <string>

#include "base/text.h"

namespace course {

struct Diagnosis {
  std::string id;
  std::string cause;
  std::string fix;
};

inline Diagnosis diagnose_missing_device() {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  if (std::getenv("SLURM_JOB_ID") != nullptr && (visible == nullptr || *visible == '\0')) {
    return {"job_without_gpu", "this Slurm job asked for no GPU", "submit it with --gres=gpu:1"};
  }
  if (visible != nullptr) {
    return {"hidden_gpu", text("CUDA_VISIBLE_DEVICES='", visible, "' hides every GPU"),
            "unset CUDA_VISIBLE_DEVICES, or set it to a number that `nvidia-smi -L` lists"};
  }
  return {"no_device", "the driver finds no GPU",
          "check `nvidia-smi`; start a container with --gpus all; on Colab pick a GPU runtime"};
}

inline Diagnosis diagnose(cudaError_t error) {
  int driver = 0;
  (void)cudaDriverGetVersion(&driver);  // stays 0 without a driver
  const std::string versions = text("the driver supports CUDA ", version_text(driver),
                                    " and this was built with ", version_text(CUDART_VERSION));
  switch (error) {
    case cudaErrorInsufficientDriver:
      if (driver == 0) {
        return {"no_driver", "no NVIDIA driver is installed",
                "install one, or add --backend cpu to scripts/lab and work without a GPU"};
      }
      return {"old_driver", "the driver is too old: " + versions,
              text("update it to ", CUDART_VERSION >= 13000 ? 580 : 525,
                   " or later, or build with an older toolkit")};
    case cudaErrorStubLibrary:
      return {"stub_driver", "the toolkit's stub libcuda is loaded in place of the driver's",
              "remove the stubs folder from LD_LIBRARY_PATH"};
    case cudaErrorSystemDriverMismatch:
      return {"driver_mismatch", "libcuda and the kernel module are different versions",
              "reboot after a driver update"};
    case cudaErrorNoDevice: return diagnose_missing_device();
    case cudaErrorUnsupportedPtxVersion:
      return {"ptx_too_new", "the PTX is too new for the driver: " + versions,
              "rebuild on this machine to get machine code for its card, or update the driver"};
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorInvalidDeviceFunction:
      return {"no_code_for_card", "the program holds no code for this card",
              "delete the build folder and rebuild on this machine (with nvcc: -arch=native); a "
              "card older than the T4 needs CUDA 12"};
    case cudaErrorDevicesUnavailable:
    case cudaErrorMemoryAllocation:
      return {"busy", "the GPU is busy or full",
              "see who holds it with `nvidia-smi`, and wait or pick another with --device"};
    default:
      return {"other",
              text("CUDA failed to start: ", cudaGetErrorName(error), " (",
                   cudaGetErrorString(error), ")"),
              "run scripts/lab doctor"};
  }
}

}  // namespace course
