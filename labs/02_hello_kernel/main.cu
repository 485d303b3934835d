// The driver of lab 2. Your work goes in hello_kernel.cu.
#include <algorithm>
#include <map>

#include "driver.h"

void say_hello();
void say_hello_and_leave();
void launch_label_pixels(int* labels, int width, int height);
void launch_find_warps(int* warps, int* lanes, int blocks, int threads);
void launch_find_sms(int* sm_of_block, int blocks);
int count_waves(int blocks, int sms, int blocks_per_sm);
void launch_add_256(Arrays device, size_t n);
void launch_add(Arrays device, size_t n, int threads);
int blocks_per_sm(int threads);

namespace {
using namespace course;

constexpr int block_sizes[] = {1, 32, 128, 256, 1024};

// A kernel as light as the add fits an SM as often.
int true_blocks_per_sm(int threads) {
  int blocks = 0;
  CUDA_CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, probe_kernel, threads, 0));
  return blocks;
}

void check_hello(Task& task) {
  task.watch(say_hello);
  CUDA_CHECK(cudaDeviceSynchronize());
  std::vector<std::string> lines = lines_of(task.peek_output());
  std::sort(lines.begin(), lines.end());
  task.expect_technique({launches(2, 4), waits_for_its_work()});
  task.expect(
      "lines", lines.size() == 8,
      {"8 lines", text("got ", lines.size()), "print one line a thread, and end it with \\n"});
  task.stop_if_failed();
  for (int i = 0; i < 8; ++i) {
    task.expect_equal("lines", lines[i],
                      text("hello from ", i, ": block ", i / 4, ", thread ", i % 4),
                      "the global index is blockIdx.x * blockDim.x + threadIdx.x");
    task.fact(text("sorted line ", i), lines[i]);
  }
}

void check_pixels(Task& task) {
  const int width = 16 * task.random(0, 5, 9) + 5;
  const int height = 16 * task.random(1, 1, 4) + 11;
  // Spare rows show a missing guard on a GPU. The CPU backend names the line instead.
  const Buffer<int> labels(Memory::device,
                           size_t{1} * width * (height + (platform::is_gpu() ? 16 : 0)));
  labels.poison();
  task.watch([&] { launch_label_pixels(labels.data(), width, height); });
  std::vector<int> want(labels.size(), -1);
  for (int i = 0; i < width * height; ++i) want[i] = 1000 * (i / width) + i % width;
  const std::vector<int> got = labels.download();
  task.expect_match("result", mismatch(got.data(), want.data(), want.size()));
  task.expect_technique({launches(0, 256)});
  task.fact(text("checksum of ", width, " x ", height, " labels"),
            checksum(got.data(), sizeof(int) * width * height));
}

void check_warps(Task& task) {
  const int blocks = task.random(0, 3, 9);
  const int threads = 80;  // two and a half warps, so that the global index gives wrong lanes
  const size_t n = size_t{1} * blocks * threads;
  const Buffer<int> warps(Memory::device, n), lanes(Memory::device, n);
  warps.poison();
  lanes.poison();
  task.watch([&] { launch_find_warps(warps.data(), lanes.data(), blocks, threads); });
  std::vector<int> want_warps(n), want_lanes(n);
  for (int i = 0; i < blocks * threads; ++i) {
    want_warps[i] = i % threads / 32;
    want_lanes[i] = i % threads % 32;
  }
  const std::vector<int> got_warps = warps.download(), got_lanes = lanes.download();
  task.expect_match("warps", mismatch(got_warps.data(), want_warps.data(), n));
  task.expect_match("lanes", mismatch(got_lanes.data(), want_lanes.data(), n));
  task.expect_technique({launches(blocks, threads)});
  task.fact("thread 70 of block 1",
            text("warp ", got_warps[threads + 70], ", lane ", got_lanes[threads + 70]));
}

std::map<int, int> blocks_on_each_sm(int blocks) {
  const Buffer<int> sms(Memory::device, blocks);
  sms.poison();
  launch_find_sms(sms.data(), blocks);
  std::map<int, int> counts;
  for (const int sm : sms.download()) ++counts[sm];
  return counts;
}

void check_sms(Task& task) {
  const int sms = attribute_of(task.device(), cudaDevAttrMultiProcessorCount);
  const int blocks = 64 * sms;
  std::map<int, int> counts;
  task.watch([&] { counts = blocks_on_each_sm(blocks); });
  task.expect("every_block", counts.count(-1) == 0,
              {"an SM for every block", "some entries were never written", "index by blockIdx.x"});
  // SM numbers may have gaps, so only how many there are is certain.
  const auto seen = static_cast<int>(counts.size());
  task.expect("sm_numbers", seen <= sms && (seen > 1 || sms == 1),
              {text("the numbers of up to ", sms, " SMs"), text(seen, " different values"),
               "store sm_id()"});
  task.expect_technique({launches(blocks, 256)});
  const int whole = task.random(0, 2, 50);
  for (const int extra : {0, 1}) {
    const int waves = count_waves(whole * 132 * 8 + extra, 132, 8);
    task.expect_equal("waves", waves, whole + extra, "divide by sms * blocks_per_sm, rounding up");
    task.fact(text("waves of ", whole * 132 * 8 + extra, " blocks on 132 x 8"), text(waves));
  }
}

