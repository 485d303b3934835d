// What the link between the host and the card carries.
#include "calibration/stopwatch.h"

namespace course::model {
namespace {

void copy(void* to, const void* from, size_t bytes, cudaStream_t stream = nullptr) {
  CUDA_CHECK(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
}

Curve pinned_copies(void* to, const void* from) {
  return curve_of(1 << 10, largest_bytes, 4, [&](size_t bytes) {
    const auto copy_many = [&](int copies) {
      for (int i = 0; i < copies; ++i) copy(to, from, bytes);
    };
    if (bytes <= (1 << 20)) return ns_each(32, copy_many);
    // The link's speed wanders, so a sample has to be long.
    const int copies = static_cast<int>(std::min<size_t>(4 * largest_bytes / bytes, 128));
    return card_ns([&] { copy_many(copies); }) / copies;
  });
}

Curve pageable_copies(const Card& card, void* to, const void* from) {
  return curve_of(1 << 10, largest_bytes, 4, [&](size_t bytes) {
    const double others = card.calls.copy + card.gaps.start + card.calls.wake;
    return wall_ns([&] { copy(to, from, bytes); }) - others;
  });
}

struct Transfer {
  void* to;
  const void* from;
};

// Of one copy, while longer ones go the other way.
double contested_ns(Transfer timed, Transfer other) {
  cudaStream_t streams[2] = {};
  for (cudaStream_t& stream : streams) CUDA_CHECK(cudaStreamCreate(&stream));
  EventTimer timer(streams[0]);
  const double ns = median_of(15, [&] {
    CUDA_CHECK(cudaDeviceSynchronize());
    for (int i = 0; i < 2; ++i) copy(other.to, other.from, largest_bytes, streams[1]);
    timer.start();
    copy(timed.to, timed.from, largest_bytes / 2, streams[0]);
    return 2e6 * timer.stop_ms();
  });
  for (cudaStream_t stream : streams) CUDA_CHECK(cudaStreamDestroy(stream));
  CUDA_CHECK(cudaDeviceSynchronize());
  return ns;
}

double mapped_rate(const float4* from, float4* to) {
  return 4.0 * largest_bytes / card_ns([&] { stream_through(from, to, largest_bytes, 4); });
}

}  // namespace

void calibrate_link(Card& card) {
  const Memory source(Memory::pinned, largest_bytes), target(Memory::pinned, largest_bytes);
  const Memory first(Memory::on_device, largest_bytes), second(Memory::on_device, largest_bytes);
  std::vector<char> pageable(largest_bytes, 1);
  const Transfer up{first.as(), source.as()}, down{target.as(), second.as()};

  card.up.pinned = pinned_copies(up.to, up.from);
  card.down.pinned = pinned_copies(down.to, down.from);
  card.up.pageable = pageable_copies(card, up.to, pageable.data());
  card.down.pageable = pageable_copies(card, pageable.data(), down.from);
  card.up.duplex_share = std::min(1.0, card.up.pinned.values.back() / contested_ns(up, down));
  card.down.duplex_share = std::min(1.0, card.down.pinned.values.back() / contested_ns(down, up));
  card.up.mapped_rate = mapped_rate(source.as(), nullptr);
  card.down.mapped_rate = mapped_rate(nullptr, target.as());
  card.up.mapped_duplex_rate = card.down.mapped_duplex_rate = mapped_rate(source.as(), target.as());
  card.latency.host = chase_ns(target.as<unsigned>(), 16 << 20, false);
  card.calls.memcpy = curve_of(1 << 16, largest_bytes, 8, [&](size_t bytes) {
    return median_of(3, [&] {
      return host_ns([&] { std::copy_n(pageable.data(), bytes, source.as<char>()); });
    });
  });
}

}  // namespace course::model
