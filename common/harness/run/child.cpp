#include "harness/run/child.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>
#include <iostream>
#include <utility>

#include "base/stop.h"
#include "base/text.h"

namespace course {
namespace {

constexpr off_t most_output_bytes = 16 << 20;
constexpr off_t output_bytes_kept = 1 << 20;

bool has_ended(pid_t pid) {
  siginfo_t info{};
  return waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

}  // namespace

// Lines go through shared memory, since a student's code could write to any open file. The pipe
// only wakes the parent.
struct Child::Mailbox {
  std::atomic<std::size_t> sent, taken;
  char bytes[1 << 18];
};

// Returns why the child must be killed, or "" once it has ended.
std::string Child::listen(int bell, const std::function<void(const std::string&)>& receive,
                          int patience_seconds) const {
  using Clock = std::chrono::steady_clock;
  auto last_heard = Clock::now();
  std::string line;
  pollfd waiting{bell, POLLIN, 0};
  while (true) {
    char rings[256];
    // A closed pipe means that the child is about to end, or that its code has closed it.
    if (poll(&waiting, 1, waiting.fd < 0 ? 1 : 100) > 0 && read(bell, rings, sizeof rings) <= 0)
      waiting.fd = -1;
    const bool is_last_look = has_ended(pid_);
    for (const std::size_t sent = mailbox_->sent; mailbox_->taken < sent; ++mailbox_->taken) {
      const char next = std::exchange(mailbox_->bytes[mailbox_->taken % sizeof mailbox_->bytes], 0);
      if (next != '\n') {
        line += next;
      } else {
        receive(std::exchange(line, ""));
        last_heard = Clock::now();
      }
    }
    if (is_last_look) return "";
    if (lseek(output_, 0, SEEK_END) > most_output_bytes) return "printed more than 16 MiB";
    if (Clock::now() - last_heard > std::chrono::seconds(patience_seconds)) {
      return text("was still running after ", patience_seconds, " s");
    }
  }
}

Child::Ending Child::run(const std::function<void(Child&)>& body,
                         const std::function<void(const std::string&)>& receive,
                         int patience_seconds) {
  int ends[2] = {-1, -1};
  const int output = memfd_create("lab output", MFD_CLOEXEC);
  void* shared =
      mmap(nullptr, sizeof(Mailbox), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  std::fflush(nullptr);
  const bool is_ready = output >= 0 && shared != MAP_FAILED && pipe2(ends, O_CLOEXEC) == 0;
  const pid_t pid = is_ready ? fork() : -1;
  if (pid < 0) throw Stop{exit_cannot_run, text("cannot start a process: ", std::strerror(errno))};
  Child child(static_cast<Mailbox*>(shared), ends[1], output);
  child.pid_ = pid == 0 ? getpid() : pid;
  if (pid == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    fcntl(output, F_SETFL, O_APPEND);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    body(child);
    _exit(0);
  }
  close(ends[1]);
  std::string how = child.listen(ends[0], receive, patience_seconds);
  if (!how.empty()) kill(pid, SIGKILL);
  int status = 0;
  waitpid(pid, &status, 0);
  const bool killed_by_another = how.empty() && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
  if (how.empty()) {
    how = WIFEXITED(status) ? text("exited with code ", WEXITSTATUS(status))
                            : text("crashed (", strsignal(WTERMSIG(status)), ")");
  }
  Ending ending{how, end_of_output(child.take_output()), killed_by_another};
  close(ends[0]);
  close(output);
  munmap(shared, sizeof(Mailbox));
  return ending;
}

void Child::ring() const { dprintf(bell_, "\n"); }

void Child::send(const std::string& line) const {
  if (getpid() != pid_) return;  // a copy that the student's code has forked
  for (const char next : line + '\n') {
    while (mailbox_->sent - mailbox_->taken == sizeof mailbox_->bytes) {
      ring();
      usleep(100);
    }
    mailbox_->bytes[mailbox_->sent % sizeof mailbox_->bytes] = next;
    ++mailbox_->sent;
  }
  ring();
}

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
