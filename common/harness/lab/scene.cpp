#include "harness/lab/scene.h"

#include <fcntl.h>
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

struct OpenTaskReport {
  char file[256];
  int line;
};

SceneOutcome run_redirected(const std::string& name, const Options& options,
                            const char* redirection) {
  CUDA_CHECK(cudaDeviceReset());
  int channel[2];  // tells of an open task, apart from whatever the scene prints
  if (pipe2(channel, O_NONBLOCK) != 0) throw std::runtime_error("cannot start the scene " + name);
  const std::string command =
      text("LABS_SCENE_CHANNEL=", channel[1], " exec /proc/", getpid(), "/exe --device ",
           options.device, " --scene ", name, " ", redirection);
  // NOLINTNEXTLINE(bugprone-command-processor): numbers and a driver's own scene name
  FILE* scene = popen(command.c_str(), "r");
  if (scene == nullptr) throw std::runtime_error("cannot start the scene " + name);
  std::string output(1 << 16, '\0');
  output.resize(std::fread(output.data(), 1, output.size(), scene));
  const int status = pclose(scene);
  static OpenTaskReport open;  // outlives the throw
  const bool is_open = read(channel[0], &open, sizeof open) == sizeof open;
  for (const int end : channel) close(end);
  if (is_open) throw OpenTask{open.file, open.line};
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), output};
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
  const char* channel = std::getenv("LABS_SCENE_CHANNEL");
  if (channel != nullptr) platform::ignore_findings();  // a check has asked for these faults
  open_device(options.device, probe);
  try {
    scene->second();
  } catch (const OpenTask& open) {
    OpenTaskReport report{{}, open.line};
    file_name(open.file).copy(report.file, sizeof report.file - 1);
    const auto to = static_cast<int>(channel == nullptr ? -1 : std::strtol(channel, nullptr, 10));
    if (write(to, &report, sizeof report) < 0)
      std::printf("The task at %s:%d is still open.\n", report.file, report.line);
  }
  return 0;
}

}  // namespace course
