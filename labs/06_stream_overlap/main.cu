// The driver of lab 6. Your work goes in stream_overlap.cu.
#include <algorithm>
#include <cmath>

#include "driver.h"

void launch_compute(Arrays v, size_t n, int rounds, cudaStream_t stream);
void run_serial(Arrays host, Arrays device, size_t n, int rounds);
void find_chunk(size_t n, int chunks, int index, size_t* first, size_t* count);
void create_streams(cudaStream_t streams[2]);
void destroy_streams(cudaStream_t streams[2]);
void run_overlapped(Arrays host, Arrays device, size_t n, int rounds, int chunks,
                    cudaStream_t streams[2]);
double predict_ms(size_t n, double up, double down, double both, double kernel_ms);
void run_tuned(Arrays host, Arrays device, size_t n, int rounds);

namespace {
using namespace course;

constexpr int chunks = 8;

// The job, with everything that it runs on.
class Job {
 public:
  Job(Memory memory, size_t n, std::uint64_t seed) : problem(memory, n, seed), device(n) {}

  void serial() const { run_serial(problem.arrays(), device.arrays(), problem.size(), rounds_); }
  void tuned() const { run_tuned(problem.arrays(), device.arrays(), problem.size(), rounds_); }
  void overlapped(bool on_default_stream = false) const {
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

void check_chunks(Task& task) {
  const size_t odd = 1001 + 8 * size_t{1} * task.random(0, 1, 9999);
  for (const size_t n : {odd, size_t{4096}, size_t{3}, size_t{5000000007}}) {
    size_t covered = 0;
    for (int index = 0; index < chunks; ++index) {
      size_t first = 0, count = 0;
      find_chunk(n, chunks, index, &first, &count);
      const std::string piece =
          text("chunk ", index, " of ", n, " elements starts at ", first, " and holds ", count);
      task.expect("no_gaps", count == 0 || first == covered,
                  {text("a start at ", covered), piece, "start where the last chunk ended"});
      task.expect("even_sizes", count <= n / chunks + chunks,
                  {text("about ", n / chunks, " elements"), piece, "share the elements out"});
      covered += count;
    }
    task.expect_equal("covers_all", covered, n,
                      "n / chunks rounds down: give the remainder to some chunk");
    if (n == odd) task.fact(text("elements covered of ", n), text(covered));
  }
}

void check_streams(Task& task) {
  task.watch([&] {
    cudaStream_t streams[2] = {};
    create_streams(streams);
    task.expect("two_streams", streams[0] && streams[1] && streams[0] != streams[1],
                {"two different streams", "one is the default stream, or both are the same",
                 "call cudaStreamCreate for each"});
    task.stop_if_failed();
    destroy_streams(streams);
  });
  task.expect_technique({destroys_what_it_creates()});
}

void check_overlapped(Task& task) {
  Job job(Memory::pinned, awkward_size, task.seed());
  task.watch([&] { job.overlapped(); });
  task.expect_solved(job.problem);
  task.expect_technique({copies_are_asynchronous(), spreads_over_streams(2),
                         waits_only_at_the_end(), waits_for_its_work(), copies_use_pinned_memory(),
                         copies_each_byte_once(2 * job.problem.bytes(), job.problem.bytes())});
  task.expect_match("result", job.set_rounds(3));
  job.overlapped();
  task.expect_match("result", job.problem.mismatch());
}

void check_prediction(Task& task) {
  const int mb = 12 * task.random(0, 5, 50);  // in each array
  const size_t n = size_t{250000} * mb;
  const char* advice = "two arrays go up and one comes down; take the slowest of the four limits";
  task.expect_near("upload_bound", predict_ms(n, 12, 12, 24, 1), mb / 6.0, advice);
  task.expect_near("download_bound", predict_ms(n, 12, 3, 15, 1), mb / 3.0, advice);
  task.expect_near("link_bound", predict_ms(n, 12, 12, 12, 1), mb / 4.0, advice);
  task.expect_near("compute_bound", predict_ms(n, 12, 12, 24, 500), 500, advice);
  task.fact(text("ms for ", mb, " MB arrays on a 12 GB/s link"),
            fixed(predict_ms(n, 12, 12, 12, 1), 1));
}

void check_tuned(Task& task) {
  for (const size_t n : {size_t{1}, size_t{10007}}) {
    Job job(Memory::pinned, n, task.seed());
    task.expect_match("result", job.set_rounds(3));
    task.watch([&] { job.tuned(); });
    task.expect_match("result", job.problem.mismatch());
    task.expect_technique({launches(0, 0), waits_for_its_work(), each_buffer_meets_its_free()});
  }
}

void draw_timelines(Bench& bench) {
  Job job(Memory::pinned, bench.size(), bench.seed());
  const int rounds = platform::has_times() ? 4096 : 0;  // heavy enough to see
  bench.require(job.set_rounds(rounds));
  const std::string weight = rounds == 0 ? "" : text(", ", rounds, " rounds");
  bench.draw_timeline("serial" + weight, [&] { job.serial(); });
  if (bench.works(3)) bench.draw_overlap("overlapped" + weight, [&] { job.overlapped(); });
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
  const Figure overlapped = job.time(
      bench.row("overlapped", "8 chunks on 2 streams", "ms").needs({3}), [&] { job.overlapped(); });
  job.time(bench.row("default_stream", "control: on the default stream", "ms").needs({3}),
           [&] { job.overlapped(true); });
  {
    const Job pageable(Memory::pageable, bench.size(), bench.seed());
    pageable.time(bench.row("pageable_serial", "control: pageable, serial", "ms").at_most(5),
                  [&] { pageable.serial(); });
    pageable.time(bench.row("pageable", "control: pageable, 2 streams", "ms").at_most(5).needs({3}),
                  [&] { pageable.overlapped(); });
  }
  const Figure tuned = job.time(bench.row("tuned", "tuned", "ms").needs({5}), [&] { job.tuned(); });
  bench.row("tuned_share", "tuned, share of the floor's speed", "%")
      .needs({5})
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
    const Figure overlapped =
        job.time(row("overlapped", "2 streams", rounds).needs({3}), [&] { job.overlapped(); });
    const bool known = bench.works(4) && kernel && link.up && link.down && link.both;
    row("predicted", "predicted", rounds)
        .needs({4})
        .derive(known ? Figure(predict_ms(n, *link.up, *link.down, *link.both, *kernel))
                      : Figure());
    job.time(row("tuned", "tuned", rounds).needs({5}), [&] { job.tuned(); });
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
      5, [&] { return wall_ms([&] { job.serial(); }); },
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
  lab.device_bytes_per_element = 24;
  lab.host_bytes_per_element = 36;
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
