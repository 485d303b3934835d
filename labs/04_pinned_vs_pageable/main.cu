// The driver of lab 4. Your work goes in pinned_vs_pageable.cu.
// HOST CODE ONLY: the CPU backend builds this without nvcc. Delete this line to add a kernel.
#include <cstring>
#include <memory>

#include "driver.h"

// BEGIN PROTOTYPES: scripts/lab derive copies them from the solution.
float* allocate_pageable(size_t n);
void free_pageable(float* values);
float* allocate_pinned(size_t n);
void free_pinned(float* values);
float time_copy_ms(float* to, const float* from, size_t n, cudaMemcpyKind direction);
float median(float* samples, int count);
double copy_gb_per_s(size_t n, double ms);
void upload_registered(float* device, float* pageable, size_t n);
int copies_to_pay_off(double pinning_ms, double pageable_copy_ms, double pinned_copy_ms);
void upload_staged(float* device, const float* pageable, size_t n, float* staging,
                   size_t staging_n);
// END PROTOTYPES

namespace {
using namespace course;

constexpr auto up = cudaMemcpyHostToDevice;
constexpr auto down = cudaMemcpyDeviceToHost;

// Seeded floats, to be copied between a host buffer and the device.
class CopyProblem {
 public:
  CopyProblem(size_t n, std::uint64_t seed)
      : pageable(allocate_pageable(n), free_pageable),
        device(Memory::device, n),
        want_(large_vector(n)) {
    if (pageable == nullptr) throw OutOfMemory{Memory::pageable, device.bytes()};
    fill_random(want_.data(), n, seed);
  }

  // Its poison also puts the right values in the copy's source.
  Verifier verifier(float* host, cudaMemcpyKind direction, size_t n) const {
    const auto prepare = [=] {
      CUDA_CHECK(cudaMemcpy(direction == up ? host : device.data(), want_.data(), n * sizeof(float),
                            cudaMemcpyDefault));
      if (direction == up) CUDA_CHECK(cudaMemset(device.data(), 0xff, n * sizeof(float)));
      if (direction == down) std::memset(host, 0xff, n * sizeof(float));
      CUDA_CHECK(cudaDeviceSynchronize());
    };
    const auto compare = [=] {
      CUDA_CHECK(cudaDeviceSynchronize());
      return direction == up ? mismatch_on_device(device.data(), want_.data(), n)
                             : mismatch(host, want_.data(), n);
    };
    return {prepare, compare};
  }

  void expect_upload(Task& task, const std::function<void()>& upload) const {
    const Verifier check = verifier(pageable.get(), up, device.size());
    check.poison();
    task.watch(upload);
    task.expect_match("result", check.mismatch());
    if (device.size() == awkward_size)
      task.fact(text("checksum of ", device.size(), " floats"),
                checksum(device.download().data(), device.bytes()));
  }

  std::unique_ptr<float, void (*)(float*)> pageable;
  Buffer<float> device;

