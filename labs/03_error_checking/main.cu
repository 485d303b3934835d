// The driver of lab 3. Your work goes in error_checking.cu.
#include <numeric>

#include "driver.h"

int line_of_select_device();
void select_device(int device);
void check_one_of(bool first, cudaError_t (*one)(), cudaError_t (*other)());
cudaError_t try_allocate(void** pointer, size_t bytes);
void describe(cudaError_t error, char* out, size_t capacity);
void launch_and_ask(int threads, cudaError_t answers[3]);
void write_and_ask(int* target, cudaError_t* at_launch, cudaError_t* at_sync);
bool cuda_still_works();
void launch_number_with_bug(int* values, int n);
void launch_number(int* values, int n);

namespace {
using namespace course;

constexpr size_t one_pebibyte = size_t{1} << 50;

std::string name(cudaError_t error) { return cudaGetErrorName(error); }

void bad_device_scene() { select_device(99); }

void null_write_scene() {
  cudaError_t at_launch = cudaErrorUnknown, at_sync = cudaErrorUnknown;
  write_and_ask(nullptr, &at_launch, &at_sync);
  printf("at the launch: %s\nat the sync: %s\n", name(at_launch).c_str(), name(at_sync).c_str());
  (void)cudaGetLastError();
  printf("still works: %s\n", cuda_still_works() ? "yes" : "no");
}

void overrun_scene() {
  const Buffer<int> values(Memory::device, 1000);
  launch_number_with_bug(values.data(), 1000);
  printf("at the sync: %s\n", name(cudaDeviceSynchronize()).c_str());
}

int calls_made = 0;
cudaError_t counted_failure() {
  printf("call: %d\n", ++calls_made);
  return cudaErrorInvalidValue;
}
cudaError_t counted_success() {
  ++calls_made;
  return cudaSuccess;
}
void failing_call_scene() { check_one_of(false, counted_success, counted_failure); }

void check_macro(Task& task) {
  select_device(task.device());
  check_one_of(true, counted_success, counted_failure);
  task.expect_equal("runs_call_once", calls_made, 1, "keep the call's result in a variable");
  task.expect("quiet_on_success", task.peek_output().empty(),
              {"no output when the call succeeds", "it printed", "print only on failure"});
  task.skip_if(why_no_scenes(task.options()));

  const SceneOutcome bad = run_scene("bad-device", task.options());
  const Flaw flaw{text("error_checking.cu:", line_of_select_device(), ": invalid device ordinal"),
                  "it printed '" + bad.output + "'",
                  "print __FILE__, __LINE__ and cudaGetErrorString, from the macro itself"};
  task.expect_equal("exit_code", bad.exit_code, 1, "call exit(1) after printing");
  task.expect("file_and_line",
              contains(bad.output, ".cu") && contains(bad.output, text(line_of_select_device())),
              flaw);
  task.expect("error_text", contains(bad.output, cudaGetErrorString(cudaErrorInvalidDevice)), flaw);
  task.expect(
      "runs_call_once", !contains(run_scene("failing-call", task.options()).output, "call: 2"),
      {"one run of a call that fails", "it ran twice", "keep the call's result in a variable"});
  task.fact("exit code for device 99", text(bad.exit_code));
}

void check_recovery(Task& task) {
  void* pointer = nullptr;
  const cudaError_t status = try_allocate(&pointer, one_pebibyte);
  task.expect_equal("returns_error", name(status), name(cudaErrorMemoryAllocation),
                    "return what cudaMalloc returned");
  task.expect_equal("clears_error", name(cudaGetLastError()), name(cudaSuccess),
                    "cudaGetLastError clears the last error; Peek does not");
  pointer = nullptr;
  const bool recovered = try_allocate(&pointer, 1024) == cudaSuccess && pointer != nullptr;
  task.expect(
      "recovers", recovered,
      {"1 KiB allocated afterwards", "no memory came back", "pass `pointer` itself to cudaMalloc"});
  if (recovered) CUDA_CHECK(cudaFree(pointer));
  for (const cudaError_t error : {cudaErrorMemoryAllocation, cudaErrorInvalidDevice}) {
    char described[256] = "";
    describe(error, described, sizeof described);
    task.expect_equal("describes", std::string(described),
                      name(error) + ": " + cudaGetErrorString(error),
                      "use cudaGetErrorName and cudaGetErrorString");
    task.fact(text("error ", error), described);
  }
}

// CUDA 12 and 13 refuse an oversized block with different codes.
std::string refusal(cudaError_t error) {
  if (error == cudaErrorInvalidValue || error == cudaErrorInvalidConfiguration) return "refused";
  return error == cudaSuccess ? "success" : name(error);
}

void check_launch_errors(Task& task) {
  for (const int threads : {1024, 1025}) {
    cudaError_t answers[3] = {cudaErrorUnknown, cudaErrorUnknown, cudaErrorUnknown};
    launch_and_ask(threads, answers);
    const std::string seen =
        text(refusal(answers[0]), ", ", refusal(answers[1]), ", ", refusal(answers[2]));
    task.expect_equal(
        "answers", seen,
        text(threads == 1024 ? "success, success" : "refused, refused", ", success"),
        "launch <<<1, threads>>>; cudaPeekAtLastError keeps the error, cudaGetLastError clears it");
    task.fact(text("Peek, Get, Get after ", threads, " threads"), seen);
  }
}

void check_sticky_fault(Task& task) {
  {
    const Buffer<int> target(Memory::device, 1);
    target.poison();
    cudaError_t at_launch = cudaErrorUnknown, at_sync = cudaErrorUnknown;
    write_and_ask(target.data(), &at_launch, &at_sync);
    task.expect(
        "healthy", at_launch == cudaSuccess && at_sync == cudaSuccess && target.download()[0] == 1,
        {"a good pointer written, with two successes", name(at_launch) + ", then " + name(at_sync),
         "launch write_one, and store both answers"});
    task.watch([&] {
      task.expect(
          "healthy", cuda_still_works(),
          {"true before any fault", "false", "compare cudaMalloc's answer with cudaSuccess"});
    });
    task.expect_technique({each_buffer_meets_its_free()});
  }
  task.skip_if(why_no_scenes(task.options()));
  const SceneOutcome fault = run_scene("null-write", task.options());
  task.expect_equal("at_launch", fault.value("at the launch"), name(cudaSuccess),
                    "ask cudaGetLastError before you wait, and do not exit");
  task.expect_equal("at_sync", fault.value("at the sync"), name(cudaErrorIllegalAddress),
                    "store what cudaDeviceSynchronize returns");
  task.expect_equal("sticky", fault.value("still works"), text("no"),
                    "the last error can be cleared, so try a real call");
  task.fact("null write, at the sync", fault.value("at the sync"));
}

void check_mended_kernel(Task& task) {
  const int n = 256 * task.random(0, 3, 30) + 100;
  // Spare elements show an overrun on a GPU. The CPU backend names the line instead.
  const Buffer<int> values(Memory::device, n + (platform::is_gpu() ? 1024 : 0));
  values.poison();
  launch_number(values.data(), n);
  std::vector<int> want(values.size(), -1);
  std::iota(want.begin(), want.begin() + n, 0);
  const std::vector<int> got = values.download();
  task.expect_match("result", mismatch(got.data(), want.data(), want.size()));
  task.fact(text("checksum of ", n, " numbers"), checksum(got.data(), n * sizeof(int)));
}

// Without the "cudaError" that every name but cudaSuccess begins with.
std::string brief(const std::string& error_name) {
  return error_name.substr(
      std::min<size_t>(error_name.size(), contains(error_name, "cudaError") ? 9 : 4));
}

void show_errors(Bench& bench) {
  const auto row = [&](const char* id, const char* label, int task) {
    return Row(bench.row(id, label).at_size(0).needs({task}));
  };
  bench.heading("Errors that come at once, and can be recovered from");
  row("too_large", "cudaMalloc of 1 PiB", 2).name([] {
    void* pointer = nullptr;
    return brief(name(try_allocate(&pointer, one_pebibyte)));
  });
  cudaError_t answers[3] = {};
  if (bench.works(3)) launch_and_ask(1025, answers);
  row("peek", "1025 threads: Peek", 3).name([&] { return brief(name(answers[0])); });
  row("get", "then Get", 3).name([&] { return brief(name(answers[1])); });
  row("get_again", "then Get again", 3).name([&] { return brief(name(answers[2])); });

  const std::string no_scenes = why_no_scenes(bench.options());
  const SceneOutcome fault =
      bench.works(4) ? run_scene("null-write", bench.options()) : SceneOutcome{};
  bench.heading("A kernel writes through a null pointer");
  row("null_launch", "at the launch", 4).name([&] { return brief(fault.value("at the launch")); });
  row("null_sync", "at the next sync", 4).name([&] { return brief(fault.value("at the sync")); });
  row("null_after", "does CUDA still work?", 4).name([&] { return fault.value("still works"); });

  bench.heading("A kernel writes one element past its array");
  bench.row("overrun", "at the next sync").at_size(0).skip_if(no_scenes).name([&] {
    std::string answer = brief(run_scene("overrun", bench.options()).value("at the sync"));
    bench.explain("The overrun ended in \"" + answer +
                  "\". To see it named, run this lab with --scene overrun" +
                  (platform::is_gpu() ? " under compute-sanitizer." : "."));
    return answer;
  });
}

void measure_check_cost(Bench& bench) {
  const auto launches = static_cast<int>(bench.size());
  const auto each_launch_us = [&](const char* id, const char* label, bool wait) {
    const auto launch_all = [&] {
      for (int i = 0; i < launches; ++i) {
        probe_kernel<<<1, 1>>>();
        CUDA_CHECK_LAUNCH();
        if (wait) CUDA_CHECK(cudaDeviceSynchronize());
      }
    };
    return bench.row(id, label, "us")
        .time([&] { return wall_ms(launch_all); }, [&](double ms) { return 1e3 * ms / launches; });
  };
  bench.heading("What checking costs: one launch of an empty kernel");
  const Figure checked = each_launch_us("launch_checked", "with cudaGetLastError", false);
  const Figure synced = each_launch_us("launch_synced", "with a sync as well", true);
  if (const Figure cost = ratio(synced, checked)) {
    bench.explain(
        text("A sync after every launch makes each take ", rounded(*cost),
             "x as long. Always check the launch; add the sync only while you hunt a fault."));
  }
}

}  // namespace

int main(int argc, char** argv) {
  LabSpec lab;
  lab.name = "03_error_checking";
  lab.title = "error checking";
  lab.gpu_size = 1000;  // launches
  lab.cpu_size = 100;
  lab.host_bytes_per_element = 1024;  // a queued launch takes room too
  lab.tasks = {{"macro", "write a check macro", check_macro},
               {"recover", "recover from a failed allocation", check_recovery},
               {"launch", "fetch a launch's error", check_launch_errors},
               {"sticky", "catch a fault inside a kernel", check_sticky_fault},
               {"overrun", "mend a silent overrun", check_mended_kernel}};
  lab.sections = {show_errors, measure_check_cost};
  lab.modelled_sections = {measure_check_cost};
  lab.scenes = {{"bad-device", bad_device_scene},
                {"failing-call", failing_call_scene},
                {"null-write", null_write_scene},
                {"overrun", overrun_scene}};
  return run(lab, argc, argv);
}
