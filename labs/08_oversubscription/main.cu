// The driver of lab 8. Your work goes in oversubscription.cu.
// HOST CODE ONLY: the CPU backend builds this without nvcc. Delete this line to add a kernel.
#include <algorithm>
#include <cstring>
#include <set>
#include <utility>

#include "driver.h"

// BEGIN PROTOTYPES: scripts/lab derive copies them from the solution.
void add_piece_by_piece(Arrays host, size_t n, float* workspace, size_t workspace_n);
size_t elements_for(double ratio);
bool fits_on_device(size_t bytes);
void launch_add_range(Arrays v, size_t first, size_t count, cudaStream_t stream);
Arrays allocate_managed(size_t n);
void add_managed(Arrays v, size_t n);
void free_managed(Arrays v);
void add_streamed(Arrays host, size_t n, float* workspace, size_t workspace_n);
void add_mapped(Arrays host, size_t n);
void add_pipelined(Arrays host, size_t n, float* workspace, size_t workspace_n);
// END PROTOTYPES

namespace {
using namespace course;

constexpr size_t bytes_an_element = 3 * sizeof(float);

// The student's managed arrays. They may fill most of the host, so no second copy is kept: each
// part of the answer is worked out again from the seed.
class ManagedJob {
 public:
  ManagedJob(size_t n, std::uint64_t seed) : n_(n), seed_(seed), v_(allocate_managed(n)) {
    for (size_t first = 0; first < n; first += part_n) fill(v_.from(first), first);
    poison();
  }
  ~ManagedJob() { free_managed(v_); }
  ManagedJob(const ManagedJob&) = delete;
  ManagedJob& operator=(const ManagedJob&) = delete;

  Arrays arrays() const { return v_; }
  void add() const { add_managed(v_, n_); }
  void poison() const { std::memset(v_.c, 0xff, n_ * sizeof(float)); }
  std::string checksum() const { return course::checksum(v_.c, n_ * sizeof(float)); }

  std::string mismatch() const {
    CUDA_CHECK(cudaDeviceSynchronize());
    std::vector<float> a(part_n), b(part_n);
    for (size_t first = 0; first < n_; first += part_n) {
      const size_t count = fill({a.data(), b.data(), nullptr}, first);
      for (size_t i = 0; i < count; ++i) a[i] += b[i];
      std::memcpy(b.data(), v_.c + first, count * sizeof(float));  // where page counts see it
      const std::string wrong = course::mismatch(b.data(), a.data(), count);
      if (!wrong.empty())
        return first == 0 ? wrong : text("counting from element ", first, ", ", wrong);
    }
    return "";
  }

  // Poisoning and verifying bring c to the host. An untimed pass follows them, so that every
  // sample starts where a pass has left the pages.
  Figure gb_per_s(Row row) {
    bool host_was_last = true;
    const auto prepare = [&] {
      host_was_last = true;
      poison();
    };
    const auto verify = [&] {
      host_was_last = true;
      return mismatch();
    };
    const auto sample = [&] {
      if (std::exchange(host_was_last, false)) add();
      platform::take_page_counts();
      const double ms = wall_ms([this] { add(); });
      const auto moved = platform::take_page_counts();
      if (moved && (!busiest_sample || moved->faulted > busiest_sample->faulted))
        busiest_sample = moved;
      return ms;
    };
    return row.verify({prepare, verify})
        .every_sample()
        .gb_per_s(static_cast<double>(n_ * bytes_an_element), sample);
  }

  std::optional<platform::PageCounts> busiest_sample;

 private:
  static constexpr size_t part_n = 1 << 18;

  size_t fill(Arrays to, size_t first) const {
    const size_t count = std::min(part_n, n_ - first);
    fill_random(to.a, count, mix(seed_, first));
    fill_random(to.b, count, mix(seed_, first + 1));
    return count;
  }

