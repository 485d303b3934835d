// The rows of the table.
#pragma once

#include "shared.h"

namespace {
using namespace course;

void draw_timelines(Bench& bench) {
  Job job(Memory::pinned, bench.size(), bench.seed());
  const int rounds = bench.if_timed(4096, 0);  // heavy enough to see
  job.set_rounds(bench, rounds);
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
  std::string meaning = text(
      "Both directions at once carry ", fixed(100 * *link.both / (*link.up + *link.down), 0),
      "% of the sum of their separate rates, which limits what overlapping the copies can win.");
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
    if (rounds <= bench.if_timed(65536, 256)) job.set_rounds(bench, rounds);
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
    bench.explain(text("Overlap wins most at ", best_rounds, " rounds, where it is ",
                       rounded(*best_gain), "x as fast as serial."));
}

void measure_overlap(Bench& bench) {
  Job job(Memory::pinned, bench.size(), bench.seed());
  const Link link = measure_link(bench, job);
  measure_plain_add(bench, job, link);
  measure_heavy_kernels(bench, job, link);
}

// For the plain add, task 3 is nearly as fast as any copies can be, and would earn all the points.
void race_tuned(Bench& bench) {
  Job job(Memory::pinned, bench.size(), bench.seed());
  job.set_rounds(bench, 4096);
  bench.race(
      "tuned", [&] { return wall_ms([&] { job.serial(); }); },
      [&] { return wall_ms([&] { job.tuned(); }); },
      {[&] { job.poison(); }, [&] { return job.problem.mismatch(); }});
}

}  // namespace
