// Usage: cudacpu_compile NVCC CXX [FLAGS] -o FILE.o -c FILE.cu
//
// nvcc turns the file into plain C++ with the device code embedded. The host's compiler then builds
// that, with its unread results and doubtful arguments marked. Exits with 78 for valid CUDA that
// cannot run on this backend.
//
// Beside a compiler's flags it takes --first=FLAG, which is for the first of those two steps alone,
// --own-program, which allows cuBLAS, --host-code, for a file that only needs preprocessing,
// --side-by-side, which is quicker on two cores, and --sm-90a, for the H100's own instructions.
//
// nvcc runs this program too, as its host compiler. That is the one chance to mark device code.
#include <cuda_runtime_api.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "base/call_site.h"
#include "base/stop.h"
#include "base/text.h"
#include "cpu/compiler/arguments.h"
#include "cpu/compiler/declarations.h"
#include "cpu/compiler/libraries.h"
#include "cpu/compiler/side_by_side.h"
#include "cpu/compiler/unread.h"

namespace {

using Command = std::vector<std::string>;

bool has_a_mark(const std::string& line) {
  return course::contains(line, "::cudacpu::") || course::contains(line, "_cudacpu_");
}

// These speak of lines of PTX, and of code that never runs here.
bool is_a_note_on_wgmma(const std::string& line) {
  return line.rfind("ptxas info", 0) == 0 && course::contains(line, "(C75");
}

// nvcc writes FILE(12): where every other message of ours has FILE:12:. And g++ gives the warning
// for a deprecated member three times.
void pass_on(const std::string& messages) {
  std::string last_heading;
  bool repeats = false, is_marked = false;
  for (std::string line : course::lines_of(messages)) {
    const std::size_t close = line.find("): ");
    const std::size_t open = line.find_last_not_of("0123456789", close - 1);
    if (line[0] != ' ' && close != std::string::npos && open < close - 1 && line[open] == '(') {
      line.erase(close, 1)[open] = ':';
    }
    if (line[0] != ' ' && line.find(": note: ") == std::string::npos) {
      repeats = std::exchange(last_heading, line) == line;
    }
    // A quoted line that has our marks in it would mislead, and so would the ^ below it.
    const bool was_marked = std::exchange(is_marked, line[0] == ' ' && has_a_mark(line));
    if (is_marked || (was_marked && line.find_first_not_of(" ^") == std::string::npos)) continue;
    if (!repeats && !is_a_note_on_wgmma(line)) std::fprintf(stderr, "%s\n", line.c_str());
  }
}

// Adds what the command writes to standard error to `messages`.
bool run(Command command, std::string& messages) {
  std::vector<char*> arguments;
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  int ends[2] = {-1, -1};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  pid_t child = 0;
  if (pipe(ends) != 0 || posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO) != 0 ||
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ) != 0) {
    messages += "cudacpu_compile: cannot start " + command[0] + "\n";
    return false;
  }
  close(ends[1]);
  char piece[4096];
  for (ssize_t size = 0; (size = read(ends[0], piece, sizeof piece)) > 0;)
    messages.append(piece, size);
  close(ends[0]);
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0;
}

bool starts_with(const std::string& text, const char* start) { return text.rfind(start, 0) == 0; }

struct Job {
  Job(int argc, char** argv) : translate{argv[1], "-ccbin", argv[0]}, compile{argv[2]} {
    for (int i = 3; i < argc; ++i) {
      const std::string word = argv[i];
      const bool has_value = word == "-o" || word == "-c" || word == "-x" || word == "-MT" ||
                             word == "-MF" || word == "-include" || word == "-isystem";
      sort_flag(word, has_value && i + 1 < argc ? argv[++i] : "");
    }
  }

  void sort_flag(const std::string& flag, const std::string& value) {
    if (flag == "-o") {
      object = value;
    } else if (flag == "-c") {
      source = value;
    } else if (starts_with(flag, "--first=")) {
      translate.push_back(flag.substr(flag.find('=') + 1));
    } else if (flag == "--own-program") {
      is_own_program = true;
    } else if (flag == "--host-code") {
      is_host_code = true;
    } else if (flag == "--sm-90a") {
      is_for_sm_90a = true;
    } else if (flag == "--side-by-side") {
      is_side_by_side = true;
    } else if (!value.empty()) {
      if (flag != "-x") translate.insert(translate.end(), {flag, value});
    } else if (starts_with(flag, "-std=")) {
      standard = flag.substr(flag.size() - 2);
      compile.push_back(flag);
    } else if (starts_with(flag, "-I") || starts_with(flag, "-D") || starts_with(flag, "-U") ||
               flag == "-MD" || starts_with(flag, "-Xcompiler=")) {
      translate.push_back(flag);
    } else {
      compile.push_back(flag);
    }
  }

  Command translate;
  Command compile;
  std::string source;
  std::string object;
  std::string standard = "17";
  bool is_own_program = false;
  bool is_host_code = false;
  bool is_side_by_side = false;
  bool is_for_sm_90a = false;
};

std::string content_of(const std::string& path) {
  return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
}

bool replace_content(const std::string& path, const std::string& content) {
  if (std::ofstream(path) << content << std::flush) return true;
  std::perror(path.c_str());
  return false;
}

