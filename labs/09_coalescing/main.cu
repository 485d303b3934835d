// The driver of lab 9. Your work goes in coalescing.cu.
// HOST CODE ONLY: the CPU backend builds this without nvcc. Delete this line to add a kernel.
#include <cmath>
#include <set>

#include "driver.h"

// BEGIN PROTOTYPES: scripts/lab derive copies them from the solution.
struct Particle {
  float x, y, z;
  float vx, vy, vz;
  float mass, charge;
};

struct ParticleArrays {
  float* vx;
  float* mass;
};

void launch_gather(const float* in, float* out, size_t n, int stride, int offset);
int sectors_of_first_warp(int stride, int offset);
void launch_momentum_of_structs(const Particle* particles, float* momentum, size_t n);
void launch_split_particles(const Particle* particles, ParticleArrays arrays, size_t n);
void launch_momentum_of_arrays(ParticleArrays arrays, float* momentum, size_t n);
void launch_transpose_plain(const float* in, float* out, int rows, int columns);
void launch_transpose_tiled(const float* in, float* out, int rows, int columns);
void launch_transpose_padded(const float* in, float* out, int rows, int columns);
// END PROTOTYPES

namespace {
using namespace course;

CountMetric for_32(size_t n, const std::string& what, std::uint64_t (*of)(const LineCounts&)) {
  return {what + " for 32 elements", [=](const LineCounts& counts) {
            return 32 * static_cast<double>(of(counts)) / static_cast<double>(n);
          }};
}

CountMetric sectors(size_t n) {
  return for_32(n, "sectors", [](const LineCounts& c) { return c.loads.used + c.stores.used; });
}

CountMetric conflicts(size_t n) {
  return for_32(n, "bank conflicts",
                [](const LineCounts& c) { return c.shared.used - c.shared.ideal; });
}

struct Gathering {
  Gathering(size_t n, int stride, int offset, std::uint64_t seed)
      : stride(stride),
        offset(offset),
        in(offset + (n - 1) * stride + 1, random_floats(seed), awkward_size),
        out(n, [this](size_t i) { return in[this->offset + i * this->stride]; }) {
    out.name = text("the result for stride ", stride, " and offset ", offset);
  }

  void run() const { launch_gather(in.data(), out.data(), out.size(), stride, offset); }

  int stride, offset;
  InputArray<float> in;
  OutputArray<float> out;
};

void check_gather(Task& task) {
  for (const Gathering& job : {Gathering(1, 5, 9, task.seed()), Gathering(1003, 1, 0, task.seed()),
                               Gathering(10007, task.random(0, 2, 40), 3, task.seed())}) {
    task.expect_right(job.out, {}, [&] { job.run(); });
  }
  const Gathering copy(4096, 1, 0, task.seed());
  task.expect_right(copy.out, {copy.in}, [&] { copy.run(); });
  task.require_technique({uses_several_blocks()});
  task.fact("checksum of a copy", copy.out.checksum());
  task.expect_accesses({count_at_most("coalesced", 10, sectors(4096),
                                      "give neighbouring threads neighbouring values of i")});

  for (int stride = 1; stride <= 40; ++stride) {
    for (const int offset : {0, 1, 7, 8, task.random(1, 9, 99)}) {
      std::set<int> touched;
      for (int lane = 0; lane < 32; ++lane) touched.insert((offset + lane * stride) / 8);
      const int got = sectors_of_first_warp(stride, offset);
      task.expect(
          "sectors", got == static_cast<int>(touched.size()),
          {text(touched.size(), " for stride ", stride, " and offset ", offset), text("got ", got),
           "lane k reads sector (offset + k * stride) / 8; count the different ones"});
    }
  }
}

struct Particles {
  Particles(size_t n, std::uint64_t seed)
      : structs(
            n, [=](size_t i) { return particle(seed, i); }, awkward_size),
        vx(
            n, [this](size_t i) { return structs[i].vx; }, awkward_size),
        mass(
            n, [this](size_t i) { return structs[i].mass; }, awkward_size),
        momentum(n, [this](size_t i) { return double{mass[i]} * vx[i]; }) {
    momentum.name = "momentum";
  }

