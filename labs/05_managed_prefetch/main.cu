// The driver of lab 5. Your work goes in managed_prefetch.cu.
#include "driver.h"

void add_with_copies(Arrays host, Arrays device, size_t n);
Arrays allocate_managed(size_t n);
void free_managed(Arrays v);
void add_on_demand(Arrays v, size_t n);
void add_prefetching_inputs(Arrays v, size_t n, int device);
void add_prefetching_all(Arrays v, size_t n, int device);

namespace {
using namespace course;

constexpr size_t floats_a_page = 1024;
constexpr size_t checked_bytes = awkward_size * sizeof(float);

void check_allocation(Task& task) {
  task.skip_if(why_no_managed_memory(task.device()));
  task.watch([&] {
    const Arrays v = allocate_managed(awkward_size);
    task.expect("three_arrays", v.a && v.b && v.c && v.a != v.b && v.b != v.c && v.a != v.c,
                {"three different pointers", "one is null or repeated", "allocate a, b and c"});
    free_managed(v);
  });
  task.expect_technique(
      {allocates(Memory::managed, 3, checked_bytes), each_buffer_meets_its_free()});
}

void check_on_demand(Task& task) {
  task.skip_if(why_no_managed_memory(task.device()));
  const AddProblem problem(Memory::managed, awkward_size, task.seed());
  task.watch([&] { add_on_demand(problem.arrays(), awkward_size); });
  task.expect_technique(
      {launches(0, 0), makes_no_copy(), never_prefetches(), waits_for_its_work()});
  task.expect_solved(problem);
}

void check_prefetching(Task& task, decltype(add_prefetching_all) add, bool output_too) {
  task.skip_if(why_no_prefetch(task.device()));
  const AddProblem problem(Memory::managed, awkward_size, task.seed());
  const Arrays v = problem.arrays();
  task.watch([&] { add(v, awkward_size, task.device()); });
  task.expect_technique({makes_no_copy(), prefetches_before_launch("a", v.a, checked_bytes),
                         prefetches_before_launch("b", v.b, checked_bytes),
                         prefetches_back_after_launch("c", v.c, checked_bytes),
                         waits_for_its_work()});
  if (output_too) task.expect_technique({prefetches_before_launch("c", v.c, checked_bytes)});
  task.expect_solved(problem);
}

void check_inputs(Task& task) { check_prefetching(task, add_prefetching_inputs, false); }
void check_all(Task& task) { check_prefetching(task, add_prefetching_all, true); }

// Writing to a page brings it to the host, with or without prefetch support.
void bring_to_host(Arrays v, size_t n) {
  for (volatile float* array : {v.a, v.b, v.c}) {
    for (size_t i = 0; i < n; i += floats_a_page) array[i] = array[i];
  }
}

// One read a page moves everything, without timing the host's arithmetic.
void read_result(const volatile float* c, size_t n) {
  for (size_t i = 0; i < n; i += floats_a_page) {
    [[maybe_unused]] const float value = c[i];
  }
}

Figure time_explicit(Bench& bench, size_t n, const std::string& suffix) {
  bench.heading(size_text(n) + " floats, until the host has read the result");
  const AddProblem problem(Memory::pinned, n, bench.seed());
  const DeviceArrays device(n);
  return bench.row("explicit" + suffix, "explicit copies, pinned", "ms")
      .at_size(n)
      .verify(problem.verifier())
      .time([&] {
        return wall_ms([&] {
          add_with_copies(problem.arrays(), device.arrays(), n);
          read_result(problem.arrays().c, n);
        });
      });
}

struct Way {
  const char* id;
  const char* label;
  int task;
  void (*add)(Arrays v, size_t n, int device);
};

constexpr Way ways[] = {
    {"on_demand", "managed, on demand", 2, [](Arrays v, size_t n, int) { add_on_demand(v, n); }},
    {"inputs", "inputs and result prefetched", 3, add_prefetching_inputs},
    {"all", "output prefetched too", 4, add_prefetching_all}};

void measure_size(Bench& bench, size_t n, const std::string& suffix) {
  const Figure explicit_ms = time_explicit(bench, n, suffix);

  std::optional<AddProblem> problem;
  if (bench.works(2) || bench.works(3) || bench.works(4))
    problem.emplace(Memory::managed, n, bench.seed());
  std::vector<Figure> times;
  std::vector<double> faulted;
  for (const Way& way : ways) {
    std::optional<platform::PageCounts> counts;
    Row row = bench.row(way.id + suffix, way.label, "ms").at_size(n).needs({way.task});
    if (problem) row.verify(problem->verifier());
    times.push_back(row.time([&] {
      bring_to_host(problem->arrays(), n);
      platform::take_page_counts();
      const double ms = wall_ms([&] {
        way.add(problem->arrays(), n, bench.device());
        read_result(problem->arrays().c, n);
      });
      counts = platform::take_page_counts();
      return ms;
    }));
    if (counts) {
      faulted.push_back(
          bench.count_mib(way.id + suffix + "_faulted", "  faulted in", counts->faulted));
      bench.count_mib(way.id + suffix + "_prefetched", "  prefetched", counts->prefetched);
    }
  }

  if (!suffix.empty()) return;
  const Figure on_demand = ratio(times[0], explicit_ms), prefetched = ratio(times[2], explicit_ms);
  if (on_demand && prefetched) {
    bench.explain(text("On demand takes ", rounded(*on_demand),
                       "x the time of explicit copies, and ", rounded(*prefetched),
                       "x with everything prefetched."));
  } else if (explicit_ms) {
    bench.explain(text("Explicit copies take ", rounded(*explicit_ms),
                       " ms. That is the time for managed memory to match."));
  } else if (faulted.size() == 3) {
    bench.explain(text("On demand, ", rounded(faulted[0]),
                       " MiB moved by page faults. Prefetching the inputs and the result left ",
                       rounded(faulted[1]), " MiB, and prefetching the output too left ",
                       rounded(faulted[2]), "."));
  }
}

void measure_small(Bench& bench) { measure_size(bench, bench.size(), ""); }
void measure_large(Bench& bench) { measure_size(bench, 4 * bench.size(), "_large"); }

// Managed memory has no calibration, so the model times only what it has to match.
void model_explicit(Bench& bench) {
  time_explicit(bench, bench.size(), "");
  time_explicit(bench, 4 * bench.size(), "_large");
}

}  // namespace

int main(int argc, char** argv) {
  LabSpec lab;
  lab.name = "05_managed_prefetch";
  lab.title = "managed + prefetch";
  lab.gpu_size = 1 << 25;
  lab.cpu_size = 1 << 18;
  lab.repeats = 5;
  lab.device_bytes_per_element = 48;  // the larger run has four times the elements
  lab.host_bytes_per_element = 80;
  lab.notice = managed_code_notice;
  lab.tasks = {{"allocate", "allocate managed arrays", check_allocation},
               {"on_demand", "add with pages moving on demand", check_on_demand},
               {"inputs", "prefetch the inputs and the result", check_inputs},
               {"all", "prefetch the output too", check_all}};
  lab.sections = {measure_small, measure_large};
  lab.modelled_sections = {model_explicit};
  return run(lab, argc, argv);
}
