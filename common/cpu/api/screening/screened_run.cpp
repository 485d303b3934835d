#include "cpu/api/screening/screened_run.h"

#include <list>
#include <system_error>
#include <thread>

#include "cpu/api/mode.h"
#include "cpu/api/screening/screen.h"
#include "cpu/core/arrays.h"

namespace cudacpu {
namespace {

// Each learns how one more memory is shared, as a rule in the first block.
constexpr int most_attempts = 32;

class Attempt {
 public:
  Attempt(Chip& chip, const GridRequest& request, FindingLog& log, Sharings& sharings)
      : ledger(sharings),
        chip_(chip),
        request_(request),
        log_(log),
        crew_(static_cast<u64>(request.launch.grid.volume())) {}

  // Whether nothing is in doubt.
  bool run(int cores) {
    crew_.call_for_help = [&] { start_helpers(std::min<u64>(cores - 1, crew_.unclaimed())); };
    work(hands_.emplace_back(*this));
    for (std::thread& helper : helpers_) helper.join();
    try {
      if (!is_doubted_) merge();
    } catch (const Doubt&) {
      is_doubted_ = true;
    }
    return !is_doubted_;
  }

  CheckedRun conclude(Observer& incidents) {
    Hand *with_garbage = nullptr, *endless = nullptr;
    for (Hand& hand : hands_) {
      const std::optional<u64>& chunk = hand.screen.first_chunk_with_garbage;
      if (chunk &&
          (with_garbage == nullptr || chunk < with_garbage->screen.first_chunk_with_garbage))
        with_garbage = &hand;
      if (hand.screen.endless &&
          (endless == nullptr || hand.worker.chunk.begin < endless->worker.chunk.begin))
        endless = &hand;
    }
    const std::optional<Incident> incident =
        endless == nullptr ? std::nullopt : endless->screen.endless;
    if (incident) incidents.on_incident(*incident);
    Footprint footprint;
    for (const auto& [begin, use] : hands_.front().screen.uses) {
      for (const Access kind : {reading, writing, atomic_update})
        use.touched[kind].append_to(footprint.ranges[kind]);
      note_as_written(use);
    }
    if (with_garbage != nullptr) with_garbage->screen.unwritten.on_kernel_end();
    return {std::move(outcome_), std::move(footprint)};
  }

  Ledger ledger;

 private:
  struct Hand {
    explicit Hand(Attempt& of)
        : worker(of.crew_, of.hands_.empty()),
          screen(of.log_, of.chip_.buffers, of.request_, of.ledger, worker) {}

    Worker worker;
    Screen screen;
  };

  void start_helpers(u64 count) {
    try {
      for (u64 i = 0; i < count; ++i) {
        helpers_.emplace_back([this, &hand = hands_.emplace_back(*this)] {
          mode = Mode::runtime;
          work(hand);
        });
      }
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads will do
    }
  }

  void work(Hand& hand) {
    try {
      run_chunks(chip_, request_, hand.worker, hand.screen, outcome_);
    } catch (const Doubt&) {
      is_doubted_ = true;
      crew_.dismiss_from(0);
    }
  }

  void merge() {
    std::map<Address, BufferUse>& all = hands_.front().screen.uses;
    for (auto hand = std::next(hands_.begin()); hand != hands_.end(); ++hand) {
      for (auto& [begin, use] : hand->screen.uses)
        all.try_emplace(begin, use.buffer, ledger).first->second.merge(use);
    }
  }

  void note_as_written(const BufferUse& use) const {
    if (use.written() == nullptr || !use.first_store) return;
    const Launch& launch = request_.launch;
    Contents& contents = *use.buffer.contents;
    use.touched[writing].add_to(contents.written);
    contents.last_writer = {"kernel " + launch.name, launch.site,
                            element_bytes_of(launch, use.buffer, use.first_store->second), true};
  }

  Chip& chip_;
  const GridRequest& request_;
  FindingLog& log_;
  Crew crew_;
  GridOutcome outcome_;
  std::list<Hand> hands_;
  std::vector<std::thread> helpers_;
  std::atomic<bool> is_doubted_ = false;
};

}  // namespace

std::optional<CheckedRun> run_screened(Chip& chip, const GridRequest& request, FindingLog& log,
                                       Observer& incidents, int cores) {
  const u64 clock = chip.clock;
  Sharings sharings;
  for (int number = 0; number < most_attempts; ++number) {
    Attempt attempt(chip, request, log, sharings);
    if (attempt.run(cores)) return attempt.conclude(incidents);
    attempt.ledger.undo_log.undo();
    chip.clock = clock;
    if (!attempt.ledger.has_learnt()) break;
  }
  return std::nullopt;
}

}  // namespace cudacpu
