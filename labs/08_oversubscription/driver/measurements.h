// The rows of the table.
#pragma once

#include <algorithm>
#include <cmath>

#include "shared.h"

namespace {
using namespace course;

std::string passing_through(size_t n, const Buffer<float>& workspace) {
  return text(memory_text(static_cast<double>(n * bytes_an_element)), " of pinned data through ",
              memory_text(static_cast<double>(workspace.bytes())), " of device memory");
}

void measure_out_of_core(Bench& bench) {
  const size_t n = bench.size();
  const AddProblem problem(Memory::pinned, n, bench.seed());
  const Arrays host = problem.arrays();
  const Buffer<float> workspace(Memory::device, std::max<size_t>(3 * n / 8, 1024));
  const auto time = [&](Row row, const std::function<void()>& run) {
    return row.verify(problem.verifier()).time([&] { return wall_ms(run); });
  };
  bench.heading(passing_through(n, workspace));
  const Figure floor = bench.row("floor", "uploading a and b alone: the floor", "ms").time([&] {
    return wall_ms([&] { upload_inputs_through(host, n, workspace); });
  });
  const Figure pieces = time(bench.row("pieces", "piece by piece", "ms"), [&] {
    add_piece_by_piece(host, n, workspace.data(), workspace.size());
  });
  const Figure streamed =
      time(bench.row("streamed", "streamed on 2 streams", "ms").needs("streamed"),
           [&] { add_streamed(host, n, workspace.data(), workspace.size()); });
  const Figure mapped = time(bench.row("mapped", "mapped, no device memory", "ms").needs("mapped"),
                             [&] { add_mapped(host, n); });
  const Figure pipelined = time(bench.row("pipelined", "pipelined", "ms").needs("pipelined"), [&] {
    add_pipelined(host, n, workspace.data(), workspace.size());
  });
  double best = INFINITY;
  for (const Figure ms : {pieces, streamed, mapped, pipelined})
    best = std::min(best, ms.value_or(best));
  const Figure share =
      bench.row("best_share", "best, share of the floor's speed", "%").derive(percent(floor, best));
  if (!share) return;
  bench.explain(text("The best way here runs at ", fixed(*share, 0),
                     "% of the speed of just uploading the inputs: data that does not fit is "
                     "limited by the link."));
  if (*share > 100 && mapped == best)
    bench.explain("It passes the floor because a kernel reads faster than copies do on this host.");
}

// The shorter a piece, the more the pause after it counts.
void measure_small_pieces(Bench& bench) {
  const size_t n = std::max<size_t>(bench.size() / 8, 1);
  const AddProblem problem(Memory::pinned, n, bench.seed());
  const Buffer<float> workspace(Memory::device, std::max<size_t>(3 * n / 128, 1024));
  const auto time = [&](Row row, decltype(add_pipelined) add) {
    return row.at_size(n).verify(problem.verifier()).time([&] {
      return wall_ms([&] { add(problem.arrays(), n, workspace.data(), workspace.size()); });
    });
  };
  bench.heading(passing_through(n, workspace));
  time(bench.row("small_pieces", "piece by piece", "ms"), add_piece_by_piece);
  time(bench.row("small_streamed", "streamed on 2 streams", "ms").needs("streamed"), add_streamed);
  time(bench.row("small_pipelined", "pipelined", "ms").needs("pipelined"), add_pipelined);
}

void race_pipelined(Bench& bench) {
  const size_t n = bench.size();
  const AddProblem problem(Memory::pinned, n, bench.seed());
  const Buffer<float> workspace(Memory::device, std::max<size_t>(3 * n / 8, 1024));
  const auto time = [&](decltype(add_pipelined) add) {
    return wall_ms([&] { add(problem.arrays(), n, workspace.data(), workspace.size()); });
  };
  bench.race(
      "pipelined", [&] { return time(add_piece_by_piece); }, [&] { return time(add_pipelined); },
      problem.verifier());
}

void measure_wall(Bench& bench) {
  size_t free_bytes = 0, total_bytes = 0;
  CUDA_CHECK(cudaMemGetInfo(&free_bytes, &total_bytes));
  bench.heading("The wall");
  bench.row("free", "free device memory", "GiB").at_size(0).count([&] {
    return static_cast<double>(free_bytes) / (1 << 30);
  });
  // The memory is never touched, since on WSL2 that would page through the host's RAM.
  bench.row("past_the_card", "cudaMalloc of 1.1x the whole card").at_size(0).name([&] {
    void* too_large = nullptr;
    if (cudaMalloc(&too_large, total_bytes + total_bytes / 10) != cudaSuccess) {
      (void)cudaGetLastError();
      return "fails";
    }
    CUDA_CHECK(cudaFree(too_large));
    bench.explain(
        "cudaMalloc gave more than the card has. On WSL2 and Windows the driver keeps the rest in "
        "the host's memory, so the wall shows as slow kernels and not as an error.");
    return "works";
  });
  // Elsewhere the pages stay on the GPU, so that this row times the kernel alone.
  const bool at_launch = moves_all_at_launch(bench.device());
  const char* label =
      at_launch ? "managed add, with any moves at the launch" : "managed add at a size that fits";
  Row fitting = bench.row("managed_fits", label, "GB/s").needs("managed");
  if (!bench.works("managed")) return static_cast<void>(fitting.derive({}));
  // Managed memory is given even where it does not fit.
  for (const Memory memory : {Memory::device, Memory::pageable})
    require_room(memory, 3 * bench.size());
  ManagedJob job(bench.size(), bench.seed());
  job.gb_per_s(fitting);
  if (!job.busiest_sample) return;
  bench.count_mib("managed_fits_faulted",
                  at_launch ? "  moved in, each pass" : "  faulted in, each pass",
                  job.busiest_sample->faulted);
}

// cudaMalloc memory is never evicted, so ballast makes a large card act like a small one.
size_t ballast_bytes(const Bench& bench) {
  const size_t left = bench.if_timed<size_t>(bench.options().lab_flag("--leave-mib") << 20,
                                             bench.size() * bytes_an_element);
  return left == 0 ? 0 : free_device_bytes() - std::min(left, free_device_bytes());
}

// The page counts are also shown as they would be with this much free, about an H100's memory.
constexpr double card_bytes = 80.0 * (1 << 30);

void measure_oversubscription(Bench& bench) {
  std::string refused = why_no_managed_memory(bench.device());
  if (refused.empty()) refused = bench.why_not_risked("--oversubscribe");
  if (refused.empty()) refused = why_no_oversubscription(bench.device(), 0);
  const bool ready = refused.empty() && bench.works("wall") && bench.works("managed");
  const Buffer<char> ballast(Memory::device, ready ? ballast_bytes(bench) : 0);
  const size_t free_bytes = free_device_bytes();

  bench.heading("Managed add, again and again, by data size over free memory");
  std::vector<Figure> rates;
  std::vector<double> evicted;
  for (const int share : {50, 90, 110, 150}) {
    const size_t n = std::max<size_t>(free_bytes / 100 * share / bytes_an_element, 1);
    const std::string id = text("managed_", share);
    const std::string reason =
        refused.empty() ? why_no_oversubscription(bench.device(), n * bytes_an_element) : refused;
    const std::string label = fixed(share / 100.0, 1) + "x";
    Row row = bench.row(id, label, "GB/s");
    row.at_size(n)
        .on_chart("managed", "data over free memory", share / 100.0)
        .skip_if(reason)
        .needs("wall", "managed");
    if (!ready || !reason.empty()) {
      rates.push_back(row.derive({}));
      continue;
    }
    ManagedJob job(n, bench.seed());
    rates.push_back(job.gb_per_s(row));
    if (!job.busiest_sample) continue;
    const platform::PageCounts counts = *job.busiest_sample;
    bench.count_mib(id + "_faulted", "  faulted in, each pass", counts.faulted);
    evicted.push_back(bench.count_mib(id + "_evicted", "  evicted, each pass", counts.evicted));
    bench.show_traffic(
        id, label + ", " + memory_text(card_bytes * share / 100) + " of data",
        "Pages that cross the link in each pass, with " + memory_text(card_bytes) + " free", counts,
        card_bytes / static_cast<double>(free_bytes));
  }
  if (const Figure slowdown = ratio(rates[0], rates[3])) {
    bench.explain(text("At 1.5x the free memory the managed add runs ", rounded(*slowdown),
                       "x slower than at 0.5x."));
  } else if (evicted.size() == 4) {
    bench.explain(text("With ", memory_text(static_cast<double>(free_bytes)),
                       " free, a pass evicts ", rounded(evicted[1]), " MiB at 0.9x and ",
                       rounded(evicted[2]),
                       " MiB at 1.1x: each page leaves before it is needed again."));
  }
  bench.explain(
      "Published by others, for another program on a V100 PCIe with 16 GB: a managed triad ran at "
      "822 GB/s on 12 GiB, and at 5.0 GB/s on 24 and on 48 GiB (um-stream, in "
      "github.com/RRZE-HPC/gpu-benches).");
}

}  // namespace
