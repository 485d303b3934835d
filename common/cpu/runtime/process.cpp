// The start and end of the program: crashes get a line, and exit gets a last look.
#include <unistd.h>

#include <csignal>

#include "kernel.h"
#include "queue.h"
#include "streams.h"

namespace cudacpu {
namespace {

void on_signal(int signal) {
  mode = Mode::runtime;
  const CallSite site = CallSite::interrupted(__builtin_return_address(0));
  if (signal == watchdog_signal()) report_and_exit(site, endless_kernel());
  report_unread_errors();
  if (signal == SIGFPE) {
    report_and_exit(
        site, {"crash", running_thread() + " divides an integer by zero", "check the divisor"});
  }
  report_and_exit(site, {"crash", running_thread() + " uses an address that holds no memory",
                         "look for a pointer that is null or was never set, or a wild index"});
}

void at_exit(int status, void* /*unused*/) {
  const Inside inside;
  report_unread_errors();
  if (status != 0) explain_last_error();
  // A program that gives up, or has gone wrong already, is not blamed for its loose ends.
  if (status == 0 && !flush_findings()) report_work_left_at_exit();
  if (status == 0 && !flush_findings()) {
    report_leaked_buffers();
    report_leaked_handles();
  }
  if (flush_findings()) {
    std::fflush(nullptr);
    _exit(1);
  }
}

}  // namespace

// Runs before the program's own constructors, so at_exit runs after its destructors.
extern "C" __attribute__((constructor(101))) void cudacpu_start() {
  const ModeScope scope(Mode::runtime);
  CallSite::here();  // loads the unwinder now, not inside a signal handler
  static char spare_stack[256 << 10];
  const stack_t stack{spare_stack, 0, sizeof spare_stack};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = SA_ONSTACK | SA_RESETHAND;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, watchdog_signal()}) {
    sigaction(signal, &action, nullptr);
  }
  on_exit(at_exit, nullptr);
}

}  // namespace cudacpu
