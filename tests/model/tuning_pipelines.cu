// More cases that the model's form was chosen on. Its published errors come from others.
#include "cases.h"

namespace {

using P = const Pool&;

__global__ void polish(const float* in, float* out, int rounds) {
  float value = in[global_thread()];
  for (int round = 0; round < rounds; ++round) value = 0.25f * value * value + 0.1f;
  out[global_thread()] = value;
}

// One piece of a job that goes up, through the kernel, and down.
struct Piece {
  void upload(cudaStream_t stream) const {
    copy_floats(p.a + first, p.pinned_a + first, n, stream);
  }
  void compute(cudaStream_t stream) const {
    polish<<<n / 128, 128, 0, stream>>>(p.a + first, p.c + first, rounds);
  }
  void download(cudaStream_t stream) const {
    copy_floats(p.pinned_c + first, p.c + first, n, stream);
  }
  void all(cudaStream_t stream) const { upload(stream), compute(stream), download(stream); }

  P p;
  int first, n, rounds;
};

Case in_pieces(const char* name, int n, int pieces, int rounds, void (*step)(const Piece&, int)) {
  return {name, [=](P p) {
            for (int i = 0; i < pieces; ++i) step({p, i * (n / pieces), n / pieces, rounds}, i);
          }};
}

void hand_over(cudaStream_t from, cudaStream_t to) {
  cudaEvent_t done = nullptr;
  CUDA_CHECK(cudaEventCreateWithFlags(&done, cudaEventDisableTiming));
  CUDA_CHECK(cudaEventRecord(done, from));
  CUDA_CHECK(cudaStreamWaitEvent(to, done));
  CUDA_CHECK(cudaEventDestroy(done));
}

void stream_a_stage(const Piece& piece, int /*number*/) {
  const cudaStream_t* streams = piece.p.streams;
  piece.upload(streams[0]);
  hand_over(streams[0], streams[1]);
  piece.compute(streams[1]);
  hand_over(streams[1], streams[2]);
  piece.download(streams[2]);
}

void fork_and_join(P p) {
  const Piece whole{p, 0, mega, 0};
  whole.upload(p.streams[0]);
  for (int branch = 1; branch < 4; ++branch) {
    hand_over(p.streams[0], p.streams[branch]);
    Piece{p, branch * 2048, 2048, 5000 * branch}.compute(p.streams[branch]);
  }
  for (int branch = 1; branch < 4; ++branch) hand_over(p.streams[branch], p.streams[0]);
  whole.download(p.streams[0]);
}

void iterate(P p, bool fetches_all) {
  for (int step = 0; step < 30; ++step) {
    Piece{p, 0, mega / 8, 8}.compute(nullptr);
    const size_t bytes = (fetches_all ? mega / 8 : 1) * sizeof(float);
    CUDA_CHECK(cudaMemcpy(p.pageable, p.c, bytes, cudaMemcpyDeviceToHost));
  }
}

void pin_then_upload(P p) {
  constexpr size_t n = size_t{12} * mega;
  CUDA_CHECK(cudaHostRegister(p.pageable, n * sizeof(float), 0));
  for (int time = 0; time < 3; ++time) copy_floats(p.a, p.pageable, n);
  CUDA_CHECK(cudaHostUnregister(p.pageable));
}

}  // namespace

std::vector<Case> all_cases() {
  using Step = const Piece&;
  constexpr int n = 12 * mega;
  return {
      in_pieces("job.whole", n, 1, 4, [](Step s, int) { s.all(nullptr); }),
      in_pieces("job.three_streams", n, 12, 4, [](Step s, int i) { s.all(s.p.streams[i % 3]); }),
      in_pieces("job.stream_a_stage", n, 24, 4, stream_a_stage),
      in_pieces("job.waits_each_time", n, 48, 4,
                [](Step s, int i) {
                  s.all(s.p.streams[i % 2]);
                  CUDA_CHECK(cudaStreamSynchronize(s.p.streams[i % 2]));
                }),
      in_pieces("job.kernel_on_default", n, 6, 4,
                [](Step s, int i) {
                  s.upload(s.p.streams[i % 2]), s.compute(nullptr), s.download(s.p.streams[i % 2]);
                }),
      in_pieces("job.writes_mapped", n, 12, 4,
                [](Step s, int i) {
                  cudaStream_t stream = s.p.streams[i % 2];
                  s.upload(stream);
                  polish<<<s.n / 128, 128, 0, stream>>>(s.p.a + s.first, s.p.pinned_c + s.first,
                                                        s.rounds);
                }),
      in_pieces("job.pageable_result", n, 4, 4,
                [](Step s, int i) {
                  cudaStream_t stream = s.p.streams[i];
                  s.upload(stream), s.compute(stream);
                  copy_floats(s.p.pageable + s.first, s.p.c + s.first, s.n, stream);
                }),
      in_pieces("slow_kernels.one_stream", 8192, 4, 10000,
                [](Step s, int) { s.all(s.p.streams[0]); }),
      in_pieces("slow_kernels.four_streams", 8192, 4, 10000,
                [](Step s, int i) { s.all(s.p.streams[i]); }),
      in_pieces("rows.one_by_one", mega, 256, 0, [](Step s, int) { s.upload(nullptr); }),
      in_pieces("rows.together", mega, 1, 0, [](Step s, int) { s.upload(nullptr); }),
      {"fork_and_join", fork_and_join},
      {"iterate.fetching_all", [](P p) { iterate(p, true); }},
      {"iterate.fetching_one", [](P p) { iterate(p, false); }},
      {"three_uploads.registered", pin_then_upload},
      {"three_uploads.pageable",
       [](P p) {
         for (int time = 0; time < 3; ++time) copy_floats(p.a, p.pageable, n);
       }},
      in_pieces("clear_copy_fetch", 2 * n, 2, 0,
                [](Step s, int i) {
                  cudaStream_t stream = s.p.streams[i];
                  CUDA_CHECK(cudaMemsetAsync(s.p.b + s.first, 1, s.n * sizeof(float), stream));
                  copy_floats(s.p.c + s.first, s.p.b + s.first, s.n, stream);
                  copy_floats(s.p.pinned_c + s.first, s.p.c + s.first, s.n / 16, stream);
                }),
  };
}
