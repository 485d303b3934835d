// The driver of lab 7. Your work goes in kernel_timing.cu.
// HOST CODE ONLY: the CPU backend builds this without nvcc. Delete this line to add a kernel.
#include <cmath>

#include "driver.h"

// BEGIN PROTOTYPES: scripts/lab derive copies them from the solution.
using Launch = void (*)(Arrays v, size_t n, cudaStream_t stream);
void launch_add(Arrays v, size_t n, cudaStream_t stream);
float time_once_ms(Launch launch, Arrays v, size_t n, cudaStream_t stream);
float time_median_ms(Launch launch, Arrays v, size_t n, cudaStream_t stream, int repeats);
double add_gb_per_s(size_t n, double ms);
cudaEvent_t create_marker();
long poll_until_done(cudaEvent_t marker);
void launch_add_tuned(Arrays v, size_t n, cudaStream_t stream);
// END PROTOTYPES

namespace {
using namespace course;

// What the student's timers are given to time. Each call takes as long as the script says.
struct Script {
  double (*ms_of_call)(int call);
  int calls = 0;
} script;

void launch_scripted(Arrays v, size_t n, cudaStream_t stream) {
  launch_add(v, n, stream);
  platform::keep_busy(stream, script.ms_of_call(script.calls++));
}

// The median lies in the middle of the run, and the mean is well above it.
double slower_and_slower(int call) { return 0.05 * call * call; }

// With these it does not, however many calls the warm-up takes.
double every_third_is_slow(int call) { return call % 3 == 2 ? 9 + 0.3 * call : 0.3 * call; }
double fast_and_slow_in_turns(int call) { return 8 + (call % 2 == 0 ? 0.2 : -0.2) * call; }

void expect_one_timing(Task& task, const AddProblem& problem) {
  const Stream stream(cudaStreamNonBlocking);
  float ms = 0;
  script = {fast_and_slow_in_turns};
  task.watch(
      [&] { ms = time_once_ms(launch_scripted, problem.arrays(), problem.size(), stream.get()); });
  task.expect_match("result", problem.mismatch());
  task.expect_technique({events_bracket_the_work(), stays_on_stream(stream.get()),
                         returns_the_elapsed_time(ms), destroys_what_it_creates()});
  task.require("launches_once", script.calls == 1,
               {"one call of `launch`", text("there are ", script.calls),
                "call the `launch` that was passed in, once; warming up is task 2's job"});
  if (!task.has_failed())
    task.require_technique({times_each_by_itself(Op::kernel), times_no_wait()});
}

void check_time_once(Task& task) {
  const AddProblem problem(Memory::device, awkward_size, task.seed());
  expect_one_timing(task, problem);
  task.expect_solved(problem);
  task.stop_if_failed();
  expect_one_timing(task, AddProblem(Memory::device, 2 * awkward_size, task.seed()));
}

void expect_median(Task& task, const AddProblem& problem, double (*ms_of_call)(int), int repeats) {
  const Stream stream(cudaStreamNonBlocking);
  float ms = 0;
  script = {ms_of_call};
  task.watch([&] {
    ms = time_median_ms(launch_scripted, problem.arrays(), problem.size(), stream.get(), repeats);
  });
  task.expect_match("result", problem.mismatch());
  task.expect_technique(
      {warms_up_before(repeats), events_bracket_the_work(), returns_the_median(ms, repeats)});
  task.stop_if_failed();
  task.require_technique({times_each_by_itself(Op::kernel)});
  task.require(
      "warm_up", script.calls > repeats,
      {text("a warm-up and ", repeats, " samples of `launch`"),
       text("it is called ", script.calls, " times"), "run the `launch` that was passed in"});
}

void check_median(Task& task) {
  const AddProblem problem(Memory::device, 10007, task.seed());
  expect_median(task, problem, slower_and_slower, 9);
  task.expect_solved(problem);
  const AddProblem small(Memory::device, 100, task.seed());
  for (const int repeats : {1, 4, 7, 13}) expect_median(task, small, every_third_is_slow, repeats);
  expect_median(task, small, fast_and_slow_in_turns, 15);
}

void check_bandwidth(Task& task) {
  const size_t n = size_t{1000000} * task.random(0, 200, 4000);
  task.expect_near(
      "gb_per_s", add_gb_per_s(n, 4), static_cast<double>(n) * 3e-6,
      "each element moves 12 bytes; the time is in milliseconds, and a GB is 10^9 bytes");
  task.expect_near("gb_per_s", add_gb_per_s(1001, 0.125), 1001 * 96e-6,
                   "divide by the time that is passed in, in floating point");
  task.expect_near("gb_per_s", add_gb_per_s(5000000000, 30), 2000,
                   "n can exceed 2^32, so keep it in a size_t or a double");
  task.fact(text("GB/s for ", n, " elements in 4 ms"), fixed(add_gb_per_s(n, 4), 0));
}

void expect_polling(Task& task, const AddProblem& problem) {
  cudaEvent_t marker = nullptr;
  task.watch([&] { marker = create_marker(); });
  task.expect_technique({creates_event_without_timing()});
  task.require("no_timing", marker != nullptr, {"the new event", "got null", "return the event"});
  if (marker == nullptr) task.stop_if_failed();
  long not_ready = -1;
  task.watch([&] {
    launch_add(problem.arrays(), problem.size(), nullptr);
    platform::keep_busy(nullptr, 2);
    CUDA_CHECK(cudaEventRecord(marker));
    not_ready = poll_until_done(marker);
  });
  task.expect_technique({never_waits(), polls_until_ready(not_ready)});
  const Trace records = calls_of(task.trace().value_or(Trace{}), Op::record);
  if (records.size() > 1) {
    task.require("polls", false,
                 {"a wait for the event as it was recorded", "it is recorded again",
                  "the caller has recorded it, so only ask about it", records.back().site});
  }
  task.stop_if_failed();
  task.watch([&] { not_ready = poll_until_done(marker); });  // it is done by now
  task.expect_technique({polls_until_ready(not_ready)});
  CUDA_CHECK(cudaEventDestroy(marker));
}

void check_polling(Task& task) {
  const AddProblem problem(Memory::device, awkward_size, task.seed());
  expect_polling(task, problem);
  task.expect_solved(problem);
  task.on_other_device("a slower GPU", text("polls=", task.random(0, 1100, 1500)),
                       [&] { expect_polling(task, problem); });
}

void expect_tuned(Task& task, size_t n, size_t a, size_t b, size_t c) {
  const Stream stream(cudaStreamNonBlocking);
  const AddProblem problem(Memory::device, n, task.seed(), {a, b, c});
  task.watch([&] { launch_add_tuned(problem.arrays(), n, stream.get()); });
  const std::string wrong = problem.mismatch();
  task.expect_match("result", wrong.empty() ? ""
                                            : text("with a, b and c starting ", a, ", ", b, " and ",
                                                   c, " floats past an aligned address, ", wrong));
  task.expect_technique({launches(0, 0), stays_on_stream(stream.get())});
  task.require_from_kernels(problem);
  task.require_technique({uses_own_kernels()});
}

void check_tuned(Task& task) {
  // At 16387 the groups of four fill whole blocks, so the last three elements need one block more.
  for (const size_t n : {1, 3, 37, 4096, 16387, 20011, 70002}) {
    for (const size_t offset : {0, 1, 3}) expect_tuned(task, n, offset, offset, offset);
    expect_tuned(task, n, 0, 1, 0);
    expect_tuned(task, n, 2, 0, 1);
  }
  // Every way in which three arrays can lie within a float4.
  for (size_t way = 0; way < 64 && !task.has_failed(); ++way)
    expect_tuned(task, 4099, way / 16, way / 4 % 4, way % 4);
}

// First of all sections, because only the first launch in a process is cold.
void measure_cold_start(Bench& bench) {
  const AddProblem problem(Memory::device, 1024, bench.seed());
  const auto sample = [&] {
    return wall_ms([&] { launch_add(problem.arrays(), problem.size(), nullptr); });
  };
  const auto in_us = [](double ms) { return 1e3 * ms; };
  bench.heading("A tiny add, from launch to finish");
  bench.row("cold", "the first launch", "us")
      .at_size(0)
      .verify(problem.verifier())
      .once()
      .time(sample, in_us);
  bench.row("warm", "later launches", "us").at_size(0).time(sample, in_us);
}

void measure_waiting(Bench& bench, const AddProblem& problem) {
  const auto add_and_wait = [&](cudaEvent_t event, const std::function<void()>& wait) {
    return wall_ms([&] {
      launch_add(problem.arrays(), problem.size(), nullptr);
      CUDA_CHECK(cudaEventRecord(event));
      wait();
    });
  };
  bench.heading("The same add by the host's clock");
  bench.row("no_sync", "with no sync: wrong", "ms").time([&] {
    CUDA_CHECK(cudaDeviceSynchronize());
    return host_ms([&] { launch_add(problem.arrays(), problem.size(), nullptr); });
  });
  for (const bool sleeping : {false, true}) {
    cudaEvent_t event = nullptr;
    CUDA_CHECK(
        cudaEventCreateWithFlags(&event, sleeping ? cudaEventBlockingSync : cudaEventDefault));
    bench
        .row(sleeping ? "blocking_sync" : "sync",
             sleeping ? "Synchronize, cudaEventBlockingSync" : "Synchronize", "ms")
        .time(
            [&] { return add_and_wait(event, [&] { CUDA_CHECK(cudaEventSynchronize(event)); }); });
    CUDA_CHECK(cudaEventDestroy(event));
  }
  cudaEvent_t marker = bench.works("polling") ? create_marker() : nullptr;
  long polls = 0;
  bench.row("query", "Query in a loop", "ms").needs("polling").time([&] {
    return add_and_wait(marker, [&] { polls = poll_until_done(marker); });
  });
  bench.row("polls", "  times it was not ready")
      .needs("polling")
      .derive(static_cast<double>(polls));
  if (marker != nullptr) CUDA_CHECK(cudaEventDestroy(marker));
}

void measure_add(Bench& bench) {
  const size_t n = bench.size();
  const AddProblem problem(Memory::device, n, bench.seed());
  const Arrays v = problem.arrays();
  const Figure peak = peak_gb_per_s_of(bench.device());
  const auto bytes = static_cast<double>(problem.bytes());

  bench.heading("Vector add of " + size_text(n) + " floats, by events");
  const Figure ms = bench.row("add_ms", "time", "ms").verify(problem.verifier()).time([&] {
    return kernel_ms([&] { launch_add(v, n, nullptr); });
  });
  bench.row("own_ms", "time by your time_median_ms", "ms")
      .needs("time_once", "median")
      .once()
      .time([&] {
        return time_median_ms(launch_add, v, n, nullptr,
                              platform::has_times() ? bench.repeats() : 1);
      });
  const Figure plain =
      bench.row("add", "bandwidth", "GB/s")
          .needs("bandwidth")
          .derive(ms && bench.works("bandwidth") ? Figure(add_gb_per_s(n, *ms)) : Figure());
  bench.row("add_share", "share of peak", "%").needs("bandwidth").derive(percent(plain, peak));
  const Figure tuned =
      bench.row("tuned", "tuned bandwidth", "GB/s")
          .needs("tuned")
          .verify(problem.verifier())
          .gb_per_s(3 * bytes, [&] { return kernel_ms([&] { launch_add_tuned(v, n, nullptr); }); });
  bench.row("tuned_share", "tuned share of peak", "%").needs("tuned").derive(percent(tuned, peak));

  // Each input is uploaded from the same pinned buffer, into c, so that a and b stay as they are.
  const Buffer<float> pinned(Memory::pinned, n);
  fill_random(pinned.data(), n, bench.seed());
  const Figure upload_ms = bench.row("upload", "uploading both inputs, pinned", "ms").time([&] {
    return event_ms(
        [&] { upload_inputs({pinned.data(), pinned.data(), nullptr}, {v.c, v.c, nullptr}, n); });
  });
  measure_waiting(bench, problem);
  if (const Figure times = ratio(upload_ms, ms)) {
    bench.explain(
        text("Uploading the inputs takes ", rounded(*times), "x as long as the kernel: ",
             *times > 1 ? "the link is the limit, not the GPU." : "the kernel is the limit."));
  }
}

void measure_cache(Bench& bench) {
  const int l2_bytes = attribute_of(bench.device(), cudaDevAttrL2CacheSize);
  const int batch = platform::has_times() ? 20 : 1;  // small kernels are too short to time alone
  Figure best_cached;
  bench.heading("The plain add by size; L2 holds " + memory_text(l2_bytes));
  for (const int power : {16, 18, 20, 21, 22, 24}) {
    const size_t n = size_t{1} << power;
    const double bytes = 12.0 * static_cast<double>(n);
    const AddProblem problem(Memory::device, std::min(n, bench.size()), bench.seed());
    Row row = bench.row(text("size_", power),
                        memory_text(bytes) + (bytes <= l2_bytes ? ", fits in L2" : ""), "GB/s");
    row.at_size(0).only_if_fits(n).on_chart("plain add", "bytes", bytes).verify(problem.verifier());
    const Figure rate = row.gb_per_s(batch * bytes, [&] {
      return kernel_ms([&] {
        for (int i = 0; i < batch; ++i) launch_add(problem.arrays(), n, nullptr);
      });
    });
    if (bytes <= l2_bytes) best_cached = std::max(best_cached, rate);
  }
  if (best_cached) {
    bench.explain(text("Data that fits in L2 reaches ", rounded(*best_cached),
                       " GB/s, which measures the cache and the launches, not the memory."));
  }
}

void race_tuned(Bench& bench) {
  const AddProblem problem(Memory::device, bench.size(), bench.seed());
  const auto time = [&](Launch launch) {
    return kernel_ms([&] { launch(problem.arrays(), problem.size(), nullptr); });
  };
  bench.race(
      "tuned", [&] { return time(launch_add); }, [&] { return time(launch_add_tuned); },
      problem.verifier());
}

}  // namespace

int main(int argc, char** argv) {
  LabSpec lab;
  lab.name = "07_kernel_timing";
  lab.title = "kernel timing";
  lab.gpu_size = 1 << 27;
  lab.cpu_size = 1 << 18;
  lab.repeats = 20;
  lab.kernel_seconds_in_checks = 2;
  lab.tasks = {{"time_once", "time one launch with events", check_time_once},
               {"median", "warm up and take the median", check_median},
               {"bandwidth", "work out the bandwidth", check_bandwidth},
               {"polling", "wait without blocking", check_polling},
               {"tuned", "vectorise the add", check_tuned, stretch, race_tuned}};
  lab.sections = {measure_cold_start, measure_add, measure_cache};
  lab.modelled_sections = lab.sections;
  return run(lab, argc, argv);
}
