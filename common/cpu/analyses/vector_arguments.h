// Catches a misaligned float4* or the like, even where nvcc happens to touch one member at a time.
// A GPU lets that pass, until the next edit makes the compiler load the whole vector.
#pragma once

#include <vector>

#include "cpu/analyses/bounds.h"

namespace cudacpu {

class VectorArgumentCheck : public Observer {
 public:
  VectorArgumentCheck(FindingLog& log, const Launch& launch);

  bool watches_accesses() const override { return !suspects_.empty(); }
  void on_access(const WarpAccess& access) override;

 private:
  FindingLog& log_;
  std::vector<Launch::Pointer> suspects_;
};

}  // namespace cudacpu
