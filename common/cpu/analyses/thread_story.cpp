#include "cpu/analyses/thread_story.h"

#include <unistd.h>

#include <cstring>
#include <sstream>

#include "base/stop.h"
#include "base/text.h"
#include "cpu/core/arrays.h"
#include "cpu/core/source.h"

namespace cudacpu {
namespace {

constexpr int most_lines_a_launch = 200;
constexpr const char* under_its_line = "           ";

std::optional<std::uint64_t> number_in(Extent whole, Extent at) {
  if (at.x >= whole.x || at.y >= whole.y || at.z >= whole.z) return std::nullopt;
  return (std::uint64_t{at.z} * whole.y + at.y) * whole.x + at.x;
}

template <class T>
T reinterpreted(std::uint64_t bits) {
  T value;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

// An instruction that only moves bits does not say what they mean.
std::string value_text(std::uint64_t bits, std::size_t bytes, bool is_float) {
  if (bytes == 8) {
    return is_float ? course::text(reinterpreted<double>(bits))
                    : course::text(reinterpreted<std::int64_t>(bits));
  }
  if (bytes != 4) return course::text(bits);
  std::string real = course::text(reinterpreted<float>(bits));
  const auto whole = reinterpreted<std::int32_t>(bits);
  if (is_float) return real;
  const bool is_small = whole > -(1 << 23) && whole < 1 << 23;
  return is_small ? course::text(whole) : course::text(whole, " (as a float, ", real, ")");
}

}  // namespace

std::optional<FollowedThread> FollowedThread::from_environment() {
  const char* setting = std::getenv("LABS_CPU_FOLLOW");
  if (setting == nullptr) return std::nullopt;
  std::istringstream in(setting);
  FollowedThread followed;
  char comma = 0;
  for (Extent* at : {&followed.thread, &followed.block}) {
    if (at == &followed.block) in >> comma;
    in >> at->x >> comma >> at->y >> comma >> at->z;
  }
  if (in && !in.eof()) in >> comma >> followed.launch;
  if (in) return followed;
  std::fputs("LABS_CPU_FOLLOW is not X,Y,Z,X,Y,Z: a thread and its block\n", stderr);
  _exit(course::exit_bad_usage);
}

ThreadStory::ThreadStory(const Launch& launch, const FollowedThread& followed) : launch_(launch) {
  const auto number = number_in(launch.block, followed.thread);
  const auto block = number_in(launch.grid, followed.block);
  const std::string site = ", launched at " + relative(launch.site.line());
  std::fflush(stdout);
  if (!number || !block) {
    say(launch.name + site + ", has no such thread: its grid is " +
        launch.grid.text_of(launch.grid) + " blocks of " + launch.block.text_of(launch.block));
    return;
  }
  thread_ = Thread{&launch, *block, static_cast<unsigned>(*number), 0, nullptr};
  lane_ = static_cast<int>(*number % warp_size);
  say(thread_->description() + site + ":");
}

bool ThreadStory::is_followed(const Thread& thread) const {
  return thread_ && thread.block == thread_->block && thread.number == thread_->number &&
         said_ <= most_lines_a_launch;
}

void ThreadStory::say(const std::string& words) {
  const bool is_last = said_++ == most_lines_a_launch;
  std::fprintf(stderr, "%s\n", is_last ? "  [the rest of this launch is left out]" : words.c_str());
}

void ThreadStory::on_instruction(const Thread& first_of_warp, Lanes lanes, const Effort& effort) {
  if (!has_lane(lanes, lane_) || !is_followed(first_of_warp.lane(lane_))) return;
  is_float_ = effort.is_float;
  // The compiler moves copies between registers far from their lines, and they show nothing.
  const std::string* line = first_of_warp.line;
  if (line == nullptr || effort.depth == 0 || std::exchange(line_, line) == line) return;
  std::string source = source_at(*line, 1);
  source.erase(source.find_last_not_of("\r\n") + 1);
  char number[16];
  std::snprintf(number, sizeof number, "%6d | ", line_number(*line));
  say(number + source);
}

std::string ThreadStory::values_of(const WarpAccess& access, const Run& run) const {
  const std::size_t each = access.operation->element_bytes;
  const std::byte* memory = pointer_to(access.address(lane_) + run.to_host);
  std::string values;
  for (std::size_t first = 0; first < access.bytes; first += each) {
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < std::min<std::size_t>(each, 8); ++i) {
      const std::byte byte =
          access.kind == writing ? access.stored_byte(lane_, first + i) : memory[first + i];
      bits |= std::to_integer<std::uint64_t>(byte) << 8 * i;
    }
    values += (first == 0 ? "" : ", ") + value_text(bits, each, is_float_);
  }
  return values;
}

void ThreadStory::on_access(const WarpAccess& access) {
  if (!is_followed(access.first_of_warp.lane(lane_)) || access.operation->element_bytes == 0)
    return;
  for (const Run& run : access) {
    const bool has_name = run.space == Space::shared || run.buffer != nullptr;
    if (lane_ < run.first_lane || lane_ >= run.end_lane || !has_name) continue;
    const std::string place =
        element_text(launch_, run.buffer, access.address(lane_), access.operation->element_bytes);
    // A word of a matrix may hold two numbers, of a format that the instruction need not name.
    const auto what = [&] {
      return access.operation->is_of_matrix ? "its part of a matrix" : values_of(access, run);
    };
    say(under_its_line +
        (access.kind == reading   ? "loads " + what() + " from "
         : access.kind == writing ? "stores " + what() + " to "
                                  : "updates, atomically, ") +
        place);
  }
}

void ThreadStory::on_print(const Thread& thread, const std::string& text) {
  if (is_followed(thread)) say(under_its_line + ("prints " + text.substr(0, text.find('\n'))));
}

void ThreadStory::on_stray_access(const StrayAccess& access) {
  if (is_followed(access.thread))
    say(course::text(under_its_line, verb(access.kind), " an address that it may not use"));
}

}  // namespace cudacpu
