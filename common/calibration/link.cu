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

// The share of its speed that a copy keeps, while longer work on the default stream goes the other
// way.
template <class Work>
double contested_share(Transfer timed, Work other) {
  cudaStream_t stream = nullptr;
  CUDA_CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  EventTimer timer(stream);
  const auto copy_ms = [&] {
    timer.start();
    copy(timed.to, timed.from, largest_bytes / 4, stream);
    return timer.stop_ms();
  };
  const double share = median_of(15, [&] {
    const double alone = copy_ms();
    for (int i = 0; i < 3; ++i) other();
    const double contested = copy_ms();
    CUDA_CHECK(cudaDeviceSynchronize());
    return alone / contested;
  });
  CUDA_CHECK(cudaStreamDestroy(stream));
  return std::min(1.0, share);
}

// Between the parts of a job that goes up, through a kernel and down on one stream.
double change_of_engine_ns(Transfer up, Transfer down, float4* on_card) {
  constexpr size_t bytes = 256 << 10;
  const auto each = [&](bool uploads, bool computes, bool downloads) {
    return ns_each(20, [&](int jobs) {
      for (int job = 0; job < jobs; ++job) {
        if (uploads) copy(up.to, up.from, bytes);
        if (computes) stream_through(nullptr, on_card, 128 * bytes);
        if (downloads) copy(down.to, down.from, bytes);
      }
    });
  };
  const double apart =
      each(true, false, false) + each(false, true, false) + each(false, false, true);
  return at_least_a_little(each(true, true, true) - apart) / 3;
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
  card.up.duplex_share = contested_share(up, [&] { copy(down.to, down.from, largest_bytes); });
  card.down.duplex_share = contested_share(down, [&] { copy(up.to, up.from, largest_bytes); });
  card.up.mapped_duplex_share =
      contested_share(up, [&] { stream_through(nullptr, target.as(), largest_bytes); });
  card.down.mapped_duplex_share =
      contested_share(down, [&] { stream_through(source.as(), nullptr, largest_bytes); });
  card.gaps.change_of_engine = change_of_engine_ns(up, down, second.as());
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
