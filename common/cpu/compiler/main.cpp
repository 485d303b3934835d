// Usage: cudacpu_compile COMPILER [FLAGS] -o FILE.o -c FILE.cu
//
// Compiles a .cu file with an ordinary C++ compiler in three steps: preprocess, rewrite, compile.
// Rewriting after the preprocessor reaches launches in macros and in included files too.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

#include "rewrite.h"

namespace {

using Command = std::vector<std::string>;

bool run(Command command) {
  std::vector<char*> arguments;
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  pid_t child = 0;
  if (posix_spawnp(&child, arguments[0], nullptr, nullptr, arguments.data(), environ) != 0) {
    std::cerr << "cudacpu_compile: cannot start " << command[0] << '\n';
    return false;
  }
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0;
}

bool rewrite_in_place(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  const cudacpu::Rewritten result = cudacpu::rewrite(text.str());
  for (const std::string& error : result.errors) std::cerr << error << '\n';
  return result.errors.empty() && std::ofstream(path) << result.source;
}

}  // namespace

int main(int argc, char** argv) {
  Command preprocess;
  Command compile;
  std::string source;
  std::string object;
  for (int i = 1; i < argc; ++i) {
    const std::string word = argv[i];
    const bool takes_value = word == "-o" || word == "-c" || word == "-x" || word == "-MT" ||
                             word == "-MF" || word == "-include";
    if (takes_value && i + 1 < argc) {
      const std::string value = argv[++i];
      if (word == "-o") {
        object = value;
      } else if (word == "-c") {
        source = value;
      } else if (word != "-x") {
        preprocess.insert(preprocess.end(), {word, value});
      }
    } else {
      preprocess.push_back(word);
      if (word != "-MD") compile.push_back(word);
    }
  }
  if (source.empty() || object.empty() || compile.empty()) {
    std::cerr << "usage: cudacpu_compile COMPILER [FLAGS] -o FILE.o -c FILE.cu\n";
    return 2;
  }
  const std::string expanded = object + ".ii";
  preprocess.insert(preprocess.end(), {"-E", "-o", expanded, "-x", "c++", source});
  compile.insert(compile.end(), {"-o", object, "-c", expanded});
  const bool built = run(preprocess) && rewrite_in_place(expanded) && run(compile);
  std::remove(expanded.c_str());
  return built ? 0 : 1;
}
