#include "model/kernel_time.h"

#include <cmath>

namespace course::model {
namespace {

// Parts that work side by side overlap almost wholly, and waiting overlaps with work a little less
// well. An infinite power would give the larger of two times, and a power of 1 their sum.
constexpr double power_among_parts = 4;
constexpr double power_with_latency = 2;

// Memory opens one of its rows for a lone access, where a stride's neighbours share the opening.
constexpr double lone_over_strided = 1.5;

double overlapped(double a, double b, double power) {
  return std::pow(std::pow(a, power) + std::pow(b, power), 1 / power);
}

double memory_ns(const ChipCosts& chip, const Tallies& t) {
  const double reads = t[read_sectors] + t[partial_sectors];
  const double partial_lines = std::min(t[partial_sectors], t[write_lines]);
  // A scattered write is timed with the read that fills its sector.
  const double write_back = std::max(chip.scattered_write - chip.scattered_read, 0.0);
  return lone_over_strided * (t[lone_reads] * chip.scattered_read + t[lone_writes] * write_back) +
         std::max(reads * chip.read_sector + t[write_sectors] * chip.write_sector +
                      std::min(reads, t[write_sectors]) * chip.turnaround,
                  t[read_lines] * chip.scattered_read + partial_lines * chip.scattered_write);
}

// Reads and writes travel in opposite directions between the SMs and L2.
double l2_ns(const ChipCosts& chip, const Tallies& t) {
  return std::max({t[l2_read_sectors] * chip.l2_read_sector, t[l2_read_lines] * chip.l2_read_line,
                   t[l2_write_sectors] * chip.l2_write_sector,
                   t[l2_write_lines] * chip.l2_write_line});
}

double instruction_ns(const SmCosts& sm, const Tallies& t) {
  return std::max(
      {t[issued] * sm.issue, t[logic_instructions] * sm.logic, t[multiplies] * sm.multiply});
}

}  // namespace

KernelTime time_of(const Card& card, const KernelLoad& load) {
  const Tallies& t = load.tallies;
  const double sms = card.properties.sms;
  const double places = sms * load.resident_blocks;
  const double busiest_sm = std::ceil(load.blocks / sms) / load.blocks;  // its share of the work
  const double up_ns = t[bytes_up] / card.up.mapped_rate;
  const double down_ns = t[bytes_down] / card.down.mapped_rate;
  const double both_ns =
      (t[bytes_up] + t[bytes_down]) / (card.up.mapped_duplex_rate + card.down.mapped_duplex_rate);

  const std::vector<Limit> on_sms = {
      {"instructions", busiest_sm * instruction_ns(card.sm, t)},
      {"double precision", busiest_sm * t[fp64_instructions] * card.sm.fp64},
      {"special functions", busiest_sm * t[special_instructions] * card.sm.special},
      {"tensor cores", busiest_sm * t[tensor_busy]},
      {"shared memory and L1",
       busiest_sm *
           std::max(t[l1_busy], (t[l2_read_sectors] + t[l2_write_sectors]) * card.sm.l2_sector)}};
  const std::vector<Limit> on_chip = {
      {"memory", memory_ns(card.chip, t)},
      {"L2", l2_ns(card.chip, t)},
      {"atomics", std::max(load.atomic_queue_ns, t[atomic_sectors] * card.chip.atomic_sector)},
      {"starting blocks", load.blocks * card.chip.block_start}};
  const Limit link{"the link", std::max({up_ns, down_ns, both_ns})};
  const double waves = std::ceil(load.blocks / places);
  const Limit latency{"latency",
                      std::max(load.longest_block_ns, waves * t[block_lifetimes] / load.blocks)};

  // The SMs that get none of this kernel's blocks are free for another one.
  const double sms_used = std::min(1.0, load.blocks / sms);
  KernelTime result;
  std::vector<Limit>& limits = result.time.limits;
  double busy = 0, shared_with_others = 0;
  for (const std::vector<Limit>* group : {&on_sms, &on_chip}) {
    for (const Limit& limit : *group) {
      limits.push_back(limit);
      busy = overlapped(busy, limit.ns, power_among_parts);
      shared_with_others =
          std::max(shared_with_others, limit.ns * (group == &on_sms ? sms_used : 1));
    }
  }
  // A warp's clock holds its wait at each barrier already, so that part only sets a floor.
  const Limit barrier{"barriers", busiest_sm * t[barriers] * card.sm.barrier};
  shared_with_others = std::max(shared_with_others, barrier.ns * sms_used);
  limits.insert(limits.end(), {link, barrier, latency});
  busy = overlapped(busy, link.ns, power_among_parts);
  const double ns = result.time.ns =
      std::max(overlapped(busy, latency.ns, power_with_latency), barrier.ns);
  result.usage = {shared_with_others / ns, up_ns / ns, down_ns / ns,
                  std::min(1.0, load.blocks / places)};
  return result;
}

}  // namespace course::model
