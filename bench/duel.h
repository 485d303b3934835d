// A solution against a library that does the same job.
#pragma once

#include "race.h"

namespace course {

using Launches = std::function<void()>;

struct Duel {
  std::string name;     // of the figure; the library's has its name in front
  std::string library;  // as in the figure's name
  double units;         // of that figure in one run, such as GB
  int rounds;
};

inline void verify(const std::string& rival, const AnyOutput& output, const Launches& work) {
  output.reset();
  work();
  require_right(rival, output.mismatch());
}

// Returns the solution's speed over the library's.
inline double fight(Scores& scores, const Duel& duel, const AnyOutput& output,
                    const Launches& solution, const Launches& library) {
  verify("the solution for " + duel.name, output, solution);
  verify(duel.library + " for " + duel.name, output, library);
  const auto ms =
      race(duel.rounds, {[&] { return kernel_ms(solution); }, [&] { return kernel_ms(library); }});
  scores.figures.set(duel.name, to_json(1e3 * duel.units / ms[0]));
  scores.figures.set(duel.library + "_" + duel.name, to_json(1e3 * duel.units / ms[1]));
  return ms[1] / ms[0];
}

}  // namespace course
