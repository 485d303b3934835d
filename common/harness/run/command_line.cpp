#include "harness/run/command_line.h"

#include <algorithm>
#include <charconv>

#include "base/stop.h"
#include "base/text.h"
#include "harness/run/sealed.h"

namespace course {
namespace {

std::uint64_t parse_number(const std::string& flag, const std::string& word, std::uint64_t least,
                           std::uint64_t most) {
  const bool power = word.rfind("2^", 0) == 0;
  const char* end = word.c_str() + word.size();
  std::uint64_t number = 0;
  const auto [stop, error] = std::from_chars(word.c_str() + (power ? 2 : 0), end, number);
  const bool whole = error == std::errc{} && stop == end && (!power || number < 64);
  if (whole && power) number = std::uint64_t{1} << number;
  if (!whole || number < least || number > most) {
    throw Stop{exit_bad_usage, text(flag, " takes a whole number from ", least, " to ",
                                    size_text(most), ", not '", word, "'")};
  }
  return number;
}

template <class T, std::size_t count>
T* named(const std::pair<const char*, T*> (&flags)[count], const std::string& name) {
  for (const auto& [flag, place] : flags) {
    if (flag == name) return place;
  }
  return nullptr;
}

}  // namespace

Options parse_options(const LabSpec& lab, const std::vector<std::string>& arguments) {
  Options options;
  const std::pair<const char*, bool*> switches[] = {
      {"--help", &options.help},
      {"-h", &options.help},
      {"--flags", &options.list_flags},
      {"--json", &options.json},
      {"--stable", &options.stable},
      {"--checks-only", &options.checks_only},
      {"--under-sanitizer", &options.under_sanitizer}};
  const std::pair<const char*, std::string*> words[] = {{"--reference", &options.reference},
                                                        {"--trace", &options.trace},
                                                        {"--scene", &options.scene},
                                                        {"--show", &options.show},
                                                        {"--counts", &options.counts}};
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::size_t equals = arguments[i].find('=');
    const std::string flag = arguments[i].substr(0, equals);
    const auto value = [&] {
      std::string word;
      if (equals != std::string::npos) {
        word = arguments[i].substr(equals + 1);
      } else if (i + 1 < arguments.size()) {
        word = arguments[++i];
      }
      if (word.empty()) throw Stop{exit_bad_usage, flag + " needs a value"};
      return word;
    };
    const auto own = std::find_if(lab.flags.begin(), lab.flags.end(), [&](const LabFlag& known) {
      return known.name == (known.most == 0 ? arguments[i] : flag);
    });
    if (bool* is_on = named(switches, arguments[i])) {
      *is_on = true;
    } else if (std::string* word = named(words, flag)) {
      *word = value();
    } else if (flag == "--device") {
      options.device = static_cast<int>(parse_number(flag, value(), 0, 1023));
    } else if (flag == "--size") {
      options.size = parse_number(flag, value(), 1, std::uint64_t{1} << 40);
    } else if (flag == "--repeats") {
      options.repeats = static_cast<int>(parse_number(flag, value(), 1, 10000));
    } else if (flag == "--task") {
      options.task = static_cast<int>(parse_number(flag, value(), 1, lab.tasks.size()));
    } else if (flag == "--only-task") {
      options.only_task = static_cast<int>(parse_number(flag, value(), 1, lab.tasks.size()));
    } else if (flag == "--seed") {
      options.seed = parse_number(flag, value(), 0, std::uint64_t{1} << 53);  // exact in JSON
    } else if (flag == "--sealed") {
      options.sealed = true;
      options.seed = sealed_seed();
    } else if (own != lab.flags.end()) {
      options.lab_flags[flag] =
          own->most == 0 ? 1 : parse_number(flag, value(), own->least, own->most);
    } else {
      throw Stop{exit_bad_usage, "unknown argument '" + arguments[i] + "'; see --help"};
    }
  }
  if (options.json && options.stable) throw Stop{exit_bad_usage, "choose --json or --stable"};
  for (const LabFlag& flag : lab.flags) {
    const bool is_alone = !flag.goes_with.empty() && options.lab_flags.count(flag.goes_with) == 0;
    if (is_alone && options.lab_flags.count(flag.name) != 0)
      throw Stop{exit_bad_usage, flag.name + " goes with " + flag.goes_with};
  }
  return options;
}

std::vector<std::string> own_flags(const LabSpec& lab) {
  std::vector<std::string> names;
  if (!lab.scenes.empty()) names.emplace_back("--scene");
  if (lab.shows_counts) names.emplace_back("--counts");
  for (const LabFlag& flag : lab.flags) names.push_back(flag.name);
  return names;
}

std::string help_text(const LabSpec& lab) {
  std::string help = text(
      "usage: ", lab.name, " [FLAGS]\n\nChecks each task of the lab, then measures.\n\n",
      "  --device N         the GPU to use (default 0)\n",
      "  --size N           elements to measure with, such as 1000000 or 2^20 (default ",
      size_text(lab.gpu_size), ";\n                     ", size_text(lab.cpu_size),
      " on the CPU backend)\n", "  --repeats N        samples for each figure (default ",
      lab.repeats, ")\n",
      "  --seed N           seed of the random inputs (default 1)\n"
      "  --reference FILE   compare with a card recorded by `scripts/lab record`, not the H100\n"
      "  --json             print the result as JSON\n"
      "  --stable           print only what a right program always prints, for diff\n"
      "  --checks-only      check the tasks and measure nothing\n"
      "  --only-task N      check one task, and skip the others\n"
      "  --task N           run one task with no verdict and no second process, for a debugger\n"
      "  --trace FILE       write the traced work for ui.perfetto.dev\n"
      "  --show FILE        print a saved result or a recording instead of running\n"
      "  --flags            print the flags that not every lab takes, as JSON\n"
      "  --under-sanitizer  leave out tracing and deliberate faults, for compute-sanitizer\n");
  if (!lab.scenes.empty()) {
    help += "  --scene NAME       run one demonstration alone:";
    for (const auto& scene : lab.scenes) help += " " + scene.first;
    help += "\n";
  }
  if (lab.shows_counts)
    help +=
        "  --counts FILE      on a GPU: take the counts, and the tasks that it must skip,\n"
        "                     from this --json run of the CPU backend\n";
  for (const LabFlag& flag : lab.flags) {
    std::string usage = "  " + flag.name + (flag.most == 0 ? " " : " N ");
    usage.resize(std::max<std::size_t>(usage.size(), 21), ' ');
    help += usage + flag.help + "\n";
  }
  return help +
         "\nExit code: 0 nothing failed, 1 a check failed, 2 bad usage, 77 cannot run here.\n";
}

}  // namespace course
