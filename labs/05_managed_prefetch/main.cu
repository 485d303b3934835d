// The driver of lab 5. Your work goes in managed_prefetch.cu.
// HOST CODE ONLY: the CPU backend builds this without nvcc. Delete this line to add a kernel.
#include "driver.h"

// BEGIN PROTOTYPES: scripts/lab derive copies them from the solution.
void add_with_copies(Arrays host, Arrays device, size_t n);
Arrays allocate_managed(size_t n);
void free_managed(Arrays v);
void add_on_demand(Arrays v, size_t n);
void add_prefetching_inputs(Arrays v, size_t n, int device);
void add_prefetching_all(Arrays v, size_t n, int device);
// END PROTOTYPES

namespace {
using namespace course;

constexpr size_t floats_a_page = 1024;

void check_allocation(Task& task) {
  task.skip_if(why_no_managed_memory(task.device()));
  for (const size_t n : {awkward_size, 3 * awkward_size + task.random(0, 1, 999)}) {
    const Arrays v = watch_managed_allocation(task, n, allocate_managed);
    task.expect("three_arrays", share_no_element(v, n), overlapping_arrays());
    task.stop_if_failed();
    task.keep_watching([&] { free_managed(v); });
    task.expect_technique(
        {allocates(Memory::managed, 3, n * sizeof(float)), each_buffer_meets_its_free()});
  }
}

// Twice on the same arrays and then on others, since every call has to do its work.
void check_every_call(Task& task, const std::function<void(const AddProblem&)>& run_and_judge) {
  const auto check = [&](const AddProblem& problem) {
    problem.poison();
    run_and_judge(problem);
    task.expect_match("result", problem.mismatch());
    task.require_from_kernels(problem);
    task.stop_if_failed();
  };
  const AddProblem problem(Memory::managed, awkward_size, task.seed());
  check(problem);
  check(problem);
  check(AddProblem(Memory::managed, awkward_size + task.random(0, 1, 99999), task.seed() + 1));
  task.expect_solved(problem);
}

void check_on_demand(Task& task) {
  task.skip_if(why_no_managed_memory(task.device()));
  check_every_call(task, [&](const AddProblem& problem) {
    task.watch([&] { add_on_demand(problem.arrays(), problem.size()); });
    task.expect_technique(
        {launches(0, 0), makes_no_copy(), never_prefetches(), waits_for_its_work()});
  });
}

void check_prefetching(Task& task, decltype(add_prefetching_all) add, bool output_too) {
  task.skip_if(why_no_prefetch(task.device()));
  const auto run_and_judge = [&](const AddProblem& problem, int device) {
    const Arrays v = problem.arrays();
    const size_t bytes = problem.bytes();
    platform::take_page_counts();
    task.watch([&] { add(v, problem.size(), device); });
    const size_t faulted =
        platform::take_page_counts().value_or(platform::PageCounts{}).faulted_in_kernels;
    task.expect_technique({makes_no_copy(), prefetches_before_launch("a", v.a, bytes),
                           prefetches_before_launch("b", v.b, bytes),
                           prefetches_back_after_launch("c", v.c, bytes), waits_for_its_work()});
    if (output_too) task.expect_technique({prefetches_before_launch("c", v.c, bytes)});
    task.require_technique({prefetches_only_to(device)});
    // A line for debugging may cost a page or two.
    const size_t allowed = (output_too ? 0 : bytes) + std::max<size_t>(bytes / 2, 1 << 17);
    task.require(
        "no_faults", task.has_failed() || faulted <= allowed,
        {"prefetched pages that stay on the GPU until the kernel has run",
         text("the kernel faults on ", faulted, " bytes"),
         "a page goes back as soon as the host touches it, so leave the arrays alone until then"});
  };
  check_every_call(task, [&](const AddProblem& problem) { run_and_judge(problem, task.device()); });
  task.on_other_device("a machine with three GPUs", "devices=3", [&] {
    CUDA_CHECK(cudaSetDevice(2));
    run_and_judge(AddProblem(Memory::managed, 1000, task.seed()), 2);
  });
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
  const char* id;  // of its task too
  const char* label;
  void (*add)(Arrays v, size_t n, int device);
};

constexpr Way ways[] = {
    {"on_demand", "managed, on demand", [](Arrays v, size_t n, int) { add_on_demand(v, n); }},
    {"inputs", "inputs and result prefetched", add_prefetching_inputs},
    {"all", "output prefetched too", add_prefetching_all}};

void measure_size(Bench& bench, size_t n, const std::string& suffix) {
  const Figure explicit_ms = time_explicit(bench, n, suffix);

  std::optional<AddProblem> problem;
  if (bench.works("on_demand") || bench.works("inputs") || bench.works("all"))
    problem.emplace(Memory::managed, n, bench.seed());
  std::vector<Figure> times;
  std::vector<double> faulted;
  for (const Way& way : ways) {
    std::optional<platform::PageCounts> counts;
    Row row = bench.row(way.id + suffix, way.label, "ms").at_size(n).needs(way.id);
    if (problem) row.verify(problem->verifier());
    times.push_back(row.every_sample().time([&] {
      bring_to_host(problem->arrays(), n);
      platform::take_page_counts();
      const double ms = wall_ms([&] {
        way.add(problem->arrays(), n, bench.device());
        read_result(problem->arrays().c, n);
      });
      // A page that was left on the GPU would move less, so the least is what the row shows.
      const std::optional<platform::PageCounts> moved = platform::take_page_counts();
      if (moved &&
          (!counts || moved->faulted + moved->prefetched < counts->faulted + counts->prefetched))
        counts = moved;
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
  lab.notice = managed_code_notice;
  lab.kernel_seconds_in_checks = 2;
  lab.tasks = {{"allocate", "allocate managed arrays", check_allocation},
               {"on_demand", "add with pages moving on demand", check_on_demand},
               {"inputs", "prefetch the inputs and the result", check_inputs},
               {"all", "prefetch the output too", check_all}};
  lab.sections = {measure_small, measure_large};
  lab.modelled_sections = {model_explicit};
  return run(lab, argc, argv);
}
