// Times rivals in turns, so that a drifting clock or a busy link affects all of them alike.
#pragma once

#include <cstdio>
#include <functional>
#include <string>
#include <vector>

#include "base/json_fields.h"
#include "base/stop.h"
#include "driver.h"

namespace course {

// The median milliseconds of each rival. The first round warms up.
inline std::vector<double> race(int rounds, const std::vector<std::function<double()>>& rivals) {
  std::vector<std::vector<double>> samples(rivals.size());
  for (int round = 0; round <= rounds; ++round) {
    for (std::size_t i = 0; i < rivals.size(); ++i) {
      const std::size_t rival = (i + round) % rivals.size();  // nobody always goes first
      const double ms = rivals[rival]();
      if (round > 0) samples[rival].push_back(ms);
    }
  }
  std::vector<double> medians(rivals.size());
  for (std::size_t i = 0; i < rivals.size(); ++i) medians[i] = summarize(samples[i]).median;
  return medians;
}

struct Scores {
  Json ratios{Json::Type::object};
  Json figures{Json::Type::object};
  Json skipped{Json::Type::object};
  Json versions{Json::Type::object};  // of the peer in a ratio

  void set_ratio(const std::string& key, double ratio, const std::string& peer) {
    ratios.set(key, to_json(ratio));
    versions.set(key, to_json(peer));
  }

  void print(const std::string& device) const {
    Json all{Json::Type::object};
    all.set("schema", to_json(1));
    all.set("device", to_json(device));
    all.set("ratios", ratios);
    all.set("figures", figures);
    all.set("skipped", skipped);
    all.set("versions", versions);
    std::puts(all.dump().c_str());
  }
};

inline void require_right(const std::string& rival, const std::string& mismatch) {
  if (mismatch.empty()) return;
  std::fprintf(stderr, "bench: %s is wrong: %s\n", rival.c_str(), mismatch.c_str());
  std::exit(1);
}

inline int run_benchmarks(std::initializer_list<void (*)(Scores&)> benchmarks) {
  try {
    const Machine machine = open_device(0, launch_probe_kernel);
    Scores scores;
    for (const auto benchmark : benchmarks) benchmark(scores);
    scores.print(machine.name);
    return 0;
  } catch (const Stop& stop) {
    std::fprintf(stderr, "bench: %s\n", stop.message.c_str());
    return stop.exit_code;
  } catch (const OutOfMemory& lack) {
    std::fprintf(stderr, "bench: no room for %zu bytes of %s memory\n", lack.bytes,
                 name_of(lack.memory));
    return exit_cannot_run;
  }
}

}  // namespace course
