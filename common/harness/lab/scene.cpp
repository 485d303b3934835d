#include "harness/lab/scene.h"

#include <sys/wait.h>
#include <unistd.h>

#include "base/stop.h"
#include "base/text.h"
#include "harness/lab/machine.h"
#include "harness/platform/platform.h"
#include "lab.h"

namespace course {

std::string SceneOutcome::value(const std::string& label) const {
  for (const std::string& line : lines_of(output)) {
    if (line.rfind(label + ": ", 0) == 0) return line.substr(label.size() + 2);
  }
  return "";
}

namespace {

SceneOutcome run_redirected(const std::string& name, const Options& options,
                            const char* redirection) {
  CUDA_CHECK(cudaDeviceReset());
  const std::string command =
      text("LABS_DELIBERATE_FAULTS=1 exec /proc/", getpid(), "/exe --device ", options.device,
           " --scene ", name, " ", redirection);
  // NOLINTNEXTLINE(bugprone-command-processor): numbers and a driver's own scene name
  FILE* scene = popen(command.c_str(), "r");
  if (scene == nullptr) throw std::runtime_error("cannot start the scene " + name);
  std::string output(1 << 16, '\0');
  output.resize(std::fread(output.data(), 1, output.size(), scene));
  const int status = pclose(scene);
  SceneOutcome outcome{WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), output};
  if (!outcome.value("open task in").empty()) {
    static std::string file;  // outlives the throw
    file = outcome.value("open task in");
    throw OpenTask{file.c_str(), std::stoi(outcome.value("at line"))};
  }
  return outcome;
}

}  // namespace

SceneOutcome run_scene(const std::string& name, const Options& options) {
  return run_redirected(name, options, "2>&1");
}

SceneOutcome run_scene_for_errors(const std::string& name, const Options& options) {
  return run_redirected(name, options, "2>&1 >/dev/null");
}

int play_scene(const LabSpec& lab, Probe probe, const Options& options) {
  const auto scene = lab.scenes.find(options.scene);
  if (scene == lab.scenes.end()) {
    throw Stop{exit_bad_usage, "there is no scene '" + options.scene + "'; see --help"};
  }
  if (std::getenv("LABS_DELIBERATE_FAULTS") != nullptr) platform::ignore_findings();
  open_device(options.device, probe);
  try {
    scene->second();
  } catch (const OpenTask& open) {
    std::printf("open task in: %s\nat line: %d\n", file_name(open.file).c_str(), open.line);
  }
  return 0;
}

}  // namespace course
