#include "harness/lab/modelled_run.h"

#include "harness/lab/bench.h"

namespace course {
namespace {

// Slow technique with a right answer gets a figure too, which shows what the flaw costs.
bool may_show_figure(const Measurement& row, const Result& result) {
  const bool task_failed = row.task != 0 && !result.tasks.at(row.task - 1).works;
  return row.status == ResultStatus::needs_gpu || (row.status == ResultStatus::fail && task_failed);
}

void take_figures(const Result& full, Result& result) {
  for (const Measurement& modelled : full.measurements) {
    for (Measurement& row : result.measurements) {
      if (row.id != modelled.id) continue;
      row.label = modelled.label;
      row.section = modelled.section;
      if (row.value) continue;
      row.size = modelled.size;
      if (may_show_figure(row, result)) row.modelled = modelled.value;
      if (row.status != ResultStatus::needs_gpu || row.modelled) continue;
      // A row that was too heavy for the small run learns only now what it waits for.
      row.note = modelled.note;
      row.task = modelled.task;
      if (modelled.status != ResultStatus::skip) row.status = modelled.status;
    }
  }
}

}  // namespace

void run_modelled(Worker& worker, std::size_t full_size, Section section) {
  Result& result = worker.result;
  result.modelled_card = platform::model_full_size();
  Result full;
  full.size = full_size;
  full.tasks = result.tasks;
  for (TaskResult& task : full.tasks) task.works |= task.right_answer;
  Worker modelling{worker.options, full, 1, worker.show_progress, worker.take_output};
  Bench bench(modelling);
  section(bench);
  take_figures(full, result);
  result.timelines.insert(result.timelines.end(), full.timelines.begin(), full.timelines.end());
  result.races.insert(result.races.end(), full.races.begin(), full.races.end());
  for (const std::string& meaning : full.meanings)
    result.meanings.push_back("On a modelled " + result.modelled_card + ": " + meaning);
}

}  // namespace course
