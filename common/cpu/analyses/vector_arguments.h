// Catches a misaligned float4* or the like, even where nvcc happens to touch one member at a time.
// A GPU lets that pass, until the next edit makes the compiler load the whole vector.
#pragma once

#include <string>
#include <vector>

#include "cpu/analyses/bounds.h"

namespace cudacpu {

class VectorArgumentCheck : public Observer {
 public:
  struct Pointer {
    Address address;
    std::string type;  // such as "float4 const*"
    const Buffer* buffer;
  };

  VectorArgumentCheck(FindingLog& log, const std::vector<Pointer>& arguments);

  bool watches_accesses() const override { return !suspects_.empty(); }
  void on_access(const WarpAccess& access) override;

 private:
  FindingLog& log_;
  std::vector<Pointer> suspects_;
};

}  // namespace cudacpu
