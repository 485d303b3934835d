// The driver of lab 3. Your work goes in error_checking.cu.
#include <algorithm>
#include <numeric>

#include "driver.h"

// BEGIN PROTOTYPES: scripts/lab derive copies them from the solution.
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
// END PROTOTYPES

// Out here, since nvcc cannot tell the unnamed namespaces apart when it builds the harness too.
static __global__ void write_through(int* target) { *target = 1; }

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

// The fault is the driver's this time, so the student's code can learn of it only by asking CUDA.
void earlier_fault_scene() {
  int* target = nullptr;
  CUDA_CHECK(cudaMalloc(&target, sizeof(int)));
  printf("works at first: %s\n", cuda_still_works() ? "yes" : "no");
  write_through<<<1, 1>>>(nullptr);
  (void)cudaDeviceSynchronize();
  (void)cudaGetLastError();
  printf("still works: %s\n", cuda_still_works() ? "yes" : "no");
  cudaError_t at_launch = cudaErrorUnknown, at_sync = cudaErrorUnknown;
  write_and_ask(target, &at_launch, &at_sync);
  printf("at the sync: %s\n", name(at_sync).c_str());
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

void failing_call_scene() {
  std::atexit([] {
    for (const std::string& line : CallSite::here().lines()) {
      if (contains(line, "cuda_check.h:")) printf("ended by: CUDA_CHECK\n");
    }
  });
  check_one_of(false, counted_success, counted_failure);
}

bool names_line(const std::string& output, int line) {
  std::string digits = " " + output + " ";
  std::replace_if(digits.begin(), digits.end(), [](char c) { return c < '0' || c > '9'; }, ' ');
  return contains(digits, text(" ", line, " "));
}

// A check may name its file by any path, and a folder's name may hold a number.
std::string without_folders(const std::string& output) {
  std::string rest;
  for (const std::string& line : lines_of(output)) {
    std::istringstream words(line);
    for (std::string word; words >> word;) rest += file_name(word) + " ";
  }
  return rest;
}

void check_macro(Task& task) {
  select_device(task.device());
  check_one_of(true, counted_success, counted_failure);
  task.expect_equal("runs_call_once", calls_made, 1, "keep the call's result in a variable");
  task.expect(
      "quiet_on_success", !contains(task.peek_output(), cudaGetErrorString(cudaSuccess)),
      {"no report when the call succeeds", "it reported 'no error'", "print only on failure"});
  task.skip_if(why_no_scenes(task.options()));

  const int line = line_of_select_device();
  const SceneOutcome bad = run_scene("bad-device", task.options());
  const Flaw flaw{text("error_checking.cu:", line, ": invalid device ordinal"),
                  "it printed '" + bad.output + "'",
                  "print __FILE__, __LINE__ and cudaGetErrorString, from the macro itself"};
  const char* const bad_device = cudaGetErrorString(cudaErrorInvalidDevice);
  task.expect_equal("exit_code", bad.exit_code, 1, "call exit(1) after printing");
  task.expect("file_and_line",
              contains(bad.output, ".cu") && names_line(without_folders(bad.output), line), flaw);
  task.expect("error_text", contains(bad.output, bad_device), flaw);
  task.fact("exit code for device 99", text(bad.exit_code));

  const SceneOutcome other = run_scene("failing-call", task.options());
  task.expect(
      "runs_call_once", !contains(other.output, "call: 2"),
      {"one run of a call that fails", "it ran twice", "keep the call's result in a variable"});
  task.require("own_macro", other.value("ended by").empty(),
               {"a macro of your own", "it passes the call on to CUDA_CHECK",
                "compare the result with cudaSuccess, print and exit, all in your own code"});
  task.require("exit_code", other.exit_code != 0 || bad.exit_code == 0,
               {"an exit when `call` returns an error", "the program went on",
                "exit whenever the value that `call` returns is not cudaSuccess; "
                "cudaGetLastError() may not know of it"});
  task.stop_if_failed();
  const Flaw constant{"another line and 'invalid argument', for another call that fails",
                      "it printed '" + other.output + "'", flaw.next_step};
  task.expect("file_and_line", !names_line(without_folders(other.output), line), constant);
  task.expect("error_text", contains(other.output, cudaGetErrorString(cudaErrorInvalidValue)),
              {constant.expected, constant.observed,
               "pass cudaGetErrorString the value that `call` returned"});
  task.expect_equal("exit_code", other.exit_code, 1, "call exit(1) after any error");
  const std::string errors = run_scene_for_errors("bad-device", task.options()).output;
  task.require(
      "to_stderr", contains(errors, bad_device) && contains(errors, ".cu"),
      {"the message on stderr", "it goes to stdout",
       "print it with fprintf(stderr, ...), so that it is seen when the output goes to a file"});
}

void expect_refusal(Task& task, size_t bytes) {
  void* pointer = nullptr;
  cudaError_t status = cudaErrorUnknown;
  task.watch([&] { status = try_allocate(&pointer, bytes); });
  task.expect_equal("returns_error", name(status), name(cudaErrorMemoryAllocation),
                    "pass `bytes` to cudaMalloc as it is, and return what that returns");
  for (const Operation& call : task.trace().value_or(Trace{})) {
    task.require("clears_error", call.call != "cudaDeviceReset",
                 {"the error cleared, and nothing else", "cudaDeviceReset frees every buffer too",
                  "cudaGetLastError is enough", call.site});
  }
  task.expect_equal(
      "clears_error", name(cudaGetLastError()), name(cudaSuccess),
      "call cudaGetLastError after the call that failed: it clears the error, and Peek does not");
}

void expect_allocation(Task& task, size_t bytes) {
  void* pointer = nullptr;
  cudaError_t status = cudaErrorUnknown;
  task.watch([&] { status = try_allocate(&pointer, bytes); });
  const bool recovered = status == cudaSuccess && pointer != nullptr;
  const Flaw flaw{text(bytes, " bytes of device memory allocated afterwards"),
                  recovered ? "other memory came back" : "no memory came back",
                  "pass `pointer` itself and `bytes` to cudaMalloc"};
  task.expect("recovers", recovered, flaw);
  if (!recovered) return;
  if (task.trace() && allocates(Memory::device, 1, bytes).judge(*task.trace()))
    task.expect("recovers", false, flaw);
  for (const Operation& call : calls_of(task.trace().value_or(Trace{}), Op::allocate)) {
    task.require("recovers", call.bytes < 2 * bytes,
                 {flaw.expected, text("it allocates ", call.bytes),
                  "`bytes` is in bytes already, so pass it as it is", call.site});
  }
  task.stop_if_failed();
  CUDA_CHECK(cudaFree(pointer));
}

std::string expect_description(Task& task, cudaError_t error, size_t capacity) {
  const std::string whole = name(error) + ": " + cudaGetErrorString(error);
  std::string out(1024, '#');
  describe(error, out.data(), capacity);
  task.require("capacity", out.find_first_not_of('#', capacity) == std::string::npos,
               {text("at most `capacity` bytes written, here ", capacity), "it writes more",
                "use snprintf, and pass it the capacity"});
  task.stop_if_failed();
  task.require("capacity", out.find('\0') < capacity,
               {text("a closing zero within the capacity of ", capacity), "there is none",
                "use snprintf, which always writes one"});
  task.stop_if_failed();
  out.resize(out.find('\0'));
  // Where the text does not fit, any start of it will do.
  task.expect_equal("describes", out, whole.size() < capacity ? whole : whole.substr(0, out.size()),
                    "use cudaGetErrorName and cudaGetErrorString, and pass snprintf the capacity");
  return out;
}

void check_recovery(Task& task) {
  expect_refusal(task, one_pebibyte);
  expect_allocation(task, 1024);
  expect_allocation(task, size_t{1000} * task.random(0, 100, 999));
  task.on_other_device("a GPU with 16 MiB", "memory_mib=16",
                       [&] { expect_refusal(task, 17 << 20); });
  for (const cudaError_t error : {cudaErrorMemoryAllocation, cudaErrorInvalidDevice})
    task.fact(text("error ", error), expect_description(task, error, 256));
  expect_description(task, cudaErrorInsufficientDriver, 256);
  expect_description(task, cudaErrorInvalidValue, task.random(1, 8, 30));
}

// CUDA 12 and 13 refuse an oversized block with different codes.
std::string refusal(cudaError_t error) {
  if (error == cudaErrorInvalidValue || error == cudaErrorInvalidConfiguration) return "refused";
  return error == cudaSuccess ? "success" : name(error);
}

// A launch that was refused counts too.
Technique tries_one_block_of(size_t threads) {
  return {"launch_shape", [=](const Trace& trace) -> Verdict {
            Flaw flaw{text("a launch of 1 block of ", threads, " threads"), "there is no launch",
                      "launch the kernel, and let CUDA answer"};
            for (const Operation& call : trace) {
              if (call.op != Op::kernel) continue;
              if (call.blocks == 1 && call.threads == threads) return {};
              flaw = {flaw.expected, text(call.blocks, " blocks of ", call.threads, " threads"),
                      "the order is <<<blocks, threads>>>", call.site};
            }
            return flaw;
          }};
}

Verdict judge_peek_get_get(const Trace& trace) {
  std::string looks;
  for (const Operation& call : trace) {
    if (call.op == Op::kernel) looks.clear();
    if (call.op == Op::look_at_error) looks += contains(call.call, "Peek") ? "Peek " : "Get ";
  }
  // Other looks may lie between them, as in a line for debugging.
  const size_t first_get = looks.find("Get", looks.find("Peek"));
  if (first_get != std::string::npos && looks.find("Get", first_get + 1) != std::string::npos)
    return {};
  return Flaw{"a Peek, a Get and a second Get after the launch",
              looks.empty() ? "it asks for no error" : "the calls are: " + looks,
              "store the answer of each call, and assume none"};
}

std::string expect_answers(Task& task, int threads, const std::string& answer) {
  cudaError_t answers[3] = {cudaErrorUnknown, cudaErrorUnknown, cudaErrorUnknown};
  task.watch_closely([&] { launch_and_ask(threads, answers); });
  std::string seen =
      text(refusal(answers[0]), ", ", refusal(answers[1]), ", ", refusal(answers[2]));
  task.expect_equal("answers", seen, text(answer, ", ", answer, ", success"),
                    answers[0] == cudaErrorUnknown
                        ? "answers[0] is never set: the three go in answers[0], [1] and [2]"
                        : "launch <<<1, threads>>>; cudaPeekAtLastError keeps the error, "
                          "cudaGetLastError clears it");
  return seen;
}

void where_no_kernel_loads(Task& task, const std::function<void()>& checks) {
  task.on_other_device("a GPU that has no code for the kernel",
                       text("launch_error=", cudaErrorNoKernelImageForDevice), checks);
}

void check_launch_errors(Task& task) {
  for (const int threads : {1024, 1025}) {
    task.fact(text("Peek, Get, Get after ", threads, " threads"),
              expect_answers(task, threads, threads == 1024 ? "success" : "refused"));
  }
  where_no_kernel_loads(task, [&] {
    const int threads = task.random(0, 2, 1000);
    expect_answers(task, threads, name(cudaErrorNoKernelImageForDevice));
    task.require_technique({tries_one_block_of(threads), {"answers", judge_peek_get_get}});
  });
}

void expect_no_fault(Task& task) {
  const Buffer<int> target(Memory::device, 1);
  target.poison();
  cudaError_t at_launch = cudaErrorUnknown, at_sync = cudaErrorUnknown;
  task.watch([&] { write_and_ask(target.data(), &at_launch, &at_sync); });
  task.expect(
      "healthy", at_launch == cudaSuccess && at_sync == cudaSuccess && target.download()[0] == 1,
      {"a good pointer written, with two successes", name(at_launch) + ", then " + name(at_sync),
       "launch write_one, and store both answers"});
  task.require_technique({launches(1, 1)});
  task.require_from_kernels(target.data(), sizeof(int));
  task.watch([&] {
    task.expect("healthy", cuda_still_works(),
                {"true before any fault", "false", "compare cudaMalloc's answer with cudaSuccess"});
  });
  task.expect_technique({each_buffer_meets_its_free()});
  where_no_kernel_loads(task, [&] {
    write_and_ask(target.data(), &at_launch, &at_sync);
    (void)cudaGetLastError();
    task.require("at_launch", at_launch == cudaErrorNoKernelImageForDevice,
                 {"the launch's own error", "got " + name(at_launch),
                  "store what cudaGetLastError returns right after the launch"});
  });
}

SceneOutcome run_to_its_end(Task& task, const std::string& scene, const std::string& last_label) {
  SceneOutcome outcome = run_scene(scene, task.options());
  const std::vector<std::string> lines = lines_of(outcome.output);
  const auto report = std::find_if(lines.begin(), lines.end(),
                                   [](const std::string& line) { return contains(line, ".cu:"); });
  const bool by_a_check = report != lines.end();
  task.require("goes_on", !outcome.value(last_label).empty(),
               {"the program to go on after the fault",
                by_a_check ? "CUDA_CHECK, or your own check, ended the program: " + *report
                           : text("the program ended with code ", outcome.exit_code),
                "this error is meant to happen, so store it or compare it, and do not exit"});
  task.stop_if_failed();
  return outcome;
}

void check_sticky_fault(Task& task) {
  expect_no_fault(task);
  task.skip_if(why_no_scenes(task.options()));
  const SceneOutcome fault = run_to_its_end(task, "null-write", "still works");
  task.expect_equal("at_launch", fault.value("at the launch"), name(cudaSuccess),
                    "ask cudaGetLastError before you wait");
  task.fact("null write, at the sync", fault.value("at the sync"));
  for (const SceneOutcome& scene : {fault, run_to_its_end(task, "earlier-fault", "at the sync")}) {
    task.expect_equal("at_sync", scene.value("at the sync"), name(cudaErrorIllegalAddress),
                      "store what cudaDeviceSynchronize returns");
    task.stop_if_failed();
    task.expect_equal("sticky", scene.value("still works"), text("no"),
                      "the last error can be cleared, so try a real call");
    task.require("sticky", scene.value("works at first") != "no",
                 {"true before any fault", "it says false", "answer by what a real call returns"});
  }
}

std::string expect_numbers(Task& task, int n) {
  // Spare elements show an overrun on a GPU. The CPU backend names the line instead.
  const Buffer<int> values(Memory::device, n + (platform::is_gpu() ? 1024 : 0));
  values.poison();
  task.watch([&] { launch_number(values.data(), n); });
  std::vector<int> want(values.size(), -1);
  std::iota(want.begin(), want.begin() + n, 0);
  const std::vector<int> got = values.download();
  task.expect_match("result", mismatch(got.data(), want.data(), want.size()));
  task.require_from_kernels(values.data(), n * sizeof(int));
  for (const Operation& launch : calls_of(task.trace().value_or(Trace{}), Op::kernel)) {
    task.require("mended", !contains(launch.call, "number_with_bug"),
                 {"a launch of your mended kernel", "it launches the one with the bug",
                  "write `number`, and launch that", launch.site});
  }
  return checksum(got.data(), n * sizeof(int));
}

void check_mended_kernel(Task& task) {
  expect_numbers(task, 1024);  // whole blocks first, where even the kernel with the bug runs
  task.stop_if_failed();
  const int n = 256 * task.random(0, 3, 30) + 100;
  task.fact(text("checksum of ", n, " numbers"), expect_numbers(task, n));
  for (const int other_n : {1, 256 * task.random(1, 40, 99) + 1}) {
    task.stop_if_failed();
    expect_numbers(task, other_n);
  }
}

// Without the "cudaError" that every name but cudaSuccess begins with.
std::string brief(const std::string& error_name) {
  return error_name.substr(
      std::min<size_t>(error_name.size(), contains(error_name, "cudaError") ? 9 : 4));
}

void show_errors(Bench& bench) {
  const auto row = [&](const char* id, const char* label, const char* task) {
    return Row(bench.row(id, label).at_size(0).needs(task));
  };
  bench.heading("Errors that come at once, and can be recovered from");
  row("too_large", "cudaMalloc of 1 PiB", "recover").name([] {
    void* pointer = nullptr;
    return brief(name(try_allocate(&pointer, one_pebibyte)));
  });
  cudaError_t answers[3] = {};
  if (bench.works("launch")) launch_and_ask(1025, answers);
  row("peek", "1025 threads: Peek", "launch").name([&] { return brief(name(answers[0])); });
  row("get", "then Get", "launch").name([&] { return brief(name(answers[1])); });
  row("get_again", "then Get again", "launch").name([&] { return brief(name(answers[2])); });

  const std::string no_scenes = why_no_scenes(bench.options());
  const SceneOutcome fault =
      bench.works("sticky") ? run_scene("null-write", bench.options()) : SceneOutcome{};
  bench.heading("A kernel writes through a null pointer");
  row("null_launch", "at the launch", "sticky").name([&] {
    return brief(fault.value("at the launch"));
  });
  row("null_sync", "at the next sync", "sticky").name([&] {
    return brief(fault.value("at the sync"));
  });
  row("null_after", "does CUDA still work?", "sticky").name([&] {
    return fault.value("still works");
  });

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
  lab.kernel_seconds_in_checks = 2;
  lab.tasks = {{"macro", "write a check macro", check_macro},
               {"recover", "recover from a failed allocation", check_recovery},
               {"launch", "fetch a launch's error", check_launch_errors},
               {"sticky", "catch a fault inside a kernel", check_sticky_fault},
               {"overrun", "mend a silent overrun", check_mended_kernel}};
  lab.tasks_that_meet_errors = {"recover", "launch", "sticky"};
  lab.sections = {show_errors, measure_check_cost};
  lab.modelled_sections = {measure_check_cost};
  lab.scenes = {{"bad-device", bad_device_scene},
                {"earlier-fault", earlier_fault_scene},
                {"failing-call", failing_call_scene},
                {"null-write", null_write_scene},
                {"overrun", overrun_scene}};
  return run(lab, argc, argv);
}
