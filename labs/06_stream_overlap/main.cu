// The driver of lab 6. Your work goes in stream_overlap.cu.
// HOST CODE ONLY: the CPU backend builds this without nvcc. Delete this line to add a kernel.
#include <algorithm>
#include <cmath>

#include "driver.h"

// BEGIN PROTOTYPES: scripts/lab derive copies them from the solution.
void launch_compute(Arrays v, size_t n, int rounds, cudaStream_t stream);
void run_serial(Arrays host, Arrays device, size_t n, int rounds);
void find_chunk(size_t n, int chunks, int index, size_t* first, size_t* count);
void create_streams(cudaStream_t streams[2]);
void destroy_streams(cudaStream_t streams[2]);
void run_overlapped(Arrays host, Arrays device, size_t n, int rounds, int chunks,
                    cudaStream_t streams[2]);
double predict_ms(size_t n, double up, double down, double both, double kernel_ms);
void run_tuned(Arrays host, Arrays device, size_t n, int rounds);
// END PROTOTYPES

namespace {
using namespace course;

constexpr int usual_chunks = 8;
constexpr size_t coarsest_rounding = 1024;  // chunks may start on whole blocks or pages

// The job, with everything that it runs on.
class Job {
 public:
  Job(Memory memory, size_t n, std::uint64_t seed) : problem(memory, n, seed), device(n) {}

  void serial() const { run_serial(problem.arrays(), device.arrays(), problem.size(), rounds_); }
  void tuned() const { run_tuned(problem.arrays(), device.arrays(), problem.size(), rounds_); }
  void overlapped(bool on_default_stream = false, int chunks = usual_chunks) const {
    cudaStream_t streams[2] = {first.get(), second.get()};
    if (on_default_stream) streams[0] = streams[1] = nullptr;
    run_overlapped(problem.arrays(), device.arrays(), problem.size(), rounds_, chunks, streams);
  }

  // The host cannot afford thousands of rounds an element. So the serial run must agree with the
  // loop's closed form, and every other run must then agree with the serial one to rounding.
  std::string set_rounds(int rounds) {
    rounds_ = rounds;
    if (!platform::has_data()) return "";
    const double growth = std::pow(double{1.0001f}, rounds);
    const double added = 0.5 * (growth - 1) / (double{1.0001f} - 1);
    const Arrays host = problem.arrays();
    for (size_t i = 0; i < problem.size(); ++i) {
      problem.expected[i] = static_cast<float>((host.a[i] + host.b[i]) * growth + added);
    }
    problem.tolerance = 2e-7f * static_cast<float>(rounds);
    serial();
    std::string wrong = problem.mismatch();
    std::copy_n(host.c, problem.size(), problem.expected.begin());
    problem.tolerance = rounds == 0 ? 0 : 1e-6f;
    poison();
    return wrong;
  }

  void poison() const {
    problem.poison();
    device.poison();
  }

  Figure time(Row row, const std::function<void()>& run) const {
    return row.verify({[this] { poison(); }, [this] { return problem.mismatch(); }}).time([&] {
      return wall_ms(run);
    });
  }

  AddProblem problem;
  DeviceArrays device;
  Stream first, second;