void check_block_sizes(Task& task) {
  const AddProblem problem(Memory::device, awkward_size, task.seed());
  for (const int threads : block_sizes) {
    problem.poison();
    task.watch([&] { launch_add(problem.arrays(), problem.size(), threads); });
    task.expect_match("result", problem.mismatch());
    task.expect_technique({launches(0, threads)});
    task.expect_equal("occupancy", blocks_per_sm(threads), true_blocks_per_sm(threads),
                      "pass `add`, `threads` and 0 bytes of shared memory");
  }
  task.expect_solved(problem);
}

void show_lost_output(Bench& bench) {
  const auto lines_printed = [&](const char* scene) {
    return static_cast<double>(lines_of(run_scene(scene, bench.options()).output).size());
  };
  const auto row = [&](const char* id, const char* label) {
    return Row(bench.row(id, label, "lines")
                   .at_size(0)
                   .needs({1})
                   .skip_if(why_no_scenes(bench.options())));
  };
  bench.heading("A program that says hello and exits");
  row("lines_with_sync", "after waiting").count([&] { return lines_printed("hello"); });
  const Figure lost =
      row("lines_without_sync", "without waiting").count([&] { return lines_printed("no-sync"); });
  if (lost)
    bench.explain(
        text("Without a wait, ", *lost, " of the 8 lines appeared: a launch only queues work."));
}

void measure_placement(Bench& bench) {
  const int sms = attribute_of(bench.device(), cudaDevAttrMultiProcessorCount);
  const int blocks = 4096;
  const std::map<int, int> counts =
      bench.works(4) ? blocks_on_each_sm(blocks) : std::map<int, int>{};
  int fewest = blocks, most = 0;
  for (const auto& [sm, count] : counts) {
    fewest = std::min(fewest, count);
    most = std::max(most, count);
  }
  const auto row = [&](const char* id, const char* label) {
    return Row(bench.row(id, label).at_size(0).needs({4}));
  };
  bench.heading("Where 4096 blocks of 256 threads ran");
  row("sms_used", "SMs used").count([&] { return static_cast<double>(counts.size()); });
  row("fewest_blocks", "fewest blocks on one SM").count([&] { return fewest; });
  row("most_blocks", "most blocks on one SM").count([&] { return most; });
  row("waves", "waves").count([&] { return count_waves(blocks, sms, true_blocks_per_sm(256)); });
}

void measure_block_sizes(Bench& bench) {
  const int most_warps = attribute_of(bench.device(), cudaDevAttrMaxThreadsPerMultiProcessor) / 32;
  const auto point = [&](const char* series, int threads, const char* unit) {
    return Row(bench.row(text(series, "_", threads), text("blocks of ", threads), unit)
                   .on_chart(series, "threads a block", threads));
  };
  bench.heading("Occupancy: the share of an SM's warp slots in use");
  for (const int threads : block_sizes) {
    const int warps = (threads + 31) / 32;
    point("occupancy", threads, "%").at_size(0).needs({5}).count([&] {
      return 100.0 * blocks_per_sm(threads) * warps / most_warps;
    });
  }

  const AddProblem problem(Memory::device, bench.size(), bench.seed());
  const double bytes = 3.0 * static_cast<double>(problem.bytes());
  std::map<int, Figure> speeds;
  bench.heading("Vector add of " + size_text(problem.size()) + " floats");
  for (const int threads : block_sizes) {
    const bool given = threads == 256 && !bench.works(5);
    Row row = point("add", threads, "GB/s").verify(problem.verifier());
    if (!given) row.needs({5});
    speeds[threads] = row.gb_per_s(bytes, [&] {
      return kernel_ms([&] {
        given ? launch_add_256(problem.arrays(), problem.size())
              : launch_add(problem.arrays(), problem.size(), threads);
      });
    });
  }
  if (const Figure gain = ratio(speeds[256], speeds[1])) {
    bench.explain(text("Blocks of 256 threads run ", rounded(*gain),
                       "x as fast as blocks of 1, which leave 31 of each warp's 32 lanes empty."));
  }
}

}  // namespace

int main(int argc, char** argv) {
  LabSpec lab;
  lab.name = "02_hello_kernel";
  lab.title = "hello kernel";
  lab.gpu_size = 1 << 25;
  lab.cpu_size = 1 << 17;
  lab.device_bytes_per_element = 12;
  lab.host_bytes_per_element = 8;
  lab.tasks = {{"hello", "say hello from eight threads", check_hello},
               {"pixels", "label an image with a 2-D grid", check_pixels},
               {"warps", "find warps and lanes", check_warps},
               {"sms", "find SMs and count waves", check_sms},
               {"block_sizes", "try other block sizes", check_block_sizes}};
  lab.sections = {show_lost_output, measure_placement, measure_block_sizes};
  lab.modelled_sections = {measure_block_sizes};
  lab.scenes = {{"hello", say_hello}, {"no-sync", say_hello_and_leave}};
  return run(lab, argc, argv);
}