  size_t n_;
  std::uint64_t seed_;
  Arrays v_;
};

void expect_elements(Task& task, double ratio) {
  // Something must be allocated, or free memory could pass for total memory.
  const Buffer<char> taken(Memory::device, std::min(free_device_bytes() / 8, size_t{1} << 30));
  // Others may allocate on a shared card meanwhile, so the answer gets a few tries.
  size_t got = 0, want = 1;
  const auto agree = [&] { return std::max(got, want) - std::min(got, want) <= want / 1000; };
  for (int attempt = 0; attempt < 3 && !agree(); ++attempt) {
    got = elements_for(ratio);
    want = static_cast<size_t>(ratio * static_cast<double>(free_device_bytes())) / bytes_an_element;
  }
  task.expect(
      "elements", agree(),
      {text("about ", want, " for a ratio of ", ratio), text("got ", got),
       (got + want / 2) / std::max<size_t>(want, 1) == 16
           ? "that is 16 times too many: divide by (3 * sizeof(float)), in brackets"
           : "multiply the bytes that are free now, not the total, by `ratio` as doubles; an "
             "element takes 3 floats"});
}

Verdict judge_that_it_tries(const Trace& trace) {
  if (!calls_of(trace, Op::allocate).empty()) return {};
  return Flaw{
      "an answer from cudaMalloc", "it is never called",
      "try the allocation: free bytes need not lie together, and WSL2 gives more than those"};
}

std::string expect_fits(Task& task, size_t small, size_t huge) {
  std::string answers;
  task.watch([&] {
    answers = text(fits_on_device(small) ? "yes" : "no", ", ");
    answers += fits_on_device(huge) ? "yes" : "no";
  });
  task.expect("fits", answers == "yes, no",
              {text("yes for ", small, " bytes, and no for ", huge), "got " + answers,
               "compare what cudaMalloc returns with cudaSuccess"});
  task.expect_technique({each_buffer_meets_its_free()});
  task.require_technique({{"fits", judge_that_it_tries}});
  task.require("runs", cudaGetLastError() == cudaSuccess,
               {"no error left behind", "the failed cudaMalloc is still the last error",
                "clear it with cudaGetLastError; Peek does not"});
  return answers;
}

void check_wall(Task& task) {
  expect_elements(task, 1.5);
  expect_elements(task, task.random(0, 10, 90) / 100.0);
  task.fact("1 MiB and 1 PiB fit", expect_fits(task, 1 << 20, size_t{1} << 50));
  for (const int mib : {task.random(1, 40, 99), 1024 * task.random(2, 30, 40)}) {
    task.on_other_device(text("a GPU with ", mib, " MiB"), text("spills=0,memory_mib=", mib), [&] {
      expect_elements(task, 1.5);
      const Buffer<char> taken(Memory::device, 16 << 20);
      expect_fits(task, free_device_bytes() / 2, free_device_bytes() + (8 << 20));
    });
  }
}

// The arrays are moved back by `first` elements, so only a 64-bit index finds them again.
void expect_far_start(Task& task, const AddProblem& problem, size_t first) {
  const Stream stream(cudaStreamNonBlocking);
  const Arrays v = problem.arrays();
  const auto moved = [&](float* array) {
    return reinterpret_cast<float*>(reinterpret_cast<uintptr_t>(array) - first * sizeof(float));
  };
  problem.poison();
  task.watch([&] {
    launch_add_range({moved(v.a), moved(v.b), moved(v.c)}, first, problem.size(), stream.get());
  });
  const cudaError_t status = cudaDeviceSynchronize();
  // The same code worked from index 0, so a finding on a stray pointer would only mislead.
  if (status != cudaSuccess && first != 0 && !task.has_failed()) platform::take_held_findings();
  task.expect("64_bit_index", status == cudaSuccess,
              {text("elements from index ", first, " on to be added"), cudaGetErrorString(status),
               "add `first` to the index, and hold the sum in a size_t"});
  task.stop_if_failed();
  task.expect_match("result", problem.mismatch());
  task.expect_technique({stays_on_stream(stream.get())});
  task.require_from_kernels(problem);
}

// No machine need hold 60 GB for this many: the CPU backend works on addresses alone.
constexpr size_t far_count = 5000000000, far_bytes = far_count * sizeof(float);

Arrays arrays_at(const std::vector<void*>& starts) {
  return {static_cast<float*>(starts[0]), static_cast<float*>(starts[1]),
          static_cast<float*>(starts[2])};
}

void expect_far_end(Task& task, Memory memory, const std::function<void(Arrays, size_t)>& add) {
  constexpr size_t count = far_count, past_32_bits = (size_t{1} << 32) + (1 << 20);
  if (task.has_failed()) return;
  const std::optional<bool> reaches = platform::reaches_far(
      {memory, memory, memory}, far_bytes, past_32_bits * sizeof(float),
      [&](const std::vector<void*>& starts) {
        task.watch([&] { add(arrays_at(starts), count); });
        (void)cudaDeviceSynchronize();  // a fault is for the task's closing check
      });
  if (reaches.value_or(true)) return;
  const Trace kernels = calls_of(task.trace().value_or(Trace{}), Op::kernel);
  const bool has_the_threads = !kernels.empty() && kernels[0].blocks * kernels[0].threads >= count;
  task.expect(
      "64_bit_index", false,
      {text("all of ", count, " elements added"), "the elements past 2^32 are never reached",
       has_the_threads
           ? "blockIdx.x * blockDim.x is a 32-bit product, whatever it is stored in: widen "
             "a factor first, and keep the index and the count in a size_t"
           : "keep the count, the index and any stride in a size_t, and launch enough blocks",
       kernels.empty() ? CallSite{} : kernels[0].site});
}

void expect_far_copies(Task& task, decltype(add_streamed) add) {
  if (task.has_failed()) return;
  const std::vector<Memory> arrays = {Memory::pinned, Memory::pinned, Memory::pinned,
                                      Memory::device};
  platform::reaches_far(arrays, far_bytes, 0, [&](const std::vector<void*>& starts) {
    task.watch([&] { add(arrays_at(starts), far_count, static_cast<float*>(starts[3]), 1 << 29); });
    const auto end = reinterpret_cast<std::uintptr_t>(arrays_at(starts).c + far_count);
    const Trace copies = calls_of(task.trace().value_or(Trace{}), Op::copy);
    const auto reaches_the_end = [&](const Operation& copy) {
      return copy.address + copy.bytes == end;
    };
    task.require(
        "64_bit_index", std::any_of(copies.begin(), copies.end(), reaches_the_end),
        {text("all of ", far_count, " elements added"), "the last of them is never downloaded",
         "keep n, each piece's start and any size in bytes in a size_t"});
  });
}

void check_wide_indices(Task& task) {
  const AddProblem problem(Memory::device, awkward_size, task.seed());
  for (const size_t first : {size_t{0}, size_t{5000000000}}) expect_far_start(task, problem, first);
  task.expect_solved(problem);
  task.stop_if_failed();
  expect_far_start(task, AddProblem(Memory::device, 3, task.seed()), 1001);
  expect_far_end(task, Memory::device,
                 [](Arrays v, size_t n) { launch_add_range(v, 0, n, nullptr); });
}

// Pages that nothing touches cost no memory, so this leaves alone a function that fills its arrays.
void expect_far_allocation(Task& task) {
  task.on_other_device("a host with room for 12 GiB", "concurrent_managed=1", [&] {
    const Buffer<float> untouched(Memory::managed, 1024);
    const auto is_filled = [&](const float* array) {
      return checksum(array, 64) != checksum(untouched.data(), 64);
    };
    const Arrays small = allocate_managed(1024);
    const bool fills = is_filled(small.a) || is_filled(small.b) || is_filled(small.c);
    free_managed(small);
    if (!fills) free_managed(watch_managed_allocation(task, (1 << 30) + 1024, allocate_managed));
  });
}

void check_managed(Task& task) {
  task.skip_if(why_no_managed_memory(task.device()));
  for (const size_t n : {awkward_size, 2 * awkward_size + task.random(0, 1, 999)}) {
    const size_t bytes = n * sizeof(float);
    const Arrays trial = watch_managed_allocation(task, n, allocate_managed);
    task.require("three_arrays", share_no_element(trial, n), overlapping_arrays());
    task.stop_if_failed();
    task.keep_watching([&] { free_managed(trial); });
    task.expect_technique({allocates(Memory::managed, 3, bytes), each_buffer_meets_its_free()});
    task.stop_if_failed();

    const ManagedJob job(n, task.seed());
    const Arrays v = job.arrays();
    task.watch([&] { job.add(); });
    task.expect_technique({launches(0, 0), makes_no_copy(), waits_for_its_work()});
    task.expect_match("result", job.mismatch());
    task.require_from_kernels(v.c, bytes, {v.a, v.b});
    if (n == awkward_size) task.fact(text("checksum of ", n, " sums"), job.checksum());
  }
  expect_far_allocation(task);
  expect_far_end(task, Memory::managed, add_managed);
}

using Judge = std::function<void(const AddProblem& problem, const Buffer<float>& workspace)>;

// The last job fits in one piece, so it has no technique to judge.
void check_through_workspace(Task& task, decltype(add_streamed) add, const Judge& judge) {
  const std::pair<size_t, size_t> jobs[] = {
      {awkward_size, 40009}, {2 * awkward_size, task.random(0, 20000, 30000)}, {3, 40009}};
  for (const auto& [n, workspace_n] : jobs) {
    const AddProblem problem(Memory::pinned, n, task.seed());
    const Buffer<float> workspace(Memory::device, workspace_n);
    workspace.poison();
    task.watch([&, n = n] { add(problem.arrays(), n, workspace.data(), workspace.size()); });
    task.require_technique({moves_on_with_each_copy()});
    n == awkward_size ? task.expect_solved(problem)
                      : task.expect_match("result", problem.mismatch());
    if (n > workspace_n) judge(problem, workspace);
    if (task.has_failed()) return;
    task.require_technique({kernels_move(2 * problem.bytes(), problem.bytes())});
  }
}

void check_streamed(Task& task) {
  check_through_workspace(task, add_streamed, [&](const auto& problem, const auto& workspace) {
    task.expect_technique(
        {stays_within(workspace.data(), workspace.bytes()), copies_are_asynchronous(),
         spreads_over_streams(2), keeps_work_queued(), waits_for_its_work(),
         copies_each_byte_once(2 * problem.bytes(), problem.bytes()), destroys_what_it_creates()});
    if (!task.has_failed()) task.require_technique({lets_streams_overlap()});
  });
  expect_far_copies(task, add_streamed);
}

void check_mapped(Task& task) {
  for (const size_t n : {awkward_size, awkward_size + task.random(0, 1, 99999)}) {
    const AddProblem problem(Memory::pinned, n, task.seed());
    task.watch([&] { add_mapped(problem.arrays(), n); });
    n == awkward_size ? task.expect_solved(problem)
                      : task.expect_match("result", problem.mismatch());
    task.expect_technique(
        {launches(0, 0), stays_within(nullptr, 0), makes_no_copy(), waits_for_its_work()});
    task.require_from_kernels(problem);
  }
  expect_far_end(task, Memory::pinned, add_mapped);
}

Verdict judge_that_it_uploads(const Trace& trace) {
  if (std::any_of(trace.begin(), trace.end(),
                  [](const Operation& call) { return call.is_upload(); }))
    return {};
  return Flaw{"inputs that are uploaded into the workspace", "nothing is uploaded",
              "mapped memory is task 5's way; here, copy the pieces as in task 4"};
}

// Task 4 beats the given version already, so the clock alone would pay for handing it in again.
bool is_task_4_again(const Trace& trace) {
  std::set<Handle> uploading, downloading;
  for (const Operation& call : trace) {
    if (call.is_upload()) uploading.insert(call.stream);
    if (call.is_download()) downloading.insert(call.stream);
  }
  return uploading.size() == 2 && uploading == downloading;
}

void check_pipelined(Task& task) {
  bool repeats_task_4 = false;
  check_through_workspace(task, add_pipelined, [&](const auto& /*problem*/, const auto& workspace) {
    task.expect_technique({stays_within(workspace.data(), workspace.bytes()), launches(0, 0),
                           waits_for_its_work(), destroys_what_it_creates()});
    task.require_technique({{"uploads", judge_that_it_uploads}});
    repeats_task_4 = is_task_4_again(task.trace().value_or(Trace{}));
  });
  expect_far_copies(task, add_pipelined);
  if (repeats_task_4)
    task.judge_gain(false, "Each upload still waits behind a download, as in task 4.");
}

void measure_out_of_core(Bench& bench) {
  const size_t n = bench.size();
  const AddProblem problem(Memory::pinned, n, bench.seed());
  const Arrays host = problem.arrays();
  const Buffer<float> workspace(Memory::device, std::max<size_t>(3 * n / 8, 1024));
  const auto time = [&](Row row, const std::function<void()>& run) {
    return row.verify(problem.verifier()).time([&] { return wall_ms(run); });
  };
  bench.heading(text(memory_text(static_cast<double>(n * bytes_an_element)),
                     " of pinned data through ",
                     memory_text(static_cast<double>(workspace.bytes())), " of device memory"));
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
  Row fitting =
      bench.row("managed_fits", "managed add at a size that fits", "GB/s").needs("managed");
  if (!bench.works("managed")) return static_cast<void>(fitting.derive({}));
  // Managed memory is given even where it does not fit.
  for (const Memory memory : {Memory::device, Memory::pageable})
    require_room(memory, 3 * bench.size());
  ManagedJob job(bench.size(), bench.seed());
  job.gb_per_s(fitting);
  if (job.busiest_sample)
    bench.count_mib("managed_fits_faulted", "  faulted in, each pass", job.busiest_sample->faulted);
}

// cudaMalloc memory is never evicted, so ballast makes a large card act like a small one.
size_t ballast_bytes(const Bench& bench) {
  const size_t left = platform::is_gpu() ? bench.options().lab_flag("--leave-mib") << 20
                                         : bench.size() * bytes_an_element;
  return left == 0 ? 0 : free_device_bytes() - std::min(left, free_device_bytes());
}

void measure_oversubscription(Bench& bench) {
  std::string refused = why_no_managed_memory(bench.device());
  if (refused.empty() && platform::is_gpu() && bench.options().lab_flag("--oversubscribe") == 0)
    refused = "only with --oversubscribe";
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
    Row row = bench.row(id, fixed(share / 100.0, 1) + "x", "GB/s");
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
}

}  // namespace

