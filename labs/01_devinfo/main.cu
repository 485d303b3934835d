// The driver of lab 1. Your work goes in devinfo.cu.
// HOST CODE ONLY: the CPU backend builds this without nvcc. Delete this line to add a kernel.
#include <cmath>

#include "driver.h"

// BEGIN PROTOTYPES: scripts/lab derive copies them from the solution.
int count_devices();
cudaDeviceProp read_properties(int device);
double to_gib(size_t bytes);
void read_clocks(int device, int* sm_khz, int* memory_khz);
void read_versions(int* driver, int* runtime);
double peak_tflops(int sms, int cores_per_sm, int sm_khz);
double peak_gb_per_s(int bus_bits, int memory_khz);
void launch_fma_plain(const float* in, float* out, size_t n, int rounds);
void launch_fma_tuned(const float* in, float* out, size_t n, int rounds);
// END PROTOTYPES

namespace {
using namespace course;

int true_device_count() {
  int count = 0;
  CUDA_CHECK(cudaGetDeviceCount(&count));
  return count;
}

std::string identity(const cudaDeviceProp& p) {
  return text(std::string(p.name, strnlen(p.name, sizeof p.name)), " (", p.major, ".", p.minor,
              ") with ", p.multiProcessorCount, " SMs and ", p.totalGlobalMem, " bytes, on bus ",
              p.pciBusID);
}

// Made-up GPUs show up a constant. Only they are asked, since a program may remember an answer.
void on_other_gpus(Task& task, void (*checks)(Task&)) {
  const std::string settings =
      text("unlike=1,devices=", task.random(10, 3, 6), ",sms=", task.random(11, 5, 99),
           ",sm_khz=", task.random(12, 1100000, 2000000),
           ",memory_khz=", task.random(13, 3000000, 9000000), ",major=8,minor=6,memory_mib=3000",
           ",driver=", 12040 + 10 * task.random(14, 1, 5),
           ",runtime=", 12000 + 10 * task.random(15, 0, 3));
  bool has_run = false;
  task.on_other_device("several different GPUs, with other versions", settings, [&] {
    has_run = true;
    checks(task);
  });
  if (!has_run) checks(task);  // a real GPU has no stand-in
}

void expect_properties(Task& task) {
  task.expect_equal(
      "count", count_devices(), true_device_count(),
      "return what cudaGetDeviceCount fills in; what it returns is only an error code");
  for (int device = 0; device < true_device_count(); ++device) {
    cudaDeviceProp want{};
    CUDA_CHECK(cudaGetDeviceProperties(&want, device));
    task.expect_equal("properties", identity(read_properties(device)), identity(want),
                      "ask cudaGetDeviceProperties about `device`, on every call");
  }
}

void check_properties(Task& task) {
  on_other_gpus(task, expect_properties);
  const char* advice = "divide by 1 << 30, in floating point; in C++, ^ is an exclusive or";
  task.expect_near("gib", to_gib(size_t{3} << 29), 1.5, advice);
  const size_t mib = 1 + 2 * task.random(0, 2048, 40000);
  task.expect_near("gib", to_gib(mib << 20), static_cast<double>(mib) / 1024, advice);
  task.fact(text(mib, " MiB"), fixed(to_gib(mib << 20), 2) + " GiB");
}

void expect_clocks(Task& task) {
  for (int device = 0; device < true_device_count(); ++device) {
    int sm_khz = 0, memory_khz = 0;
    read_clocks(device, &sm_khz, &memory_khz);
    task.require(
        "sm_clock", sm_khz != 0,
        {"a clock in *sm_khz", "it is still 0",
         "pass the pointer sm_khz to cudaDeviceGetAttribute, or assign to *sm_khz, with the *"});
    task.expect_equal("sm_clock", sm_khz, attribute_of(device, cudaDevAttrClockRate),
                      "ask `device` for cudaDevAttrClockRate, and keep it in kHz");
    task.expect_equal("memory_clock", memory_khz, attribute_of(device, cudaDevAttrMemoryClockRate),
                      "ask `device` for cudaDevAttrMemoryClockRate, and keep it in kHz");
  }
  int driver = 0, runtime = 0, true_driver = 0, true_runtime = 0;
  read_versions(&driver, &runtime);
  CUDA_CHECK(cudaDriverGetVersion(&true_driver));
  CUDA_CHECK(cudaRuntimeGetVersion(&true_runtime));
  task.expect_equal(
      "driver", driver, true_driver,
      "let cudaDriverGetVersion fill in `driver`; what it returns is only an error code");
  task.expect_equal(
      "runtime", runtime, true_runtime,
      "let cudaRuntimeGetVersion fill in `runtime`; what it returns is only an error code");
}

void check_clocks(Task& task) { on_other_gpus(task, expect_clocks); }

void check_peaks(Task& task) {
  struct Card {
    const char* name;
    int major, minor, sms, sm_mhz, bus_bits, memory_mhz;
  };
  const Card cards[] = {{"H100", 9, 0, 132, 1980, 5120, 2619},
                        {"T4", 7, 5, 40, 1590, 256, 5001},
                        {"RTX 3060", 8, 6, 28, 1777, 192, 7501},
                        {"a made-up card", 8, 0, task.random(0, 10, 200), task.random(1, 900, 2500),
                         384, task.random(2, 1000, 9000)}};
  for (const Card& card : cards) {
    const int cores = fp32_cores_per_sm(card.major, card.minor);
    const double tflops = peak_tflops(card.sms, cores, card.sm_mhz * 1000);
    const double gb_per_s = peak_gb_per_s(card.bus_bits, card.memory_mhz * 1000);
    const double true_tflops = 2e-6 * card.sms * cores * card.sm_mhz;
    const double true_gb_per_s = 2e-3 * card.bus_bits / 8 * card.memory_mhz;
    const bool right_tflops =
        task.expect_near("tflops", tflops, true_tflops,
                         "SMs x cores x 2 x clock, over 1e12, all as doubles; the clock is in kHz");
    const bool right_bandwidth =
        task.expect_near("bandwidth", gb_per_s, true_gb_per_s,
                         "bus bits / 8 x 2 x clock, over 1e9, all as doubles; the clock is in kHz");
    // Right answers may differ in their last digit, and a fact may not.
    if (right_tflops && right_bandwidth)
      task.fact(card.name,
                text(fixed(true_tflops, 1), " TFLOPS, ", fixed(true_gb_per_s, 0), " GB/s"));
  }
}

// The inputs repeat after a prime number of elements, so that the host can afford to check all.
class FmaProblem {
 public:
  FmaProblem(size_t n, int rounds, std::uint64_t seed)
      : add_(Memory::device, n, seed), rounds_(rounds) {
    if (!platform::has_data()) return;
    constexpr size_t period = 509;
    std::vector<float> in(n);
    fill_random(in.data(), std::min(n, period), seed);
    for (size_t i = 0; i < n; ++i) {
      float& out = add_.expected[i];
      if (i >= period) in[i] = in[i - period];
      out = i < period ? in[i] : add_.expected[i - period];
      for (int round = 0; i < period && round < rounds; ++round) out = std::fma(out, 0.9999f, 0.5f);
    }
    CUDA_CHECK(cudaMemcpy(add_.arrays().a, in.data(), add_.bytes(), cudaMemcpyHostToDevice));
  }

