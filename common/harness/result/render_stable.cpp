#include "base/text.h"
#include "harness/result/render.h"

namespace course {

std::string render_stable(const Result& result) {
  std::string out = text("lab ", result.lab, " (stable text 1, seed ", result.seed, ")\n");
  for (const TaskResult& task : result.tasks) {
    if (task.stretch) continue;
    out += text("task ", task.number, " ", task.id, ": ", task.status, "\n");
    for (const Fact& fact : task.facts) out += text("  ", fact.name, " = ", fact.value, "\n");
    for (const Check& check : result.checks) {
      if (check.task == task.number) out += text("  check ", check.id, ": ", check.status, "\n");
    }
  }
  return out + "end of " + result.lab + "\n";
}

}  // namespace course