  static Particle particle(std::uint64_t seed, size_t i) {
    const auto field = [&](int which) { return random_floats(seed)(8 * i + which); };
    return {field(0), field(1), field(2), field(3), field(4), field(5), field(6), field(7)};
  }

  void from_arrays() const {
    launch_momentum_of_arrays({vx.data(), mass.data()}, momentum.data(), momentum.size());
  }

  InputArray<Particle> structs;
  InputArray<float> vx, mass;
  OutputArray<float> momentum;
};

void check_particles(Task& task) {
  for (const size_t n :
       {1, 256 * task.random(0, 9, 30) + 7, int{size_past_one_blocks_limit}, 4096}) {
    const Particles job(n, task.seed());
    OutputArray<float> vx(n, [&](size_t i) { return job.vx[i]; });
    OutputArray<float> mass(n, [&](size_t i) { return job.mass[i]; });
    vx.name = "arrays.vx";
    mass.name = "arrays.mass";
    for (const AnyOutput* array : {&vx, &mass}) {
      task.expect_right(*array, {}, [&] {
        launch_split_particles(job.structs.data(), {vx.data(), mass.data()}, n);
      });
    }
    task.expect_right(job.momentum, {job.vx, job.mass}, [&] { job.from_arrays(); });
    if (n == 4096) task.fact("checksum of 4096 momenta", job.momentum.checksum());
  }
  task.require_technique({uses_several_blocks()});
  task.expect_accesses({count_at_most("coalesced", 15, sectors(4096),
                                      "give neighbouring threads neighbouring particles")});
}

using Transpose = decltype(launch_transpose_plain);

struct Matrix {
  Matrix(int rows, int columns, std::uint64_t seed)
      : rows(rows),
        columns(columns),
        in(size_t{1} * rows * columns, random_floats(seed), 10 * awkward_size + 3),
        out(in.size(), [=](size_t i) { return in[i % rows * columns + i / rows]; }) {
    out.name = text("the transpose of ", rows, " rows and ", columns, " columns");
    out.columns = rows;
  }

  void run(Transpose launch) const { launch(in.data(), out.data(), rows, columns); }

