// The start and end of the program: crashes get a line, and exit gets a last look.
#include <unistd.h>

#include <csignal>

#include "base/stop.h"
#include "cpu/api/runtime.h"

namespace cudacpu {
namespace {

void on_crash(int signal) {
  mode = Mode::runtime;
  Runtime& r = runtime();
  const CallSite site = CallSite::interrupted(__builtin_return_address(0));
  r.errors.report_unread();
  if (signal == SIGABRT) {  // such as an exception from Thrust that nobody catches
    r.errors.explain_newest();
    r.findings.flush();
    return;
  }
  if (signal == SIGFPE) {
    r.findings.report_and_exit(
        site, {Kind::crash, "the host divides an integer by zero", "check the divisor"});
  }
  r.findings.report_and_exit(site,
                             {Kind::crash, "the host uses an address that holds no memory",
                              "look for a pointer that is null or was never set, or a wild index"});
}

void report_leaks(Runtime& r) {
  for (const auto& [address, buffer] : r.buffers.all()) {
    if (buffer.freed || !buffer.variable.empty()) continue;
    r.findings.report(buffer.allocated_at,
                      {Kind::leak, buffer.description() + " is never released",
                       std::string("call ") + matching_free(buffer.memory) + " on it"});
  }
  r.handles.report_leaks(r.findings);
}

void at_exit(int status, void* /*unused*/) {
  const RuntimeLock lock;
  Runtime& r = runtime();
  r.errors.report_unread();
  if (status != 0) r.errors.explain_newest();
  // A program that gives up, or has gone wrong already, is not blamed for its loose ends.
  if (status == 0 && !r.findings.flush()) r.queue.report_work_left_at_exit();
  if (status == 0 && !r.findings.flush()) report_leaks(r);
  if (r.findings.flush()) {
    std::fflush(nullptr);
    _exit(course::exit_failed);
  }
}

// A cluster's nodes may be older than the machine that built the program.
void require_the_builders_processor() {
#ifdef CUDACPU_NEEDS_AVX2
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return;
  std::fputs(
      "This program was built on a processor with AVX2, which this one lacks. Build it again here, "
      "in a new build folder.\n",
      stderr);
  _exit(course::exit_cannot_run);
#endif
}

}  // namespace

// -fsanitize=return calls this where a function ends without its value.
extern "C" [[noreturn]] void __ubsan_handle_missing_return(void* /*place*/) {
  const RuntimeLock lock;
  runtime().findings.report_and_exit(
      CallSite::here(), {Kind::crash, "this function reaches its end, and a return is missing",
                         "end every path through it with return and the value"});
}

// Runs before the program's own constructors, so at_exit runs after its destructors.
extern "C" __attribute__((constructor(101))) void cudacpu_start() {
  require_the_builders_processor();
  const ModeScope scope(Mode::runtime);
  course::toolkit_headers = CUDACPU_TOOLKIT_HEADERS;
  CallSite::here();  // loads the unwinder now, not inside a signal handler
  static char spare_stack[256 << 10];
  const stack_t stack{spare_stack, 0, sizeof spare_stack};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_handler = on_crash;
  action.sa_flags = SA_ONSTACK | SA_RESETHAND;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGABRT}) sigaction(signal, &action, nullptr);
  on_exit(at_exit, nullptr);
}

}  // namespace cudacpu
