// Which bytes of a buffer hold something that the program put there.
#pragma once

#include <optional>
#include <string>

#include "base/call_site.h"
#include "cpu/core/byte_set.h"

namespace cudacpu {

struct Contents {
  struct Writer {
    std::string name;  // such as "kernel scale" or "cudaMemcpy"
    course::CallSite site;
    std::size_t element_bytes = 1;
    bool is_kernel = false;
  };

  // A kernel moved bytes here that nothing had written.
  struct CopiedGarbage {
    std::string story;  // who read what, and where
    std::string fix;
    ByteSet bytes = {};
  };

  ByteSet written;
  std::optional<Writer> last_writer;
  std::optional<CopiedGarbage> copied;
};

}  // namespace cudacpu