 private:
  std::vector<float> want_;
};

void expect_pinned(Task& task, size_t n) {
  float* values = nullptr;
  task.watch([&] { values = allocate_pinned(n); });
  task.require_technique({hands_out("the result", values, n * sizeof(float))});
  task.expect("returns_memory", values != nullptr, {"a pointer", "null", "return the new pointer"});
  task.stop_if_failed();
  task.keep_watching([&] { free_pinned(values); });
  task.expect_technique(
      {allocates(Memory::pinned, 1, n * sizeof(float)), each_buffer_meets_its_free()});
  task.require_technique({allocates_not_twice(n * sizeof(float))});
  task.stop_if_failed();
}

void check_pinned(Task& task) {
  const size_t n = awkward_size;
  expect_pinned(task, n);
  expect_pinned(task, 3 * n + task.random(0, 1, 999));

  const Buffer<float> device(Memory::device, n);
  float* values = allocate_pinned(n);
  fill_random(values, n, task.seed());
  task.watch([&] { CUDA_CHECK(cudaMemcpy(device.data(), values, device.bytes(), up)); });
  free_pinned(values);
  task.expect_technique({copies_use_pinned_memory()});
  task.fact(text("checksum of ", n, " floats"), checksum(device.download().data(), device.bytes()));
}

void expect_timing(Task& task, float ms, size_t n) {
  task.expect_technique(
      {events_bracket_the_work(), returns_the_elapsed_time(ms), destroys_what_it_creates()});
  if (!task.has_failed())
    task.require_technique({times_each_by_itself(Op::copy, n * sizeof(float))});
}

void check_timed_copy(Task& task) {
  const CopyProblem problem(awkward_size, task.seed());
  float* host = problem.pageable.get();
  float ms = 0;
  problem.expect_upload(task,
                        [&] { ms = time_copy_ms(problem.device.data(), host, awkward_size, up); });
  expect_timing(task, ms, awkward_size);

  const size_t n = task.random(0, 1000, 50000);
  const Verifier download = problem.verifier(host, down, n);
  download.poison();
  task.watch([&] { ms = time_copy_ms(host, problem.device.data(), n, down); });
  task.expect_match("result", download.mismatch());
  expect_timing(task, ms, n);
}

void check_figures(Task& task) {
  const auto base = static_cast<float>(task.random(0, 1, 1000));
  for (const int count : {5, 10}) {
    float samples[] = {9, 4, 500, 1, 3, 8, 6, 2, 70, 5};
    for (float& sample : samples) sample += base;
    const float got = median(samples, count);
    task.expect_near("median", got, base + (count == 5 ? 4 : 5.5),
                     text("sort all `count` samples; for an ",
                          count % 2 == 0 ? "even count, average samples[count / 2 - 1] and the next"
                                         : "odd count, take samples[count / 2]"));
    task.fact(text("median of ", count), fixed(got, 1));
  }
  for (const int count : {1, 2, 7, 2 * task.random(2, 20, 150)}) {
    std::vector<float> samples(count);
    fill_random(samples.data(), count, task.seed() + count);
    std::vector<float> sorted = samples;
    std::sort(sorted.begin(), sorted.end());
    task.expect_near("median", median(samples.data(), count),
                     (sorted[(count - 1) / 2] + sorted[count / 2]) / 2,
                     "sort all `count` samples, and keep them as floats");
  }
  task.expect_near(
      "gb_per_s", copy_gb_per_s(1001, 0.125), 1001 * 32e-6,
      "n counts floats, the time is in milliseconds, and a GB is 10^9 bytes; divide in "
      "floating point");
  const size_t n = size_t{3000000000} + size_t{1000000} * task.random(1, 1, 999);
  task.expect_near("gb_per_s", copy_gb_per_s(n, 250), static_cast<double>(n) * 16e-9,
                   "the bytes can exceed an int, so keep them in a size_t or a double");
}

Technique uploads_only_from(const float* array, size_t n, const std::string& name,
                            const std::string& next_step) {
  return {"source", [=](const Trace& trace) -> Verdict {
            Flaw flaw{"uploads from " + name, "there is no upload", next_step};
            bool uploads = false;
            for (const Operation& call : calls_of(trace, Op::copy)) {
              if (!call.is_upload()) continue;
              uploads = true;
              if (call.source - reinterpret_cast<Handle>(array) < n * sizeof(float)) continue;
              return Flaw{flaw.expected, "this one is from other memory", next_step, call.site};
            }
            return uploads ? Verdict{} : flaw;
          }};
}

void check_register(Task& task) {
  for (const size_t n : {awkward_size, awkward_size + task.random(1, 1, 99999)}) {
    const CopyProblem problem(n, task.seed());
    problem.expect_upload(
        task, [&] { upload_registered(problem.device.data(), problem.pageable.get(), n); });
    task.expect_technique({copies_use_pinned_memory(), each_buffer_meets_its_free()});
    task.require_technique(
        {uploads_only_from(problem.pageable.get(), n, "`pageable`",
                           "pin the memory where it is, with cudaHostRegister")});
    if (task.has_failed()) break;  // memory that is freed while pinned would spoil the next copy
  }
  const int copies = task.random(0, 2, 50);
  const char* advice =
      "divide the cost by what one copy saves, and round up; -1 if it saves nothing";
  task.expect_equal("pay_off", copies_to_pay_off(40.0 * copies - 30, 46, 6), copies, advice);
  task.expect_equal("pay_off", copies_to_pay_off(80, 46, 6), 2, advice);
  task.expect_equal("pay_off", copies_to_pay_off(80, 6, 6), -1, advice);
  task.expect_equal("pay_off", copies_to_pay_off(80, 5, 7), -1, advice);
  task.expect_equal("pay_off", copies_to_pay_off(0.25 * copies - 0.125, 0.75, 0.5), copies, advice);
}

std::optional<Staging> expect_staged(Task& task, size_t n, const Buffer<float>& staging) {
  const CopyProblem problem(n, task.seed() + n);
  std::optional<Staging> seen;
  problem.expect_upload(task, [&] {
    seen = platform::watch_staging([&] {
      upload_staged(problem.device.data(), problem.pageable.get(), n, staging.data(),
                    staging.size());
    });
    task.require("own_slot", !seen || !seen->threads_clash,
                 {"one thread at a time on each part of `staging`",
                  "two threads write the same bytes at once, so the upload is right only by luck",
                  "give each thread a part of its own, or wait until the part has been uploaded"});
    task.stop_if_failed();  // which elements are wrong then is a matter of chance
  });
  task.expect_technique({waits_for_its_work(), destroys_what_it_creates()});
  task.require_technique({pins_nothing()});
  task.stop_if_failed();
  return seen;
}

std::string why_no_gain(const Staging& seen, size_t bytes, size_t uploads) {
  if (seen.bytes_by_other_threads < bytes / 4)
    return "One thread stages nearly all of it, as the driver does anyway.";
  if (!seen.threads_overlap) return "The threads stage one after another, and never together.";
  if (seen.bytes_written > bytes + bytes / 2) return "The data is staged more than once.";
  return bytes / uploads < 2048 ? "Each upload is so small that its fixed cost is all of its time."
                                : "";
}

void check_staged(Task& task) {
  const Buffer<float> staging(Memory::pinned, 1 << 17);
  expect_staged(task, 1, staging);
  expect_staged(task, 3 * awkward_size, Buffer<float>(Memory::pinned, 3 << 15));

  // A small job may be spared the threads or the staging, so a larger one has the last word.
  const Technique uses_staging =
      uploads_only_from(staging.data(), staging.size(), "`staging`",
                        "copy each piece into `staging`, and upload it from there");
  std::string reason;
  for (const size_t n : {5 * awkward_size, 45 * awkward_size}) {
    const std::optional<Staging> seen = expect_staged(task, n, staging);
    const Trace trace = task.trace().value_or(Trace{});
    if (uses_staging.judge(trace)) continue;
    if (!seen) return;
    // The model cannot see the host's threads at work, so without a GPU the technique decides.
    reason = why_no_gain(*seen, n * sizeof(float), calls_of(trace, Op::copy).size());
    if (reason.empty()) break;
  }
  task.expect_technique({uses_staging});
  if (task.has_failed() || !task.trace()) return;
  task.judge_gain(
      reason.empty(),
      reason.empty() ? "Several threads stage the data together, which earns the credit." : reason);
}

// Uses the student's pieces where they work, so that the pageable baseline is there from the start.
class Copies {
 public:
  explicit Copies(Bench& bench) : bench_(bench), n_(bench.size()), problem_(n_, bench.seed()) {
    if (bench.works("pinned")) pinned_.reset(allocate_pinned(n_));
  }

