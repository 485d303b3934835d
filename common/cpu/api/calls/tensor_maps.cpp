// cuTensorMapEncodeTiled, the ways to reach it, and the few calls of the driver API that go with
// it.
#include <cuda.h>

#include "base/text.h"
#include "cpu/api/runtime.h"
#include "cpu/core/tensor_map.h"

using namespace cudacpu;

namespace {

void require_of_map(bool is_valid, const std::string& rule) {
  if (!is_valid) fail_call(cudaErrorInvalidValue, rule, "correct the arguments of this call");
}

std::uint64_t bytes_of(CUtensorMapDataType type) {
  constexpr std::uint64_t bytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
  require_of_map(type <= CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ,
                 "an H100 has no such type of element");
  return bytes[type];
}

TensorMap::Dimension dimension_of(std::uint64_t size, std::uint64_t stride_bytes, unsigned box,
                                  unsigned step) {
  require_of_map(size > 0 && size <= std::uint64_t{1} << 32, "a dimension has 1 to 2^32 elements");
  require_of_map(box > 0 && box <= 256,
                 course::text("a side of a box has 1 to 256 elements, not ", box));
  require_of_map(step > 0 && step <= 8, "an element stride is 1 to 8");
  return {stride_bytes, static_cast<std::uint32_t>(size - 1),
          static_cast<std::uint16_t>((box + step - 1) / step), static_cast<std::uint16_t>(step)};
}

cudaError_t find_entry_point(const char* call_name, const char* symbol, void** function,
                             cudaDriverEntryPointQueryResult* status) {
  return call_despite_fault(call_name, [&](Operation&) {
    if (symbol != std::string_view("cuTensorMapEncodeTiled")) runtime().stop_at_unsupported(symbol);
    output(function) = reinterpret_cast<void*>(cuTensorMapEncodeTiled);
    if (status != nullptr) *status = cudaDriverEntryPointSuccess;
  });
}

}  // namespace

CUresult cuTensorMapEncodeTiled(CUtensorMap* result, CUtensorMapDataType type, cuuint32_t rank,
                                void* tensor, const cuuint64_t* sizes, const cuuint64_t* strides,
                                const cuuint32_t* box, const cuuint32_t* steps,
                                CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion /*promotion*/,
                                CUtensorMapFloatOOBfill fill) {
  static_assert(sizeof(TensorMap) <= sizeof(CUtensorMap));
  CUresult status = CUDA_SUCCESS;
  const auto encode = [&] {
    if (interleave != CU_TENSOR_MAP_INTERLEAVE_NONE)
      runtime().stop_at_unsupported("an interleaved tensor map");
    if (fill != CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE)
      runtime().stop_at_unsupported("a tensor map that pads with NaN");
    require_of_map(rank > 0 && rank <= TensorMap::most_dimensions,
                   "a tensor has 1 to 5 dimensions");
    require_of_map(address_of(tensor) % 16 == 0, "a tensor must start at a multiple of 16 bytes");
    require_of_map(swizzle <= CU_TENSOR_MAP_SWIZZLE_128B, "an H100 has no such swizzle");
    if (steps[0] > 1) runtime().stop_at_unsupported("a tensor map with a stride within its rows");
    TensorMap map{TensorMap::filled_mark,
                  address_of(tensor),
                  {dimension_of(sizes[0], bytes_of(type), box[0], steps[0])},
                  static_cast<std::uint8_t>(rank),
                  static_cast<std::uint8_t>(16 << swizzle),
                  type >= CU_TENSOR_MAP_DATA_TYPE_TFLOAT32};
    for (unsigned i = 1; i < rank; ++i) {
      require_of_map(strides[i - 1] % 16 == 0 && strides[i - 1] >> 40 == 0,
                     course::text("a stride counts bytes, and must be a multiple of 16, which ",
                                  strides[i - 1], " is not"));
      map.dimensions[i] = dimension_of(sizes[i], strides[i - 1], box[i], steps[i]);
    }
    const std::uint64_t row_bytes = box[0] * bytes_of(type);
    const std::string row = course::text("a row of the box has ", row_bytes, " bytes, which is ");
    require_of_map(row_bytes % 16 == 0, row + "no multiple of 16");
    require_of_map(swizzle == CU_TENSOR_MAP_SWIZZLE_NONE || row_bytes <= map.swizzle_bytes,
                   course::text(row, "more than its swizzle's ", +map.swizzle_bytes));
    output(result) = {};
    std::memcpy(result, &map, sizeof map);
  };
  call_despite_fault(__func__, [&](Operation& call) {
    try {
      encode();
    } catch (const CallError& error) {
      status = CUDA_ERROR_INVALID_VALUE;
      if (error.explanation)
        runtime().errors.record_of_library(call, "CUDA_ERROR_INVALID_VALUE", *error.explanation);
    }
  });
  return status;
}

CUresult cuInit(unsigned flags) { return flags == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE; }

// The driver's calls have only these two results here.
CUresult cuGetErrorName(CUresult result, const char** name) {
  *name = result == CUDA_SUCCESS ? "CUDA_SUCCESS" : "CUDA_ERROR_INVALID_VALUE";
  return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult result, const char** text) {
  *text = result == CUDA_SUCCESS ? "no error" : "invalid argument";
  return CUDA_SUCCESS;
}

// Each toolkit declares one of these two, or both.
extern "C" {
cudaError_t cudaGetDriverEntryPoint(const char* symbol, void** function,
                                    unsigned long long /*flags*/,
                                    cudaDriverEntryPointQueryResult* status) {
  return find_entry_point(__func__, symbol, function, status);
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* symbol, void** function,
                                             unsigned /*version*/, unsigned long long /*flags*/,
                                             cudaDriverEntryPointQueryResult* status) {
  return find_entry_point(__func__, symbol, function, status);
}
}
