// What a lab's main.cu declares about itself.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace course {

class Bench;
class Task;

using Section = void (*)(Bench&);

struct TaskSpec {
  std::string id;
  std::string title;
  std::function<void(Task&)> check;
  bool stretch = false;
  Section race = nullptr;  // calls Bench::race, which decides a stretch task's credit

  // By the kind of a finding: what often causes it in this task.
  std::map<std::string, std::string> usual_causes = {};

  std::string next_step_on(const std::string& kind, const std::string& general) const {
    const auto cause = usual_causes.find(kind);
    return cause == usual_causes.end() ? general : general + ". In this task, " + cause->second;
  }
};

constexpr bool stretch = true;

// A flag that only this lab takes. Options::lab_flag gives its value.
struct LabFlag {
  std::string name, help;
  std::uint64_t least = 0, most = 0;  // of its number; without them it is a switch
  std::string goes_with = {};         // another of the lab's flags
  std::string danger = {};            // on a GPU, the run first warns that the flag can do this
};

constexpr const char* managed_code_notice =
    "As shipped, the managed-memory code was not run on a GPU, and has no H100 figure.";

struct LabSpec {
  std::string name;  // the folder
  std::string title;
  std::size_t gpu_size = 1;
  std::size_t cpu_size = 1;
  int repeats = 10;

  // The size halves until the sections' buffers fit, so this is only for memory that is no Buffer.
  std::size_t host_bytes_per_element = 0;

  std::vector<LabFlag> flags;
  std::string notice;  // shown at the top of every table

  std::vector<TaskSpec> tasks;           // numbered from 1
  std::vector<Section> traced_sections;  // may draw timelines, and time nothing
  std::vector<Section> sections;         // run in a process that was never traced
  std::map<std::string, void (*)()> scenes;

  // Without a GPU these run last, at gpu_size and with no data, for modelled figures.
  std::vector<Section> modelled_sections;

  // Each of these adds to two of the lists above.
  void time_and_model(std::initializer_list<Section> more) {
    sections.insert(sections.end(), more);
    modelled_sections.insert(modelled_sections.end(), more);
  }
  void trace_and_model(std::initializer_list<Section> more) {
    traced_sections.insert(traced_sections.end(), more);
    modelled_sections.insert(modelled_sections.end(), more);
  }

  // If set, the CPU backend takes a task's kernel for endless after this long.
  int kernel_seconds_in_checks = 0;

  // The table shows counts or page traffic. On a GPU, scripts/lab asks the CPU backend for them.
  bool shows_counts = false;

  // The ids of tasks in which a CUDA call is meant to fail.
  std::set<std::string> tasks_that_meet_errors;
};

using Probe = cudaError_t (*)();

}  // namespace course
