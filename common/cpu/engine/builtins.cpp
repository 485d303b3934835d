#include "cpu/engine/builtins.h"

#include <algorithm>

#include "base/symbols.h"
#include "base/text.h"
#include "cpu/engine/access.h"

namespace cudacpu {
namespace {

std::string text_at(const Step& step, int lane, Address address) {
  std::string text;
  while (const auto c = static_cast<char>(*reach_one(step, lane, reading, address++, 1))) text += c;
  step.warp.garbage.use_cargo(step, GarbageUse::print);
  return text;
}

// Formats one call of printf, whose arguments lie packed in memory, each at its own alignment.
class Formatter {
 public:
  Formatter(const Step& step, int lane, Address arguments)
      : step_(step), lane_(lane), next_(arguments) {}

  std::string format(const std::string& pattern) {
    for (std::size_t at = 0; at < pattern.size();) {
      const std::size_t percent = std::min(pattern.find('%', at), pattern.size());
      text_.append(pattern, at, percent - at);
      const std::size_t letter = pattern.find_first_not_of("#0- +123456789.*hlzjtL", percent + 1);
      if (letter == std::string::npos) return text_.append(pattern, percent);
      convert(pattern.substr(percent, letter - percent), pattern[letter]);
      at = letter + 1;
    }
    return text_;
  }

  int arguments_used() const { return used_; }

 private:
  template <class T>
  T take() {
    next_ = course::round_up(next_, sizeof(T));
    T value{};
    // A format that asks for more than it was given prints zeros here, and garbage on a GPU.
    const Address top = step_.frame.stack + step_.frame.routine->stack_bytes;
    if (next_ != 0 && (next_ < step_.frame.stack || next_ + sizeof value <= top)) {
      std::memcpy(&value, reach_one(step_, lane_, reading, next_, sizeof value), sizeof value);
      step_.warp.garbage.use_cargo(step_, GarbageUse::print);
      next_ += sizeof value;
    }
    ++used_;
    return value;
  }

  template <class T>
  void append(const std::string& specification, T value) {
    const int length = std::snprintf(nullptr, 0, specification.c_str(), value);
    if (length <= 0 || static_cast<std::size_t>(length) > usual_printed_bytes) return;
    text_.resize(text_.size() + length);
    std::snprintf(&text_[text_.size() - length], length + 1, specification.c_str(), value);
  }

  void convert(const std::string& written, char letter) {
    const auto is_one_of = [&](std::string_view letters) {
      return letters.find(letter) != std::string_view::npos;
    };
    std::string flags;
    bool wide = false;
    for (const char c : written) {
      if (c == '*') {
        flags += std::to_string(take<int>());
      } else if (std::string_view("lzjtL").find(c) != std::string_view::npos) {
        wide = true;
      } else {
        flags += c;
      }
    }
    if (written.find_first_of("zjt") != std::string::npos || course::contains(written, "hh")) {
      // A GPU prints these as they stand, or garbage for them and for the values after them.
      wide ? take<long long>() : take<int>();
      text_ += course::text("<a kernel's printf has no ", written, letter, ": use %",
                            wide ? "l" : "", letter, ">");
    } else if (is_one_of("diouxX") && wide) {
      append(flags + "ll" + letter, take<long long>());
    } else if (is_one_of("diouxXc")) {
      append(flags + letter, take<int>());
    } else if (is_one_of("aAeEfFgG")) {
      append(flags + letter, take<double>());
    } else if (letter == 'p') {
      append(flags + letter, pointer_to(take<Address>()));
    } else if (letter == 's') {
      const auto address = take<Address>();
      append(flags + letter, (address == 0 ? "(null)" : text_at(step_, lane_, address)).c_str());
    } else {
      text_ += letter == '%' ? "%" : written + letter;
    }
  }

  const Step& step_;
  int lane_;
  Address next_;
  int used_ = 0;
  std::string text_;
};

u64 run_builtin(const Step& step, int lane, std::string_view name,
                const std::array<u64, 2>& arguments) {
  GridState& grid = step.warp.grid;
  if (name == "vprintf") {
    Formatter formatter(step, lane, arguments[1]);
    const std::string text = formatter.format(text_at(step, lane, arguments[0]));
    grid.take_turn();
    if (grid.outcome.printed.size() < grid.request.most_printed_bytes) {
      grid.outcome.printed += text;
    } else {
      ++grid.outcome.dropped_prints;
    }
    grid.tell(&Observer::on_print, step.thread(lane), text);
    return formatter.arguments_used();
  }
  if (grid.worker != nullptr) throw Doubt{};  // what follows cannot be undone
  if (name == "malloc") {
    return grid.chip.heap.allocate(grid.chip.buffers, arguments[0]);
  }
  if (name == "free") {
    if (arguments[0] != 0 && !grid.chip.heap.release(arguments[0]))
      step.fail(lane, Incident::free_of_unknown_pointer);
    return 0;
  }
  if (name == "__assertfail")
    step.fail(lane, Incident::failed_assert, text_at(step, lane, arguments[0]));
  step.fail(lane, Incident::unsupported, course::short_name(name) + " in a kernel");
}

}  // namespace

void call_builtin(const Step& step, const ptx::Function& function, const Routine::Call& site) {
  for_each_lane(step.lanes, [&](int lane) {
    std::byte* frame = pointer_to(step.frame.stack + step.warp.stack_to_host(lane));
    std::array<u64, 2> arguments = {};
    for (std::size_t i = 0; i < std::min(arguments.size(), site.arguments.size()); ++i) {
      std::memcpy(&arguments[i], frame + site.arguments[i],
                  std::min(sizeof(u64), function.parameters[i].bytes));
    }
    const u64 result = run_builtin(step, lane, function.name, arguments);
    if (!site.results.empty()) {
      std::memcpy(frame + site.results[0], &result,
                  std::min(sizeof result, function.results[0].bytes));
      step.warp.garbage.clear_on_stack(lane, step.frame.stack + site.results[0], sizeof result);
    }
  });
}

}  // namespace cudacpu
