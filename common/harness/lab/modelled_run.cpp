#include "harness/lab/modelled_run.h"

#include <cstdlib>

#include "harness/lab/bench.h"
#include "harness/lab/timing.h"
#include "harness/platform/profile.h"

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

// The launches that follow are those of the row with this label, or with none, of no timed row.
struct RowMark {
  std::string label;
  std::size_t position = 0;  // that it will have among the rows

  LABS_FIELDS(label, position)
};

// A row tells its id and size only when it ends, so they follow the section's launches.
struct SectionMark {
  std::vector<Measurement> rows;

  LABS_FIELDS(rows)
};

}  // namespace

bool is_only_profiling() { return std::getenv("LABS_ONLY_PROFILE") != nullptr; }

void run_section(Worker& worker, Section section, bool is_profiled) {
  Bench bench(worker);
  if (!is_profiled) return section(bench);
  const std::vector<Measurement>& rows = worker.result.measurements;
  const auto mark = [&rows](const std::string& label) {
    platform::mark_profile(to_json(RowMark{label, rows.size()}).dump());
  };
  platform::pause_profile(false);
  platform::mark_profile(to_json(SectionMark{}).dump());  // ends one that crashed
  platform::listen_to_ranges(mark);
  section(bench);
  platform::listen_to_ranges({});
  platform::mark_profile(to_json(SectionMark{rows}).dump());
  platform::pause_profile(true);
}

void run_modelled(Worker& worker, std::size_t full_size, Section section, bool is_of_the_table) {
  Result& result = worker.result;
  result.modelled_card = platform::model_full_size();
  Result full;
  full.size = full_size;
  full.tasks = result.tasks;
  for (TaskResult& task : full.tasks) task.works |= task.right_answer;
  Worker modelling{worker.options, full, 1, worker.show_progress, worker.take_output};
  const auto run = [&] {
    run_section(modelling, section, is_of_the_table);
    return 0.0;
  };
  is_only_profiling() ? launching_once(run) : run();
  take_figures(full, result);
  result.timelines.insert(result.timelines.end(), full.timelines.begin(), full.timelines.end());
  result.races.insert(result.races.end(), full.races.begin(), full.races.end());
  if (full.meanings.empty()) return;
  std::string& paragraph =
      result.meanings.emplace_back("On a modelled " + result.modelled_card + ":");
  for (const std::string& meaning : full.meanings) paragraph += " " + meaning;
}

}  // namespace course