  Figure rate(Row row, bool pinned, cudaMemcpyKind direction, size_t n) const {
    float* host = pinned ? pinned_.get() : problem_.pageable.get();
    float* to = direction == up ? problem_.device.data() : host;
    const float* from = direction == up ? host : problem_.device.data();
    if (pinned) row.needs("pinned", "timed_copy", "figures");
    const auto sample = [&]() -> double {
      if (bench_.works("timed_copy")) return time_copy_ms(to, from, n, direction);
      return event_ms([&] { CUDA_CHECK(cudaMemcpy(to, from, n * sizeof(float), direction)); });
    };
    row.verify(problem_.verifier(host, direction, n));
    if (!bench_.works("figures"))
      return row.gb_per_s(static_cast<double>(n) * sizeof(float), sample);
    return row.time(sample, [&](double ms) { return copy_gb_per_s(n, ms); });
  }

  void compare_directions() {
    for (const cudaMemcpyKind direction : {up, down}) {
      const std::string id = direction == up ? "up" : "down";
      bench_.heading(
          text(direction == up ? "Upload" : "Download", " of ", size_text(n_), " floats"));
      const Figure slow =
          rate(bench_.row(id + "_pageable", "pageable", "GB/s"), false, direction, n_);
      const Figure fast = rate(bench_.row(id + "_pinned", "pinned", "GB/s"), true, direction, n_);
      bench_.row(id + "_speedup", "speed-up", "x")
          .needs("pinned", "timed_copy", "figures")
          .derive(ratio(fast, slow));
      if (direction == up) {
        pageable_rate_ = slow;
        pinned_rate_ = fast;
      }
    }
  }

  void sweep_sizes() const {
    bench_.heading("Upload by size");
    for (const bool pinned : {false, true}) {
      const std::string kind = pinned ? "pinned" : "pageable";
      for (size_t n = 1 << 10; n <= 1 << 26; n *= 16) {
        const double bytes = static_cast<double>(n) * sizeof(float);
        Row row =
            bench_.row(text("sweep_", kind, "_", n), kind + ", " + memory_text(bytes), "GB/s");
        rate(row.at_size(0).only_if_fits(n).on_chart(kind, "bytes", bytes), pinned, up, n);
      }
    }
  }