 private:
  int rounds_ = 0;
};

size_t expect_chunks(Task& task, size_t n, int chunks) {
  // The small sizes come first, so what fails only at the large one has overflowed.
  const auto advice = [&](const char* usual) {
    return n >> 32 == 0 ? usual : "n can exceed 2^32, so keep every size and product in a size_t";
  };
  size_t covered = 0;
  for (int index = 0; index < chunks; ++index) {
    size_t first = 0, count = 0;
    find_chunk(n, chunks, index, &first, &count);
    const std::string piece = text("of ", n, " elements in ", chunks, " chunks, chunk ", index,
                                   " starts at ", first, " and holds ", count);
    if (count != 0 && (first > n || count > n - first)) {
      task.require("within_n", false,
                   {text("every chunk within the ", n, " elements"),
                    piece + (first >= n ? ": it starts past n" : ": it ends past n"),
                    advice("where sizes are rounded up, the last chunks have less or nothing: keep "
                           "first + count at most n. A size_t below zero wraps around")});
      task.stop_if_failed();
    }
    task.expect(
        "no_gaps", count == 0 || first == covered,
        {text("a start at ", covered, ", which is the sum of the earlier counts"), piece,
         advice("start where the last chunk ended; a count is a number of elements, not an end")});
    task.expect("even_sizes", count <= n / chunks + coarsest_rounding * chunks,
                {text("about ", n / chunks, " elements"), piece, "share the elements out"});
    covered += count;
  }
  task.expect_equal("covers_all", covered, n,
                    covered > n ? "no element belongs to two chunks"
                    : n - covered < 1 << 20
                        ? "n / chunks rounds down: give the remainder to some chunk"
                        : "n can exceed 2^32, so keep every size in a size_t");
  return covered;
}

void check_chunks(Task& task) {
  const size_t odd = 1001 + 8 * size_t{1} * task.random(0, 1, 9999);
  task.fact(text("elements covered of ", odd), text(expect_chunks(task, odd, usual_chunks)));
  for (const int chunks : {usual_chunks, 1, 3, task.random(1, 9, 60)}) {
    for (const size_t n : {odd, size_t{4096}, size_t{3}, size_t{5000000007}}) {
      task.stop_if_failed();
      expect_chunks(task, n, chunks);
    }
  }
}

Technique creates(cudaStream_t stream) {
  return {"two_streams", [=](const Trace& trace) -> Verdict {
            for (const Operation& call : calls_of(trace, Op::create_stream)) {
              if (call.stream == reinterpret_cast<Handle>(stream)) return {};
            }
            return Flaw{"two new streams in `streams`", "one of them was not created by this call",
                        "call cudaStreamCreate on &streams[0] and on &streams[1]"};
          }};
}

void check_streams(Task& task) {
  for (int call = 0; call < 2; ++call) {
    cudaStream_t streams[2] = {};
    task.watch([&] { create_streams(streams); });
    task.expect("two_streams", streams[0] && streams[1] && streams[0] != streams[1],
                {"two different streams", "one is the default stream, or both are the same",
                 "call cudaStreamCreate on &streams[0] and on &streams[1]"});
    task.require_technique({creates(streams[0]), creates(streams[1])});
    task.stop_if_failed();
    task.keep_watching([&] { destroy_streams(streams); });
    task.expect_technique({destroys_what_it_creates()});
  }
}

Technique keeps_to(const Job& job, size_t chunks) {
  return {"as_given", [&job, chunks](const Trace& trace) -> Verdict {
            const Trace kernels = calls_of(trace, Op::kernel);
            for (const Operation& launch : kernels) {
              const auto stream = reinterpret_cast<cudaStream_t>(launch.stream);
              if (stream == job.first.get() || stream == job.second.get()) continue;
              return Flaw{"work on the two streams that were passed in", "this goes to another",
                          "use streams[index % 2]", launch.site};
            }
            // The remainder may be a piece of its own.
            if (kernels.size() % chunks == 0 || kernels.size() == chunks + 1) return {};
            return Flaw{text("a launch for each of ", chunks, " chunks"),
                        text("there are ", kernels.size()), "loop over `chunks`", kernels[0].site};
          }};
}

void expect_overlap(Task& task, const Job& job, int chunks) {
  const size_t bytes = job.problem.bytes();
  task.watch([&] { job.overlapped(false, chunks); });
  task.require_technique({moves_on_with_each_copy()});
  task.expect_match("result", job.problem.mismatch());
  task.expect_technique({copies_are_asynchronous(), spreads_over_streams(2),
                         waits_only_at_the_end(), waits_for_its_work(), copies_use_pinned_memory(),
                         copies_each_byte_once(2 * bytes, bytes)});
  if (task.has_failed()) return;
  task.require_technique(
      {kernels_move(2 * bytes, bytes), keeps_to(job, chunks), lets_streams_overlap()});
}

void check_overlapped(Task& task) {
  Job job(Memory::pinned, awkward_size, task.seed());
  expect_overlap(task, job, usual_chunks);
  task.expect_solved(job.problem);
  task.expect_match("result", job.set_rounds(3));
  expect_overlap(task, job, 5);
  if (task.has_failed()) return;
  // Large enough that no rounding leaves a chunk empty.
  Job other(Memory::pinned, coarsest_rounding * 13 * 13 + task.random(0, 1, 9999), task.seed() + 1);
  task.expect_match("result", other.set_rounds(task.random(1, 4, 12)));
  expect_overlap(task, other, 13);
}

void check_prediction(Task& task) {
  const int mb = 12 * task.random(0, 5, 50);  // in each array
  const size_t n = size_t{250000} * mb;
  const char* advice = "two arrays go up and one comes down; take the slowest of the four limits";
  task.expect_near("upload_bound", predict_ms(n, 12, 12, 24, 1e-9), mb / 6.0, advice);
  task.expect_near("download_bound", predict_ms(n, 12, 3, 15, 1e-9), mb / 3.0, advice);
  task.expect_near("link_bound", predict_ms(n, 12, 12, 12, 1e-9), mb / 4.0, advice);
  task.expect_near("compute_bound", predict_ms(n, 12, 12, 24, 500), 500, advice);
  const double up = task.random(1, 20, 40) + 0.5;
  advice =
      "work in doubles throughout: the sizes may be tiny or exceed an int, and a GB is 10^9 bytes";
  task.expect_near("upload_bound", predict_ms(1001, up, 50, 90, 1e-9), 8008e-6 / up, advice);
  task.expect_near("download_bound", predict_ms(3000000000, 50, 0.5 * up - 9, 90, 1),
                   12e3 / (0.5 * up - 9), advice);
  task.expect_near("link_bound", predict_ms(n, 50, 50, up, 0.25), 3 * mb / up, advice);
  task.expect_near("compute_bound", predict_ms(1001, 12, 12, 24, 1 / up), 1 / up, advice);
  task.fact(text("ms for ", mb, " MB arrays on a 12 GB/s link"),
            fixed(predict_ms(n, 12, 12, 12, 1), 1));
}

void check_tuned(Task& task) {
  const std::pair<size_t, int> jobs[] = {{10007, 3}, {1, 3}, {300007, 0}, {509, 5000}};
  for (const auto& [n, rounds] : jobs) {
    Job job(Memory::pinned, n, task.seed());
    task.expect_match("result", job.set_rounds(rounds));
    for (int call = 0; call < 2; ++call) {
      job.poison();
      task.watch([&] { job.tuned(); });
      task.expect_match("result", job.problem.mismatch());
      task.expect_technique({launches(0, 0), waits_for_its_work(), each_buffer_meets_its_free()});
      task.stop_if_failed();
      task.require_technique({kernels_move(2 * job.problem.bytes(), job.problem.bytes())});
      // The first call may create streams that it keeps for later ones.
      if (call > 0) task.require_technique({destroys_what_it_creates()});
    }
  }
}

void draw_timelines(Bench& bench) {
  Job job(Memory::pinned, bench.size(), bench.seed());
  const int rounds = platform::has_times() ? 4096 : 0;  // heavy enough to see
  bench.require(job.set_rounds(rounds));
  const std::string weight = rounds == 0 ? "" : text(", ", rounds, " rounds");
  bench.draw_timeline("serial" + weight, [&] { job.serial(); });
  if (bench.works("overlap")) bench.draw_overlap("overlapped" + weight, [&] { job.overlapped(); });
}

struct Link {
  Figure up, down, both, inputs_ms;
};

Link measure_link(Bench& bench, const Job& job) {
  const Arrays host = job.problem.arrays(), device = job.device.arrays();
  const size_t size = job.problem.bytes();
  const auto bytes = static_cast<double>(size);
  const auto upload = [&] {
    CUDA_CHECK(cudaMemcpyAsync(device.a, host.a, size, cudaMemcpyHostToDevice, job.first.get()));
  };
  const auto download = [&] {
    CUDA_CHECK(cudaMemcpyAsync(host.c, device.c, size, cudaMemcpyDeviceToHost, job.second.get()));
  };
  Link link;
  bench.heading("The link, with pinned memory");
  link.up = bench.row("link_up", "up", "GB/s").gb_per_s(bytes, [&] { return wall_ms(upload); });
  link.down =
      bench.row("link_down", "down", "GB/s").gb_per_s(bytes, [&] { return wall_ms(download); });
  link.both = bench.row("link_both", "both at once, summed", "GB/s").gb_per_s(2 * bytes, [&] {
    return wall_ms([&] {
      upload();
      download();
    });
  });
  link.inputs_ms = bench.row("floor", "uploading a and b alone: the floor", "ms").time([&] {
    return wall_ms([&] { upload_inputs(host, device, job.problem.size()); });
  });
  return link;
}

void measure_plain_add(Bench& bench, const Job& job, const Link& link) {
  bench.heading("Add of " + size_text(bench.size()) + " floats, with transfers");
  const Figure serial = job.time(bench.row("serial", "serial", "ms"), [&] { job.serial(); });
  const Figure overlapped =
      job.time(bench.row("overlapped", "8 chunks on 2 streams", "ms").needs("overlap"),
               [&] { job.overlapped(); });
  job.time(bench.row("default_stream", "control: on the default stream", "ms").needs("overlap"),
           [&] { job.overlapped(true); });
  {
    const Job pageable(Memory::pageable, bench.size(), bench.seed());
    pageable.time(bench.row("pageable_serial", "control: pageable, serial", "ms").at_most(5),
                  [&] { pageable.serial(); });
    pageable.time(
        bench.row("pageable", "control: pageable, 2 streams", "ms").at_most(5).needs("overlap"),
        [&] { pageable.overlapped(); });
  }
  const Figure tuned =
      job.time(bench.row("tuned", "tuned", "ms").needs("tuned"), [&] { job.tuned(); });
  bench.row("tuned_share", "tuned, share of the floor's speed", "%")
      .needs("tuned")
      .derive(percent(link.inputs_ms, tuned));
  if (!serial || !link.both || !link.up || !link.down) return;
  std::string meaning =
      text("Both directions at once carry ", fixed(100 * *link.both / (*link.up + *link.down), 0),
           "% of what each carries alone, which limits what overlapping the copies can win.");
  if (overlapped)
    meaning +=
        text(" Two streams run the add ", rounded(*serial / *overlapped), "x as fast as serial.");
  bench.explain(meaning);
}

void measure_heavy_kernels(Bench& bench, Job& job, const Link& link) {
  const size_t n = bench.size();
  const auto row = [&](const char* id, const char* series, int rounds) {
    Row point = bench.row(text(id, "_", rounds), text(rounds, " rounds: ", series), "ms");
    return Row(point.on_chart(series, "rounds", rounds).only_on_gpu(rounds > 256));
  };
  bench.heading("A heavier and heavier kernel");
  Figure best_gain;
  int best_rounds = 0;
  for (int rounds = 256; rounds <= 65536; rounds *= 4) {
    if (platform::has_times() || rounds == 256) bench.require(job.set_rounds(rounds));
    upload_inputs(job.problem.arrays(), job.device.arrays(), n);
    const Figure kernel = row("kernel", "kernel alone", rounds).time([&] {
      return event_ms([&] { launch_compute(job.device.arrays(), n, rounds, nullptr); });
    });
    const Figure serial = job.time(row("serial", "serial", rounds), [&] { job.serial(); });
    const Figure overlapped = job.time(row("overlapped", "2 streams", rounds).needs("overlap"),
                                       [&] { job.overlapped(); });
    const bool known = bench.works("predict") && kernel && link.up && link.down && link.both;
    row("predicted", "predicted", rounds)
        .needs("predict")
        .derive(known ? Figure(predict_ms(n, *link.up, *link.down, *link.both, *kernel))
                      : Figure());
    job.time(row("tuned", "tuned", rounds).needs("tuned"), [&] { job.tuned(); });
    if (ratio(serial, overlapped) > best_gain) {
      best_gain = ratio(serial, overlapped);
      best_rounds = rounds;
    }
    const bool compute_dominates = kernel && serial ? *kernel > 0.6 * *serial : rounds >= 16384;
    if (compute_dominates) break;
  }
  if (best_gain && *best_gain > 1.1)
    bench.explain(text("Overlap wins most, ", rounded(*best_gain), "x, at ", best_rounds,
                       " rounds: it can hide only the shorter of copying and computing."));
}

void measure_overlap(Bench& bench) {
  Job job(Memory::pinned, bench.size(), bench.seed());
  const Link link = measure_link(bench, job);
  measure_plain_add(bench, job, link);
  measure_heavy_kernels(bench, job, link);
}

void race_tuned(Bench& bench) {
  const Job job(Memory::pinned, bench.size(), bench.seed());
  bench.race(
      "tuned", [&] { return wall_ms([&] { job.serial(); }); },
      [&] { return wall_ms([&] { job.tuned(); }); },
      {[&] { job.poison(); }, [&] { return job.problem.mismatch(); }});
}

}  // namespace

int main(int argc, char** argv) {
  LabSpec lab;
  lab.name = "06_stream_overlap";
  lab.title = "stream overlap";
  lab.gpu_size = 1 << 25;
  lab.cpu_size = 1 << 15;
  lab.kernel_seconds_in_checks = 2;
  lab.tasks = {{"chunks", "cut the work into chunks", check_chunks},
               {"streams", "create and destroy two streams", check_streams},
               {"overlap", "overlap copies and kernels", check_overlapped},
               {"predict", "predict the overlapped time", check_prediction},
               {"tuned", "find the fastest way", check_tuned, stretch, race_tuned}};
  lab.traced_sections = {draw_timelines};
  lab.sections = {measure_overlap};
  lab.modelled_sections = {draw_timelines, measure_overlap};
  return run(lab, argc, argv);
}
