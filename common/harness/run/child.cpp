#include "harness/run/child.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>
#include <iostream>

#include "base/stop.h"
#include "base/text.h"

namespace course {
namespace {

constexpr off_t most_output_bytes = 16 << 20;
constexpr off_t output_bytes_kept = 4096;

// Returns why the child must be killed, or "" once it has closed the channel.
std::string listen_to(int channel, int output,
                      const std::function<void(const std::string&)>& receive,
                      int patience_seconds) {
  using Clock = std::chrono::steady_clock;
  auto last_heard = Clock::now();
  std::string pending;
  while (true) {
    pollfd waiting{channel, POLLIN, 0};
    if (poll(&waiting, 1, 100) > 0) {
      char bytes[1 << 16];
      const ssize_t count = read(channel, bytes, sizeof bytes);
      if (count <= 0) return "";
      pending.append(bytes, count);
      for (std::size_t end = 0; (end = pending.find('\n')) != std::string::npos;) {
        receive(pending.substr(0, end));
        pending.erase(0, end + 1);
      }
      last_heard = Clock::now();
    }
    if (lseek(output, 0, SEEK_END) > most_output_bytes) return "printed more than 16 MiB";
    if (Clock::now() - last_heard > std::chrono::seconds(patience_seconds)) {
      return text("was still running after ", patience_seconds, " s");
    }
  }
}

}  // namespace

Child::Ending Child::run(const std::function<void(Child&)>& body,
                         const std::function<void(const std::string&)>& receive,
                         int patience_seconds) {
  int ends[2] = {-1, -1};
  const int output = memfd_create("lab output", MFD_CLOEXEC);
  std::fflush(nullptr);
  const pid_t pid = output >= 0 && pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
  if (pid < 0) throw Stop{exit_cannot_run, text("cannot start a process: ", std::strerror(errno))};
  Child child(ends[1], output);
  if (pid == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    fcntl(output, F_SETFL, O_APPEND);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    body(child);
    _exit(0);
  }
  close(ends[1]);
  std::string how = listen_to(ends[0], output, receive, patience_seconds);
  if (!how.empty()) kill(pid, SIGKILL);
  int status = 0;
  waitpid(pid, &status, 0);
  const bool killed_by_another = how.empty() && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
  if (how.empty()) {
    how = WIFEXITED(status) ? text("exited with code ", WEXITSTATUS(status))
                            : text("crashed (", strsignal(WTERMSIG(status)), ")");
  }
  Ending ending{how, child.take_output(), killed_by_another};
  close(ends[0]);
  close(output);
  return ending;
}

void Child::send(const std::string& line) const { dprintf(channel_, "%s\n", line.c_str()); }

std::string Child::take_output() const {
  std::cout.flush();
  std::fflush(nullptr);
  // The end is kept, because the last words of a crash matter most.
  const off_t size = lseek(output_, 0, SEEK_END);
  std::string output(std::min(size, output_bytes_kept), '\0');
  const off_t start = size - static_cast<off_t>(output.size());
  if (pread(output_, output.data(), output.size(), start) < 0 || ftruncate(output_, 0) != 0)
    return "";
  return start > 0 ? "[...]" + output : output;
}

}  // namespace course