int stand_in_for(const char* compiler, int argc, char** argv) {
  Command command(argv, argv + argc);
  command[0] = compiler;
  std::string messages;
  const bool is_done = run(command, messages);
  pass_on(messages);
  if (!is_done) return course::exit_failed;
  const auto output = std::find(command.begin(), command.end() - 1, "-o") + 1;
  const bool is_for_device = std::any_of(command.begin(), command.end(), [](const auto& word) {
    return starts_with(word, "-D__CUDA_ARCH__=");
  });
  if (!is_for_device || output == command.end()) return 0;
  const std::string text = content_of(*output);
  const std::string marked = cudacpu::mark_declarations(text, cudacpu::tokenize(text));
  return marked.size() == text.size() || replace_content(*output, marked) ? 0 : course::exit_failed;
}

Command translation_of(const Job& job, const std::string& translated) {
  Command command = job.translate;
  if (job.is_host_code) {
    command.erase(command.begin(), command.begin() + 3);
    command.insert(command.begin(), job.compile.begin(), job.compile.end());
    command.insert(command.end(), {"-E", "-x", "c++", "-o", translated, job.source});
    return command;
  }
  // The machine code never runs. Making it has ptxas refuse what a GPU would, and count registers.
  // CUDA 12.0's ptxas crashes at random for this card, so that toolkit goes without.
  const std::string card = std::to_string(CUDACPU_ARCHITECTURE) + (job.is_for_sm_90a ? "a" : "");
  const std::string machine_code = CUDART_VERSION < 12010 ? "" : ",sm_" + card;
  command.insert(command.end(),
                 {"-std=c++" + job.standard,
                  "-gencode=arch=compute_" + card + ",code=[compute_" + card + machine_code + "]",
                  "--no-compress", "-lineinfo", "-O1", "-allow-unsupported-compiler", "-x", "cu",
                  "-cuda", "-o", translated, job.source});
  return command;
}

bool translate(const Job& job, const std::string& translated, std::string& messages) {
  Command nvcc = translation_of(job, translated);
  if (!job.is_side_by_side) return run(nvcc, messages);
  const std::string folder = job.object + ".steps";
  nvcc.insert(nvcc.end(), {"--dryrun", "--keep", "--keep-dir", folder});
  std::string plan;
  return run(nvcc, plan) && run(cudacpu::side_by_side(plan, folder), messages);
}

struct Attempt {
  int exit_code;
  std::string messages;
};

Attempt attempt(Job job, const std::string& translated) {
  std::string messages;
  const auto refusal = [&](const std::string& error) {
    return Attempt{course::exit_unsupported, messages + error + "\n"};
  };
  if (!translate(job, translated, messages)) {
    const std::string missing =
        cudacpu::first_missing_library(job.source, CUDACPU_TOOLKIT_HEADERS, job.is_own_program);
    return missing.empty() ? Attempt{course::exit_failed, messages} : refusal(missing);
  }
  const std::string text = content_of(translated);
  std::vector<cudacpu::Token> tokens = cudacpu::tokenize(text);
  if (const std::string call = cudacpu::first_library_call(tokens, job.is_own_program);
      !call.empty())
    return refusal(call);
  const std::string marked = cudacpu::mark_doubtful_arguments(text, tokens);
  if (marked.size() != text.size()) tokens = cudacpu::tokenize(marked);
  job.compile.insert(job.compile.end(), {"-o", job.object, "-c", translated});
  const bool is_done = replace_content(translated, cudacpu::mark_unread_results(marked, tokens)) &&
                       run(job.compile, messages);
  return {is_done ? 0 : course::exit_failed, messages};
}

// nvcc reads <cmath> for every file, and a quarter of its time goes into the special functions
// there and the headers that they include. Code that misses one of those fails to compile, unless
// it has opened namespace std: then a call may find another overload.
bool may_skip_special_functions(const Job& job) {
  return !job.is_own_program && !course::contains(content_of(job.source), "namespace std");
}

// The first attempt takes shortcuts. A failure is for plain nvcc to explain.
Attempt build(Job job, const std::string& translated) {
  Job quick = job;
  if (may_skip_special_functions(job)) quick.translate.emplace_back("-D_GLIBCXX_BITS_SPECFUN_H");
  Attempt last = attempt(quick, translated);
  const bool was_side_by_side = std::exchange(job.is_side_by_side, false);
  if (last.exit_code == course::exit_failed &&
      (was_side_by_side || quick.translate != job.translate))
    last = attempt(job, translated);
  // sm_90a is only for a file that needs it, since it also lifts the limit on static shared memory.
  const bool needs_sm_90a =
      course::contains(last.messages, "'wgmma.") || course::contains(last.messages, "'setmaxnreg.");
  if (last.exit_code != 0 && needs_sm_90a && !std::exchange(job.is_for_sm_90a, true))
    last = attempt(job, translated);
  return last;
}

}  // namespace

int main(int argc, char** argv) {
  constexpr const char* real_compiler = "CUDACPU_HOST_COMPILER";
  course::toolkit_headers = CUDACPU_TOOLKIT_HEADERS;
  if (const char* compiler = std::getenv(real_compiler)) return stand_in_for(compiler, argc, argv);
  if (argc < 7) {
    std::fputs("usage: cudacpu_compile NVCC CXX [FLAGS] -o FILE.o -c FILE.cu\n", stderr);
    return course::exit_bad_usage;
  }
  setenv(real_compiler, argv[2], 1);
  // With huge pages, the compilers take an eighth less time. labtool sets this for CMake too.
  setenv("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1", 0);
  const Job job(argc, argv);
  const std::string translated = job.object + ".ii";
  const Attempt built = build(job, translated);
  std::remove(translated.c_str());
  pass_on(built.messages);
  return built.exit_code;
}