int main(int argc, char** argv) {
  LabSpec lab;
  lab.name = "08_oversubscription";
  lab.title = "oversubscription";
  lab.gpu_size = 1 << 27;
  lab.cpu_size = 1 << 19;
  lab.repeats = 5;
  lab.flags = {
      {"--oversubscribe", "use more managed memory than is free; this can hang a shared GPU", 0, 0,
       "", "can hang a GPU until it is rebooted. Do not use it on a card that you share."},
      {"--leave-mib", "with it: first fill the GPU until N MiB are free, for a small host", 64,
       1 << 24, "--oversubscribe"}};
  lab.notice = managed_code_notice;
  lab.kernel_seconds_in_checks = 2;
  lab.tasks = {{"wall", "find out what fits", check_wall},
               {"indices", "index with 64 bits", check_wide_indices},
               {"managed", "add managed arrays", check_managed},
               {"streamed", "stream through a fixed budget", check_streamed},
               {"mapped", "add on mapped pinned memory", check_mapped},
               {"pipelined", "keep the uploads going", check_pipelined, stretch, race_pipelined}};
  lab.tasks_that_meet_errors = {"wall"};
  lab.sections = {measure_wall, measure_oversubscription, measure_out_of_core};
  lab.modelled_sections = {measure_out_of_core};
  return run(lab, argc, argv);
}
