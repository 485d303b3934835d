// The driver of lab 8. Your work goes in oversubscription.cu.
#include <algorithm>
#include <cstring>

#include "driver.h"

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

namespace {
using namespace course;

constexpr size_t bytes_an_element = 3 * sizeof(float);

// The student's managed arrays. They may fill most of the host, so no second copy is kept: each
// stretch of the answer is worked out again from the seed.
class ManagedJob {
 public:
  ManagedJob(size_t n, std::uint64_t seed) : n_(n), seed_(seed), v_(allocate_managed(n)) {
    for (size_t first = 0; first < n; first += stretch_n) fill(v_.from(first), first);
    poison();
  }
  ~ManagedJob() { free_managed(v_); }
  ManagedJob(const ManagedJob&) = delete;
  ManagedJob& operator=(const ManagedJob&) = delete;

  void add() const { add_managed(v_, n_); }
  void poison() const { std::memset(v_.c, 0xff, n_ * sizeof(float)); }
  std::string checksum() const { return course::checksum(v_.c, n_ * sizeof(float)); }

  std::string mismatch() const {
    CUDA_CHECK(cudaDeviceSynchronize());
    std::vector<float> a(stretch_n), b(stretch_n);
    for (size_t first = 0; first < n_; first += stretch_n) {
      const size_t count = fill({a.data(), b.data(), nullptr}, first);
      for (size_t i = 0; i < count; ++i) a[i] += b[i];
      const std::string wrong = course::mismatch(v_.c + first, a.data(), count);
      if (!wrong.empty())
        return first == 0 ? wrong : text("counting from element ", first, ", ", wrong);
    }
    return "";
  }

  Figure gb_per_s(Row row) const {
    return row.verify({[this] { poison(); }, [this] { return mismatch(); }})
        .gb_per_s(static_cast<double>(n_ * bytes_an_element),
                  [this] { return wall_ms([this] { add(); }); });
  }

 private:
  static constexpr size_t stretch_n = 1 << 18;

  size_t fill(Arrays to, size_t first) const {
    const size_t count = std::min(stretch_n, n_ - first);
    fill_random(to.a, count, mix(seed_, first));
    fill_random(to.b, count, mix(seed_, first + 1));
    return count;
  }

