// The schedules that the model's form was chosen on. Its published errors come from others.
#include "cases.h"

namespace {

using P = const Pool&;

__global__ void work(const float* a, const float* b, float* c, int rounds) {
  const int i = global_thread();
  float value = a[i] + b[i];
  for (int round = 0; round < rounds; ++round) value = value * 0.999f + 0.5f;
  c[i] = value;
}

void launch(P p, int first, int n, int rounds, cudaStream_t stream = nullptr) {
  work<<<n / 256, 256, 0, stream>>>(p.a + first, p.b + first, p.c + first, rounds);
}

Case chunked(const char* name, int n, int chunks, int streams, int rounds, bool pinned = true) {
  return {name, [=](P p) {
            const int count = n / chunks;
            for (int first = 0; first < n; first += count) {
              cudaStream_t stream = p.streams[first / count % streams];
              copy_floats(p.a + first, (pinned ? p.pinned_a : p.pageable) + first, count, stream);
              copy_floats(p.b + first, (pinned ? p.pinned_b : p.pageable + n) + first, count,
                          stream);
              launch(p, first, count, rounds, stream);
              copy_floats((pinned ? p.pinned_c : p.pageable + 2 * size_t{1} * n) + first,
                          p.c + first, count, stream);
            }
          }};
}

Case repeated(const char* name, int times, const std::function<void(P, int)>& step) {
  return {name, [=](P p) {
            for (int i = 0; i < times; ++i) step(p, i);
          }};
}

}  // namespace

std::vector<Case> all_cases() {
  constexpr int n = 8 * mega;
  return {
      chunked("job.serial", n, 1, 1, 0),
      chunked("job.two_streams", n, 8, 2, 0),
      chunked("job.four_streams", n, 32, 4, 0),
      chunked("job.crumbs", n, 512, 4, 0),
      chunked("job.pageable", n, 1, 1, 0, false),
      chunked("job.pageable_streams", n, 8, 2, 0, false),
      {"job.mapped", [](P p) { work<<<n / 256, 256>>>(p.pinned_a, p.pinned_b, p.pinned_c, 0); }},
      chunked("heavy.serial", mega / 2, 1, 1, 2048),
      chunked("heavy.streams", mega / 2, 4, 4, 2048),
      {"mapped_in", [](P p) { work<<<n / 256, 256>>>(p.pinned_a, p.pinned_b, p.c, 0); }},
      {"mapped_out", [](P p) { work<<<n / 256, 256>>>(p.a, p.b, p.pinned_c, 0); }},
      {"both_ways",
       [](P p) {
         copy_floats(p.a, p.pinned_a, pool_floats, p.streams[0]);
         copy_floats(p.pinned_c, p.c, pool_floats, p.streams[1]);
       }},
      {"two_uploads",
       [](P p) {
         copy_floats(p.a, p.pinned_a, n, p.streams[0]);
         copy_floats(p.b, p.pinned_b, n, p.streams[1]);
       }},
      {"on_the_card", [](P p) { copy_floats(p.c, p.a, pool_floats); }},
      {"on_the_card_small", [](P p) { copy_floats(p.c, p.a, mega); }},
      {"memset", [](P p) { CUDA_CHECK(cudaMemsetAsync(p.c, 1, pool_floats * sizeof(float))); }},
      {"one_small_upload", [](P p) { copy_floats(p.a, p.pinned_a, 1024); }},
      {"one_small_pageable", [](P p) { copy_floats(p.a, p.pageable, 1024); }},
      repeated("launches.queued", 200, [](P p, int) { launch(p, 0, 256, 0); }),
      repeated("launches.awaited", 200,
               [](P p, int) {
                 launch(p, 0, 256, 0);
                 CUDA_CHECK(cudaDeviceSynchronize());
               }),
      repeated("launches.fetched", 200,
               [](P p, int) {
                 launch(p, 0, 256, 0);
                 CUDA_CHECK(cudaMemcpy(p.pageable, p.c, 4, cudaMemcpyDefault));
               }),
      repeated("small.pinned", 200, [](P p, int) { copy_floats(p.a, p.pinned_a, 1024); }),
      repeated("small.pageable", 200, [](P p, int) { copy_floats(p.a, p.pageable, 1024); }),
      repeated("small.blocking", 200,
               [](P p, int) { CUDA_CHECK(cudaMemcpy(p.a, p.pinned_a, 4096, cudaMemcpyDefault)); }),
      repeated("small.blocking_pageable", 200,
               [](P p, int) { CUDA_CHECK(cudaMemcpy(p.a, p.pageable, 4096, cudaMemcpyDefault)); }),
      repeated("medium_pageable", 16,
               [](P p, int i) { copy_floats(p.a, p.pageable + i * (mega / 4L), mega / 4); }),
      repeated("narrow.one_stream", 8, [](P p, int i) { launch(p, i * 4096, 4096, 20000); }),
      repeated("narrow.four_streams", 8,
               [](P p, int i) { launch(p, i * 4096, 4096, 20000, p.streams[i % 4]); }),
      repeated("wide_on_streams", 4,
               [](P p, int i) { launch(p, i * mega, mega, 256, p.streams[i]); }),
      repeated("allocating", 8,
               [](P p, int) {
                 float* scratch = nullptr;
                 CUDA_CHECK(cudaMalloc(&scratch, 16 * size_t{mega}));
                 copy_floats(scratch, p.pinned_a, mega);
                 CUDA_CHECK(cudaFree(scratch));
               }),
  };
}