  void try_other_ways() const {
    float* pageable = problem_.pageable.get();
    const double bytes = static_cast<double>(problem_.device.bytes());
    const Verifier verifier = problem_.verifier(pageable, up, n_);
    bench_.heading("What pinning costs");
    const Figure pinning_ms =
        bench_.row("pinning", "allocate and free pinned", "ms")
            .needs("pinned")
            .at_most(3)
            .time([&] { return host_ms([&] { free_pinned(allocate_pinned(n_)); }); });
    Figure copies;
    if (bench_.works("register") && pinning_ms && pageable_rate_ && pinned_rate_) {
      copies = copies_to_pay_off(*pinning_ms, bytes / 1e6 / *pageable_rate_,
                                 bytes / 1e6 / *pinned_rate_);
    }
    bench_.row("pay_off", "uploads until that has paid off")
        .needs("pinned", "timed_copy", "figures", "register")
        .derive(copies);

    bench_.heading("Upload of data that is pageable already");
    bench_.row("registered", "register, copy, unregister", "GB/s")
        .needs("register")
        .verify(verifier)
        .gb_per_s(bytes, [&] {
          return wall_ms([&] { upload_registered(problem_.device.data(), pageable, n_); });
        });
    const Buffer<float> staging(Memory::pinned, std::max<size_t>(n_ / 4, 1 << 17));
    const Figure staged =
        bench_.row("staged", "staged by several threads", "GB/s")
            .needs("staged")
            .beyond_the_model()
            .verify(verifier)
            .gb_per_s(bytes, [&] {
              return wall_ms([&] {
                upload_staged(problem_.device.data(), pageable, n_, staging.data(), staging.size());
              });
            });
    bench_.row("staged_speedup", "staged against plain pageable", "x")
        .needs("staged")
        .derive(ratio(staged, pageable_rate_));
    explain(copies);
  }

 private:
  void explain(Figure copies) const {
    if (!pageable_rate_) return;
    std::string meaning =
        text("The driver copies pageable data through a pinned buffer of its own, at ",
             rounded(*pageable_rate_), " GB/s here.");
    if (pinned_rate_)
      meaning +=
          text(" Pinned memory uploads ", rounded(*pinned_rate_ / *pageable_rate_), "x as fast");
    if (copies)
      meaning += *copies < 0 ? ", so pinning does not pay on this machine"
                             : text(", and pays for itself after ", *copies, " uploads");
    bench_.explain(meaning + (pinned_rate_ ? "." : ""));
  }

  Bench& bench_;
  size_t n_;
  CopyProblem problem_;
  std::unique_ptr<float, void (*)(float*)> pinned_{nullptr, free_pinned};
  Figure pageable_rate_, pinned_rate_;
};

void measure_copies(Bench& bench) {
  // The most that the student's calls pin at once. Theirs would exit under a cap; this one shrinks
  // the run instead.
  if (bench.works("pinned") || bench.works("register"))
    require_room(Memory::pinned, 2 * bench.size());
  Copies copies(bench);
  copies.compare_directions();
  copies.sweep_sizes();
  copies.try_other_ways();
}

void race_staged(Bench& bench) {
  const size_t n = bench.size();
  const CopyProblem problem(n, bench.seed());
  const Buffer<float> staging(Memory::pinned, std::max<size_t>(n / 4, 1 << 17));
  float* const pageable = problem.pageable.get();
  float* const device = problem.device.data();
  const Verifier verifier = problem.verifier(pageable, up, n);
  verifier.poison();
  bench.race(
      "staged",
      [&] {
        return wall_ms([&] { CUDA_CHECK(cudaMemcpy(device, pageable, n * sizeof(float), up)); });
      },
      [&] {
        return wall_ms([&] { upload_staged(device, pageable, n, staging.data(), staging.size()); });
      },
      verifier);
}

}  // namespace

int main(int argc, char** argv) {
  LabSpec lab;
  lab.name = "04_pinned_vs_pageable";
  lab.title = "pinned vs pageable";
  lab.gpu_size = 1 << 26;
  lab.cpu_size = 1 << 18;
  lab.kernel_seconds_in_checks = 2;
  lab.tasks = {
      {"pinned", "allocate and free pinned memory", check_pinned},
      {"timed_copy", "time a copy with events", check_timed_copy},
      {"figures", "take the median and work out GB/s", check_figures},
      {"register", "pin memory that you already have", check_register},
      {"staged", "stage an upload with several threads", check_staged, stretch, race_staged}};
  lab.sections = {measure_copies};
  lab.modelled_sections = lab.sections;
  return run(lab, argc, argv);
}
