// Recorded figures of another card, to show beside this run's.
#pragma once

#include <string>
#include <vector>

#include "harness/result/result.h"

namespace course {

struct Reference {
  int schema = 0;
  std::string name;  // short, for a column heading
  std::vector<Result> labs;

  template <class Self, class Visit>
  static void fields(Self& self, Visit visit) {
    LABS_FIELD(schema), LABS_FIELD(name), LABS_FIELD(labs);
  }
};

// An empty path gives the H100 recording that every executable carries. Throws Stop.
Reference load_reference(const std::string& path);

// One lab's saved result, from a result file or a reference file. Throws Stop.
Result load_result(const std::string& path, const std::string& lab);

void compare_with(const Reference& reference, Result& result);

}  // namespace course
