// The backend's findings, as failed checks.
#pragma once

#include <vector>

#include "harness/platform/platform.h"
#include "harness/result/result.h"

namespace course::platform {

inline Check as_check(const Finding& finding) {
  return {finding.kind,
          0,
          ResultStatus::fail,
          finding.what + " [" + finding.kind + "]",
          "a program that keeps CUDA's rules",
          finding.where,
          finding.fix};
}

inline std::vector<Check> take_findings() {
  std::vector<Check> checks;
  for (const Finding& finding : take_held_findings()) checks.push_back(as_check(finding));
  return checks;
}

}  // namespace course::platform
