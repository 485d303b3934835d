#include "cpu/compiler/libraries.h"

#include <unistd.h>

#include <fstream>
#include <map>

namespace cudacpu {
namespace {

struct Library {
  std::string_view header;     // how the names of its headers start
  std::string_view functions;  // and those of its functions
  const char* name;
};

constexpr Library libraries[] = {{"cublasLt", "cublasLt", "cuBLASLt"},
                                 {"cublasXt", "cublasXt", "cuBLASXt"},
                                 {"cublas", "cublas", "cuBLAS"},
                                 {"cudnn", "cudnn", "cuDNN"},
                                 {"cufft", "cufft", "cuFFT"},
                                 {"curand.h", "curand", "cuRAND"},
                                 {"curand_kernel.h", "", "cuRAND"},
                                 {"cusolver", "cusolver", "cuSOLVER"},
                                 {"cusparse", "cusparse", "cuSPARSE"},
                                 {"nccl", "nccl", "NCCL"},
                                 {"npp", "npp", "NPP"},
                                 {"nvjpeg", "nvjpeg", "nvJPEG"},
                                 {"nvml.h", "nvml", "NVML"},
                                 {"nvrtc.h", "nvrtc", "NVRTC"},
                                 {"cuda.h", "cu", "the driver API"}};

const Library* library_of(std::string_view header) {
  header.remove_prefix(header.rfind('/') + 1);
  for (const Library& library : libraries) {
    if (header.rfind(library.header, 0) == 0) return &library;
  }
  return nullptr;
}

bool goes_with_tensor_maps(std::string_view call) {
  return call == "cuTensorMapEncodeTiled" || call == "cuInit" || call == "cuGetErrorName" ||
         call == "cuGetErrorString";
}

std::string refusal(std::string_view file, int line, const Library& library,
                    std::string_view part) {
  return std::string(file) + ":" + std::to_string(line) +
         ": error: the CPU backend does not support " + library.name + " (" + std::string(part) +
         "); this program needs a GPU (--backend gpu)";
}

}  // namespace

std::string first_library_call(const std::vector<Token>& tokens, bool has_cublas) {
  std::map<std::string_view, const Library*> functions;
  for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
    const Token& name = tokens[i];
    if (tokens[i + 1].text != "(") continue;
    if (!name.in_library) {
      const auto found = functions.find(name.text);
      if (found != functions.end()) return refusal(name.file, name.line, *found->second, name.text);
    } else if (const Library* library = library_of(name.file)) {
      const bool is_its_own =
          !library->functions.empty() && name.text.rfind(library->functions, 0) == 0;
      const bool runs_here =
          (has_cublas && library->header == "cublas") || goes_with_tensor_maps(name.text);
      if (is_its_own && !runs_here) functions[name.text] = library;
    }
  }
  return "";
}

std::string first_missing_library(const std::string& path, const std::string& toolkit_headers,
                                  bool has_cublas) {
  std::ifstream source(path);
  std::string file = path;
  int line = 0;
  for (std::string text; std::getline(source, text);) {
    ++line;
    char name[4096];
    if (std::sscanf(text.c_str(), "#line 1 \"%4095[^\"]", name) == 1) {
      file = name;
      line = 0;
    } else if (std::sscanf(text.c_str(), " # include %*[<\"]%4095[^>\"]", name) == 1) {
      const Library* library = library_of(name);
      if (library != nullptr && !(has_cublas && name == std::string_view("cublas_v2.h")) &&
          access((toolkit_headers + name).c_str(), F_OK) != 0) {
        return refusal(file, line, *library, name);
      }
    }
  }
  return "";
}

}  // namespace cudacpu
