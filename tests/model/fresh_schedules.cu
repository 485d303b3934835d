// Written once the model was fixed, for its published errors. A change to the model needs new ones.
#include "cases.h"

namespace {

using P = const Pool&;

// Each result comes from `inputs` neighbouring stretches of the input.
__global__ void blend(const float* in, float* out, int inputs, int rounds) {
  float value = 0;
  for (int k = 0; k < inputs; ++k) value += in[k * all_threads() + global_thread()];
  for (int round = 0; round < rounds; ++round) value = 0.9f * value + 0.01f;
  out[global_thread()] = value;
}

// Four floats go up for each one that comes down.
void shrink(P p, int frame, int n, cudaStream_t stream, const float* source) {
  const int in = 4 * frame * n, out = frame * n;
  copy_floats(p.a + in, source + in, 4 * size_t{1} * n, stream);
  blend<<<n / 256, 256, 0, stream>>>(p.a + in, p.c + out, 4, 0);
  copy_floats(p.pinned_c + out, p.c + out, n, stream);
}

Case shrinking(const char* name, int frames, int streams, bool pinned = true) {
  return {name, [=](P p) {
            for (int frame = 0; frame < frames; ++frame)
              shrink(p, frame, 5 * mega / frames, p.streams[frame % streams],
                     pinned ? p.pinned_a : p.pageable);
          }};
}

// All the uploads are queued first, then all the kernels, and then all the downloads.
Case stage_by_stage(const char* name, int streams) {
  return {name, [=](P p) {
            constexpr int n = 2 * mega;
            const auto each = [&](const std::function<void(int, cudaStream_t)>& step) {
              for (int i = 0; i < 4; ++i) step(i * n, p.streams[i % streams]);
            };
            each([&](int at, cudaStream_t s) { copy_floats(p.a + at, p.pinned_a + at, n, s); });
            each([&](int at, cudaStream_t s) {
              blend<<<n / 512, 512, 0, s>>>(p.a + at, p.c + at, 1, 16);
            });
            each([&](int at, cudaStream_t s) { copy_floats(p.pinned_c + at, p.c + at, n, s); });
          }};
}

// A long simulation on few blocks, with a snapshot after each step.
Case snapshots(const char* name, bool in_background) {
  return {name, [=](P p) {
            cudaEvent_t ready = nullptr;
            CUDA_CHECK(cudaEventCreateWithFlags(&ready, cudaEventDisableTiming));
            cudaStream_t work = p.streams[0], copies = p.streams[in_background ? 1 : 0];
            for (int at = 0; at < 8 * mega; at += mega) {
              blend<<<8, 64, 0, work>>>(p.a, p.c + at, 1, 40000);
              CUDA_CHECK(cudaEventRecord(ready, work));
              CUDA_CHECK(cudaStreamWaitEvent(copies, ready));
              copy_floats(p.pinned_c + at, p.c + at, mega, copies);
            }
            CUDA_CHECK(cudaEventDestroy(ready));
          }};
}

Case requests(const char* name, bool pinned) {
  return {name, [=](P p) {
            constexpr size_t n = 8192;
            float* host = pinned ? p.pinned_b : p.pageable;
            for (int request = 0; request < 60; ++request) {
              CUDA_CHECK(cudaMemcpy(p.a, host, n * sizeof(float), cudaMemcpyHostToDevice));
              blend<<<n / 256, 256>>>(p.a, p.c, 1, 100);
              CUDA_CHECK(cudaMemcpy(host + n, p.c, n * sizeof(float), cudaMemcpyDeviceToHost));
            }
          }};
}

Case time_steps(const char* name, bool copies_back) {
  return {name, [=](P p) {
            constexpr int n = mega / 2;
            for (int step = 0; step < 24; ++step) {
              const bool forward = copies_back || step % 2 == 0;
              blend<<<n / 256, 256>>>(forward ? p.b : p.c, forward ? p.c : p.b, 1, 1);
              if (copies_back) copy_floats(p.b, p.c, n);
            }
          }};
}

void with_fresh_pinned_memory(P p) {
  constexpr size_t n = size_t{6} * mega;
  float* host = nullptr;
  CUDA_CHECK(cudaMallocHost(&host, n * sizeof(float)));
  copy_floats(host, p.a, n);
  CUDA_CHECK(cudaDeviceSynchronize());
  CUDA_CHECK(cudaFreeHost(host));
}

}  // namespace

std::vector<Case> all_cases() {
  constexpr int n = 5 * mega;
  return {
      shrinking("shrink.whole", 1, 1),
      shrinking("shrink.two_streams", 10, 2),
      shrinking("shrink.tiny_frames", 320, 1),
      shrinking("shrink.pageable", 5, 3, false),
      {"shrink.reads_mapped",
       [](P p) {
         blend<<<n / 256, 256>>>(p.pinned_a, p.c, 4, 0);
         copy_floats(p.pinned_c, p.c, n);
       }},
      stage_by_stage("stages.one_stream", 1),
      stage_by_stage("stages.four_streams", 4),
      snapshots("snapshots.in_line", false),
      snapshots("snapshots.in_background", true),
      requests("requests.pageable", false),
      requests("requests.pinned", true),
      time_steps("steps.copying_back", true),
      time_steps("steps.swapping", false),
      {"fetch.fresh_pinned", with_fresh_pinned_memory},
      {"fetch.pageable", [](P p) { copy_floats(p.pageable, p.a, size_t{6} * mega); }},
      {"fetch.pinned", [](P p) { copy_floats(p.pinned_c, p.a, size_t{6} * mega); }},
  };
}
