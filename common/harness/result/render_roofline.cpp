#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "harness/result/render.h"

namespace course {
namespace {

// Both axes are logarithmic. These are the powers of two at their ends.
constexpr int least_intensity = -5, most_intensity = 7, columns_a_power = 5;
constexpr int rate_powers = 10;
constexpr int plot_columns = (most_intensity - least_intensity) * columns_a_power + 1;

std::string right_aligned(const std::string& words, std::size_t width) {
  return std::string(width - std::min(width, words.size()), ' ') + words;
}

std::string plot_roofline(const Result& result, const Roofline& roof) {
  const auto line_of = [&](double tflops) {
    return static_cast<int>(std::lround(std::log2(roof.tflops / tflops)));
  };
  std::vector<std::string> lines(rate_powers + 1, std::string(plot_columns, ' '));
  for (int column = 0; column < plot_columns; ++column) {
    const double intensity = std::exp2(least_intensity + 1.0 * column / columns_a_power);
    const int line = line_of(std::min(roof.tflops, intensity * roof.gb_per_s / 1e3));
    if (line <= rate_powers) lines[line][column] = '.';
  }
  bool has_points = false;
  for (const Measurement& row : result.measurements) {
    const double tflops = row.value.value_or(row.modelled.value_or(0));
    const double intensity = row.count.value_or(0);
    if (row.count_unit != roof.count_unit || intensity <= 0 || tflops <= 0) continue;
    const double column = (std::log2(intensity) - least_intensity) * columns_a_power;
    lines[std::clamp(line_of(tflops), 0, rate_powers)]
         [std::lround(std::clamp(column, 0.0, plot_columns - 1.0))] = text(row.task).back();
    has_points = true;
  }
  if (!has_points) return "";

  std::string out =
      text("\n  Roofline: each task by its number, in ", result.backend == "gpu" ? "" : "modelled ",
           "TFLOPS. The dots are the card's two ceilings.\n");
  for (int line = 0; line <= rate_powers; ++line) {
    const std::string label = line % 2 == 0 ? rounded(roof.tflops / std::exp2(line)) : "";
    const std::string drawn = right_aligned(label, 10) + " |" + lines[line];
    out += drawn.substr(0, drawn.find_last_not_of(' ') + 1) + "\n";
  }
  out += std::string(11, ' ') + "+" + std::string(plot_columns, '-') + "\n";
  std::string ticks = std::string(11, ' ') + "|";
  for (int power = least_intensity + 1; power < most_intensity; power += 2) {
    const std::string label = power < 0 ? text("1/", 1 << -power) : text(1 << power);
    ticks.resize(12 + (power - least_intensity) * columns_a_power - label.size() / 2, ' ');
    ticks += label;
  }
  return out + ticks + " " + roof.count_unit + "\n";
}

}  // namespace

std::string render_rooflines(const Result& result) {
  std::string out;
  for (const Roofline& roof : result.rooflines) {
    if (roof.tflops > 0 && roof.gb_per_s > 0) out += plot_roofline(result, roof);
  }
  return out;
}

}  // namespace course