  int rows, columns;
  InputArray<float> in;
  OutputArray<float> out;
};

// The last shape is the one that is counted. Its rows start on a sector, which is the fair case.
constexpr int counted_rows = 128, counted_columns = 256;
constexpr size_t counted_elements = size_t{counted_rows} * counted_columns;

void expect_transposes(Task& task, Transpose launch) {
  const int odd = 2 * task.random(0, 70, 120) + 1;
  const std::pair<int, int> shapes[] = {{64, 64},
                                        {67, odd},
                                        {odd, 37},
                                        {1, 1},
                                        {3, 1031},
                                        {1031, 2},
                                        {counted_rows, counted_columns}};
  for (const auto& [rows, columns] : shapes) {
    const Matrix job(rows, columns, task.seed());
    task.expect_right(job.out, {job.in}, [&] { job.run(launch); });
    if (rows == 67) task.fact(text("checksum of 67 x ", odd), job.out.checksum());
  }
  task.require_technique({uses_several_blocks()});
}

AccessTechnique coalesces_both_sides() {
  return count_at_most("coalesced", 10, sectors(counted_elements),
                       "let threadIdx.x run along a row of `in` as you read, and along a row of "
                       "`out` as you write; turn the data in the tile");
}

void check_plain(Task& task) {
  expect_transposes(task, launch_transpose_plain);
  task.expect_technique({uses_threads(counted_elements / 64, 64 * counted_elements,
                                      "launch about a thread for each element")});
}

void check_tiled(Task& task) {
  expect_transposes(task, launch_transpose_tiled);
  task.expect_accesses({coalesces_both_sides()});
}

void check_padded(Task& task) {
  expect_transposes(task, launch_transpose_padded);
  task.expect_accesses(
      {coalesces_both_sides(),
       count_at_most("banks", 0, conflicts(counted_elements),
                     "give each row of the tile an odd length, and make the tile and the block at "
                     "least 32 wide, so that a warp's 32 floats lie in 32 banks")});
}

void measure_gather(Bench& bench) {
  const auto rate = [&](const std::string& id, const std::string& label, int stride, int offset) {
    const size_t n = std::max<size_t>(bench.size() / stride, 1);
    const Gathering job(n, stride, offset, bench.seed());
    Row row = bench.row(id, label, "GB/s").needs("gather").verify(job.out).explained_by(sectors(n));
    if (offset == 0) row.on_chart("gather", "stride", stride);
    return row.gb_per_s(8.0 * static_cast<double>(n),
                        [&] { return kernel_ms([&] { job.run(); }); });
  };
  bench.heading("Gather from " + size_text(bench.size()) + " floats: the bytes that are used");
  const Figure dense = rate("stride_1", "stride 1", 1, 0);
  Figure sparse;
  for (const int stride : {2, 4, 8})
    sparse = rate(text("stride_", stride), text("stride ", stride), stride, 0);
  rate("offset_1", "stride 1, offset 1", 1, 1);
  if (const Figure times = ratio(dense, sparse)) {
    bench.explain(text("A stride of 8 is ", rounded(*times),
                       "x as slow: each float that it wants brings seven that it does not."));
  }
}

void measure_particles(Bench& bench) {
  const size_t n = std::max<size_t>(bench.size() / 4, 1);
  const Particles job(n, bench.seed());
  const auto rate = [&](Row row, const std::function<void()>& run) {
    row.verify(job.momentum).explained_by(sectors(n));
    row.gb_per_s(12.0 * static_cast<double>(n), [&] { return kernel_ms(run); });
  };
  bench.heading("Momentum of " + size_text(n) + " particles");
  rate(bench.row("structs", "array of structs", "GB/s"),
       [&] { launch_momentum_of_structs(job.structs.data(), job.momentum.data(), n); });
  rate(bench.row("arrays", "struct of arrays", "GB/s").needs("particles"),
       [&] { job.from_arrays(); });
}

void measure_transposes(Bench& bench) {
  const auto side = static_cast<int>(std::min(std::sqrt(bench.size()), 32768.0));
  const Matrix job(side, side, bench.seed());
  const size_t n = job.in.size();
  const auto rate = [&](const char* task, const char* label, Transpose launch,
                        const CountMetric& count) {
    Row row = bench.row(task, label, "GB/s").needs(task).verify(job.out).explained_by(count);
    return row.gb_per_s(8.0 * static_cast<double>(n),
                        [&] { return kernel_ms([&] { job.run(launch); }); });
  };
  bench.heading(text("Transpose of ", side, " x ", side));
  const Figure plain = rate("plain", "plain", launch_transpose_plain, sectors(n));
  const Figure tiled = rate("tiled", "shared tile", launch_transpose_tiled, conflicts(n));
  const Figure padded = rate("padded", "padded tile", launch_transpose_padded, conflicts(n));
  bench.row("cublas_transpose_gb_per_s", "cuBLAS", "GB/s").from_benchmark();
  const Figure first = ratio(tiled, plain), second = ratio(padded, tiled);
  if (!first) return;
  bench.explain(
      text("The tile runs ", rounded(*first), "x as fast as the plain transpose",
           second ? ", and your last rung gains another " + rounded(*second) + "x." : "."));
}

}  // namespace

int main(int argc, char** argv) {
  LabSpec lab;
  lab.name = "09_coalescing";
  lab.title = "coalescing";
  lab.gpu_size = 1 << 26;
  lab.cpu_size = 1 << 16;
  lab.kernel_seconds_in_checks = 2;
  lab.shows_counts = true;
  lab.tasks = {{"gather", "gather at a stride, and count its sectors", check_gather},
               {"particles", "turn structs into arrays", check_particles},
               {"plain", "transpose a matrix", check_plain},
               {"tiled", "transpose through a shared tile", check_tiled},
               {"padded", "pad away the bank conflicts", check_padded, stretch}};
  lab.sections = {measure_gather, measure_particles, measure_transposes};
  lab.modelled_sections = lab.sections;
  return run(lab, argc, argv);
}