  void run(decltype(launch_fma_plain) launch) const {
    launch(add_.arrays().a, add_.arrays().c, add_.size(), rounds_);
  }
  double tflops(double ms) const { return 2e-9 * static_cast<double>(add_.size()) * rounds_ / ms; }
  const AddProblem& data() const { return add_; }

 private:
  AddProblem add_;
  int rounds_;
};

void check_tuned_fma(Task& task) {
  const std::pair<size_t, int> jobs[] = {{1, 601}, {5003, 601},  {70001, 3},
                                         {300, 0}, {1024, 2048}, {37, task.random(0, 4100, 9000)}};
  for (const auto& [n, rounds] : jobs) {
    const FmaProblem problem(n, rounds, task.seed() + n);
    task.watch([&] { problem.run(launch_fma_tuned); });
    const std::string wrong = problem.data().mismatch();
    task.expect_match(
        "result", wrong.empty() ? "" : text("after ", rounds, " rounds, ", wrong),
        "take every element through all of its rounds of `step`, whatever n and rounds are");
    if (rounds == 0) continue;  // a copy will do
    task.expect_technique({launches(0, 0), stays_on_stream(nullptr)});
    const Arrays v = problem.data().arrays();
    task.require_from_kernels(v.c, n * sizeof(float), {v.a});
  }
}

void describe_device(Bench& bench, int device) {
  const std::string suffix = device == bench.device() ? "" : text("@", device);
  const auto row = [&](const char* id, const char* label, const char* unit, const char* task) {
    return Row(bench.row(id + suffix, label, unit).at_size(0).needs(task));
  };
  const cudaDeviceProp p = bench.works("properties") ? read_properties(device) : cudaDeviceProp{};
  const auto property = [&](const char* id, const char* label, const char* unit, double value) {
    row(id, label, unit, "properties").count([&] { return value; });
  };
  int sm_khz = 0, memory_khz = 0;
  if (bench.works("clocks")) read_clocks(device, &sm_khz, &memory_khz);

  bench.heading(text("Device ", device, bench.works("properties") ? text(": ", p.name) : ""));
  row("capability", "compute capability", "", "properties").name([&] {
    return text(p.major, ".", p.minor);
  });
  property("sms", "SMs", "", p.multiProcessorCount);
  property("warp", "threads a warp", "", p.warpSize);
  property("block_threads", "threads a block", "", p.maxThreadsPerBlock);
  property("sm_threads", "threads an SM", "", p.maxThreadsPerMultiProcessor);
  property("shared", "shared memory a block", "KiB",
           static_cast<double>(p.sharedMemPerBlock) / 1024);
  row("memory", "memory", "GiB", "properties").count([&] { return to_gib(p.totalGlobalMem); });
  property("l2", "L2 cache", "MiB", p.l2CacheSize / 1048576.0);
  property("copy_engines", "copy engines", "", p.asyncEngineCount);
  row("managed", "managed memory", "", "properties").name([&] {
    return p.concurrentManagedAccess != 0 ? "concurrent" : p.managedMemory != 0 ? "basic" : "none";
  });
  row("sm_clock", "SM clock", "MHz", "clocks").count([&] { return sm_khz / 1e3; });
  row("memory_clock", "memory clock", "MHz", "clocks").count([&] { return memory_khz / 1e3; });

  const int cores = fp32_cores_per_sm(p.major, p.minor);
  const bool can_compute = bench.works("peaks");
  row("peak_fp32", "peak FP32", "TFLOPS", "peaks")
      .needs("properties", "clocks")
      .skip_if(cores == 0 ? "cores an SM: unknown for this card" : "")
      .derive(can_compute ? peak_tflops(p.multiProcessorCount, cores, sm_khz) : 0);
  row("peak_bandwidth", "peak bandwidth", "GB/s", "peaks")
      .needs("properties", "clocks")
      .derive(can_compute ? peak_gb_per_s(p.memoryBusWidth, memory_khz) : 0);
}

void describe_devices(Bench& bench) {
  for (int device = 0; device < true_device_count(); ++device) describe_device(bench, device);
  int driver = 0, runtime = 0;
  if (bench.works("clocks")) read_versions(&driver, &runtime);
  bench.heading("Software");
  bench.row("driver", "driver supports CUDA").at_size(0).needs("clocks").name([&] {
    return version_text(driver);
  });
  bench.row("runtime", "runtime in this program").at_size(0).needs("clocks").name([&] {
    return version_text(runtime);
  });
}

void measure_fma(Bench& bench) {
  const FmaProblem problem(bench.size(), platform::has_times() ? 16384 : 64, bench.seed());
  const auto rate = [&](Row row, decltype(launch_fma_plain) launch) {
    return row.verify(problem.data().verifier())
        .time([&] { return kernel_ms([&] { problem.run(launch); }); },
              [&](double ms) { return problem.tflops(ms); });
  };
  const Figure peak = peak_tflops_of(bench.device());
  bench.heading("Measured FMA rate");
  const Figure plain = rate(bench.row("fma_plain", "plain loop", "TFLOPS"), launch_fma_plain);
  const Figure tuned =
      rate(bench.row("fma_tuned", "tuned", "TFLOPS").needs("tuned_fma"), launch_fma_tuned);
  bench.row("fma_share", "tuned, share of peak", "%")
      .needs("tuned_fma")
      .derive(percent(tuned, peak));

  const Figure balance = ratio(peak, peak_gb_per_s_of(bench.device()), 1000 * sizeof(float));
  const Figure share = percent(plain, peak);
  if (!share || !balance) return;
  bench.explain(text("This GPU can do ", fixed(*balance, 0),
                     " operations in the time it takes to move one float, so a kernel that does "
                     "fewer waits for memory. The plain loop reaches ",
                     fixed(*share, 0), "% of the peak."));
}

void race_fma(Bench& bench) {
  const FmaProblem problem(bench.size(), 2048, bench.seed());
  bench.race(
      "tuned_fma", [&] { return kernel_ms([&] { problem.run(launch_fma_plain); }); },
      [&] { return kernel_ms([&] { problem.run(launch_fma_tuned); }); }, problem.data().verifier());
}

}  // namespace

int main(int argc, char** argv) {
  LabSpec lab;
  lab.name = "01_devinfo";
  lab.title = "devinfo";
  lab.gpu_size = 1 << 24;
  lab.cpu_size = 1 << 14;
  lab.repeats = 5;
  lab.kernel_seconds_in_checks = 2;
  lab.tasks = {{"properties", "count the devices and read their properties", check_properties},
               {"clocks", "read the clocks and versions", check_clocks},
               {"peaks", "work out the peaks", check_peaks},
               {"tuned_fma", "reach the FP32 peak", check_tuned_fma, stretch, race_fma}};
  lab.sections = {describe_devices, measure_fma};
  lab.modelled_sections = lab.sections;
  return run(lab, argc, argv);
}