  size_t n_;
  std::uint64_t seed_;
  Arrays v_;
};

void check_wall(Task& task) {
  // Something must be allocated, or free memory could pass for total memory.
  const Buffer<char> taken(Memory::device, std::min(free_device_bytes() / 8, size_t{1} << 30));
  // Others may allocate on a shared card meanwhile, so the answer gets a few tries.
  size_t got = 0, want = 1;
  for (int attempt = 0; attempt < 3 && std::max(got, want) - std::min(got, want) > want / 1000;
       ++attempt) {
    got = elements_for(1.5);
    want = free_device_bytes() / 8;
  }
  task.expect("elements", std::max(got, want) - std::min(got, want) <= want / 1000,
              {text("about ", want), text("got ", got),
               "use the free bytes, not the total; an element takes 3 floats"});
  bool small = false, huge = true;
  task.watch([&] {
    small = fits_on_device(1 << 20);
    huge = fits_on_device(size_t{1} << 50);
  });
  const std::string answers = text(small ? "yes" : "no", ", ", huge ? "yes" : "no");
  task.expect_equal("fits", answers, text("yes, no"),
                    "compare what cudaMalloc returns with cudaSuccess");
  task.expect_technique({each_buffer_meets_its_free()});
  task.fact("1 MiB and 1 PiB fit", answers);
}

// The arrays are moved back by `first` elements, so only a 64-bit index finds them again. That
// tests an index past 2^32 without 60 GB of memory.
void check_wide_indices(Task& task) {
  const AddProblem problem(Memory::device, awkward_size, task.seed());
  const Stream stream(cudaStreamNonBlocking);
  const Arrays v = problem.arrays();
  for (const size_t first : {size_t{0}, size_t{5000000000}}) {
    const auto moved = [&](float* array) {
      return reinterpret_cast<float*>(reinterpret_cast<uintptr_t>(array) - first * sizeof(float));
    };
    problem.poison();
    task.watch([&] {
      launch_add_range({moved(v.a), moved(v.b), moved(v.c)}, first, awkward_size, stream.get());
    });
    const cudaError_t status = cudaDeviceSynchronize();
    task.expect("64_bit_index", status == cudaSuccess,
                {text("elements from index ", first, " on to be added"), cudaGetErrorString(status),
                 "hold the index in a size_t from the first multiplication on"});
    task.stop_if_failed();
    task.expect_match("result", problem.mismatch());
    task.expect_technique({stays_on_stream(stream.get())});
  }
  task.expect_solved(problem);
}

void check_managed(Task& task) {
  task.skip_if(why_no_managed_memory(task.device()));
  task.watch([] { free_managed(allocate_managed(awkward_size)); });
  task.expect_technique(
      {allocates(Memory::managed, 3, awkward_size * sizeof(float)), each_buffer_meets_its_free()});
  task.stop_if_failed();
  const ManagedJob job(awkward_size, task.seed());
  task.watch([&] { job.add(); });
  task.expect_technique({launches(0, 0), makes_no_copy(), waits_for_its_work()});
  task.expect_match("result", job.mismatch());
  task.fact(text("checksum of ", awkward_size, " sums"), job.checksum());
}

void check_streamed(Task& task) {
  const AddProblem problem(Memory::pinned, awkward_size, task.seed());
  const Buffer<float> workspace(Memory::device, 40009);
  workspace.poison();
  task.watch(
      [&] { add_streamed(problem.arrays(), awkward_size, workspace.data(), workspace.size()); });
  task.expect_solved(problem);
  task.expect_technique(
      {stays_within(workspace.data(), workspace.bytes()), copies_are_asynchronous(),
       spreads_over_streams(2), waits_only_at_the_end(), waits_for_its_work(),
       copies_each_byte_once(2 * problem.bytes(), problem.bytes()), destroys_what_it_creates()});
}

void check_mapped(Task& task) {
  const AddProblem problem(Memory::pinned, awkward_size, task.seed());
  task.watch([&] { add_mapped(problem.arrays(), awkward_size); });
  task.expect_solved(problem);
  task.expect_technique(
      {launches(0, 0), stays_within(nullptr, 0), makes_no_copy(), waits_for_its_work()});
}

void check_pipelined(Task& task) {
  const AddProblem problem(Memory::pinned, awkward_size, task.seed());
  const Buffer<float> workspace(Memory::device, 40009);
  workspace.poison();
  task.watch(
      [&] { add_pipelined(problem.arrays(), awkward_size, workspace.data(), workspace.size()); });
  task.expect_solved(problem);
  task.expect_technique({stays_within(workspace.data(), workspace.bytes()), launches(0, 0),
                         waits_for_its_work(), destroys_what_it_creates()});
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
  const Figure streamed = time(bench.row("streamed", "streamed on 2 streams", "ms").needs({4}),
                               [&] { add_streamed(host, n, workspace.data(), workspace.size()); });
  const Figure mapped = time(bench.row("mapped", "mapped, no device memory", "ms").needs({5}),
                             [&] { add_mapped(host, n); });
  const Figure pipelined = time(bench.row("pipelined", "pipelined", "ms").needs({6}), [&] {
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
}

void race_pipelined(Bench& bench) {
  const size_t n = bench.size();
  const AddProblem problem(Memory::pinned, n, bench.seed());
  const Buffer<float> workspace(Memory::device, std::max<size_t>(3 * n / 8, 1024));
  const auto time = [&](decltype(add_pipelined) add) {
    return wall_ms([&] { add(problem.arrays(), n, workspace.data(), workspace.size()); });
  };
  bench.race(
      6, [&] { return time(add_piece_by_piece); }, [&] { return time(add_pipelined); },
      problem.verifier());
}

void measure_wall(Bench& bench) {
  size_t free_bytes = 0, total_bytes = 0;
  CUDA_CHECK(cudaMemGetInfo(&free_bytes, &total_bytes));
  bench.heading("The wall");
  bench.row("free", "free device memory", "GiB").at_size(0).count([&] {
    return static_cast<double>(free_bytes) / (1 << 30);
  });
  bench.row("past_the_card", "cudaMalloc of 1.1x the whole card").at_size(0).needs({1}).name([&] {
    return fits_on_device(total_bytes + total_bytes / 10) ? "works" : "fails";
  });
  Row fitting = bench.row("managed_fits", "managed add at a size that fits", "GB/s").needs({3});
  bench.works(3) ? ManagedJob(bench.size(), bench.seed()).gb_per_s(fitting) : fitting.derive({});
}

// cudaMalloc memory is never evicted, so ballast makes a large card act like a small one.
size_t ballast_bytes(const Bench& bench) {
  const size_t left =
      platform::is_gpu() ? bench.options().leave_mib << 20 : bench.size() * bytes_an_element;
  return left == 0 ? 0 : free_device_bytes() - std::min(left, free_device_bytes());
}

void measure_oversubscription(Bench& bench) {
  std::string refused = why_no_managed_memory(bench.device());
  if (refused.empty() && platform::is_gpu() && !bench.options().oversubscribe)
    refused = "only with --oversubscribe";
  if (refused.empty()) refused = why_no_oversubscription(bench.device(), 0);
  const bool ready = refused.empty() && bench.works(1) && bench.works(3);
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
        .needs({1, 3});
    if (!ready || !reason.empty()) {
      rates.push_back(row.derive({}));
      continue;
    }
    const ManagedJob job(n, bench.seed());
    rates.push_back(job.gb_per_s(row));
    if (platform::is_gpu()) continue;
    job.add();  // the check brought c to the host; count a pass that follows another pass
    platform::take_page_counts();
    job.add();
    const platform::PageCounts counts =
        platform::take_page_counts().value_or(platform::PageCounts{});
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
  lab.device_bytes_per_element = 14;
  lab.host_bytes_per_element = 20;
  lab.can_oversubscribe = true;
  lab.notice = managed_code_notice;
  lab.tasks = {{"wall", "find out what fits", check_wall},
               {"indices", "index with 64 bits", check_wide_indices},
               {"managed", "add managed arrays", check_managed},
               {"streamed", "stream through a fixed budget", check_streamed},
               {"mapped", "add on mapped pinned memory", check_mapped},
               {"pipelined", "keep the uploads going", check_pipelined, stretch, race_pipelined}};
  lab.sections = {measure_wall, measure_oversubscription, measure_out_of_core};
  lab.modelled_sections = {measure_out_of_core};
  return run(lab, argc, argv);
}
