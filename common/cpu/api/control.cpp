#include "cudacpu/control.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cmath>
#include <system_error>

#include "cpu/api/runtime.h"

namespace cudacpu {
namespace {

constexpr const char* usual_card = "h100";

// A sample is a few blocks, so one that takes longer than this is a huge one.
constexpr double most_seconds_without_data = 3;

// Far more than FarReach's count of accesses allows, so that the machine's speed decides nothing.
constexpr int most_far_reach_seconds = 30;

// An open task throws.
struct AtScopeEnd {
  std::function<void()> action;
  ~AtScopeEnd() { action(); }
};

void adopt(const Settings& settings) {
  const RuntimeLock lock;
  Runtime& r = runtime();
  r.settings = settings;
  r.chip.sms = settings.sms;
  r.chip.patience = settings.patience();
}

void note_awaited_callbacks(course::Trace& trace) {
  const std::vector<Ticket> tickets = std::exchange(runtime().scrutiny.traced_callbacks, {});
  auto ticket = tickets.begin();
  for (Operation& call : trace) {
    if (call.op == Op::callback && call.succeeded && ticket != tickets.end())
      call.was_awaited = runtime().queue.order.finished(*ticket++);
  }
}

// Device memory lies at addresses that no process has. Any other is mapped, and never touched
// unless the program prints a value. Null if the host refuses that.
void* add_hollow_buffer(std::size_t number, Memory memory, std::size_t bytes) {
  const RuntimeLock lock;
  const Address begin = (Address{0xf000} + number) << 40;
  Buffer hollow{{begin, begin + bytes}, {begin, begin + bytes}, memory, current_device};
  hollow.variable = std::string("a ") + name_of(memory) + " buffer";
  hollow.is_hollow = true;
  Buffers& buffers = runtime().buffers;
  const Buffer* added =
      memory == Memory::device ? &buffers.add(hollow) : buffers.allocate(bytes, hollow);
  return added == nullptr ? nullptr : pointer_to(added->bytes.begin);
}

void remove_hollow_buffer(Buffer& buffer) {
  buffer.memory == Memory::device ? runtime().buffers.remove(buffer)
                                  : runtime().release(buffer, {});
}

}  // namespace

void hold_findings() { runtime().findings.hold(); }
void ignore_findings() { runtime().findings.ignore(); }

void send_last_findings_to(const std::function<void(const Finding&)>& receiver) {
  const RuntimeLock lock;
  runtime().findings.receiver_at_exit = receiver;
}

std::vector<Finding> take_findings() {
  const RuntimeLock lock;
  runtime().errors.report_unread();
  runtime().scrutiny.stores.clear();
  runtime().scrutiny.launches = 0;
  runtime().doubted_kernels.clear();
  return runtime().findings.take_held();
}

void record_into(course::Trace* trace, bool close) {
  const RuntimeLock lock;
  // The host may have reset the output since, so an earlier run's threads are not to blame.
  if (trace != nullptr) runtime().scrutiny.stores.clear();
  Runtime& r = runtime();
  if (r.timing != nullptr && r.trace != nullptr) r.timing->finish_trace(*r.trace);
  if (r.trace != nullptr) note_awaited_callbacks(*r.trace);
  r.trace = trace;
  r.scrutiny.is_close = trace != nullptr && close;
}

void let_time_pass(double ms) {
  const RuntimeLock lock;
  runtime().scrutiny.scripted_time += std::chrono::microseconds(std::llround(1e3 * ms));
}

void with_settings(const std::string& settings, const std::function<void()>& work) {
  Settings changed = runtime().settings;
  changed.change(settings);
  const AtScopeEnd restore{[before = runtime().settings, device = current_device] {
    adopt(before);
    current_device = device;
  }};
  adopt(changed);
  work();
}

void limit_kernels_to(int seconds) {
  Settings changed = runtime().settings;
  changed.kernel_seconds = seconds;
  changed.read_environment();
  adopt(changed);
}

std::optional<bool> reaches_far(const std::vector<Memory>& arrays, std::size_t bytes_each,
                                std::size_t far_offset,
                                const std::function<void(const std::vector<void*>&)>& work) {
  Runtime& r = runtime();
  std::vector<void*> starts;
  const AtScopeEnd remove{[&] {
    const RuntimeLock lock;
    for (void* start : starts) remove_hollow_buffer(*r.buffers.at(address_of(start)));
    r.scrutiny.far_reach.reset();
  }};
  for (const Memory memory : arrays) {
    void* start = add_hollow_buffer(starts.size(), memory, bytes_each);
    if (start == nullptr) return std::nullopt;
    starts.push_back(start);
  }
  const FarReach& reach =
      r.scrutiny.far_reach.emplace(far_offset == 0 ? 0 : arrays.size(), far_offset);
  with_settings("kernel_seconds=" + std::to_string(most_far_reach_seconds), [&] { work(starts); });
  return reach.answer();
}

std::optional<course::Author> author_of(const void* address) {
  const RuntimeLock lock;
  return runtime().scrutiny.stores.author_of(address_of(address));
}

void blame_garbage() {
  const RuntimeLock lock;
  runtime().findings.blame_suspect();
}

void imitate_card() {
  const RuntimeLock lock;
  if (runtime().timing == nullptr)
    runtime().imitate(course::model::load_card(usual_card).properties);
}

std::string start_without_data() {
  imitate_card();
  const RuntimeLock lock;
  Runtime& r = runtime();
  if (r.timing == nullptr) r.timing = std::make_unique<Timing>(usual_card);
  r.timing->has_no_data = true;
  r.findings.ignore();
  r.settings.memory_mib = static_cast<int>(r.timing->card.properties.memory_bytes / (1 << 20));
  r.settings.pin_limit_mib = r.settings.memory_mib;
  r.chip.patience = {most_seconds_without_data};
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);  // or each sampled block would cost 2 MiB
  return r.timing->card.name;
}

void fill_without_data(void* buffer, std::size_t bytes, const void* pattern,
                       std::size_t pattern_bytes) {
  // A process has only so many mappings, so each holds some MiB, and whole pages of any size.
  const std::size_t copies = 4 * std::max<std::size_t>(1, (1 << 20) / pattern_bytes);
  const std::size_t file_bytes = copies * pattern_bytes;
  const int file = memfd_create("pattern", MFD_CLOEXEC);
  bool works = file >= 0;
  for (std::size_t copy = 0; works && copy < copies; ++copy)
    works = write(file, pattern, pattern_bytes) == static_cast<ssize_t>(pattern_bytes);
  for (std::size_t at = 0; works && at < bytes; at += file_bytes) {
    works = mmap(static_cast<char*>(buffer) + at, std::min(file_bytes, bytes - at),
                 PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, file,
                 0) != MAP_FAILED;
  }
  if (!works) throw std::system_error(errno, std::generic_category(), "filling a modelled input");
  close(file);
}

std::string modelled_card() {
  const RuntimeLock lock;
  return runtime().timing == nullptr ? "" : runtime().timing->card.name;
}

double modelled_ms() {
  const RuntimeLock lock;
  ++runtime().profile.lap;
  const course::model::Clock& clock = runtime().timing->clock;
  return clock.unmodelled_work() == 0 ? clock.host_ns() / 1e6 : NAN;
}

double modelled_bytes_stored() {
  const RuntimeLock lock;
  return runtime().timing->bytes_stored;
}

void watch_pinned_writes(const course::WriteListener& listener, const std::function<void()>& work) {
  const auto install = [](const std::shared_ptr<const course::WriteListener>& which) {
    const RuntimeLock lock;
    ++epoch;  // so that no thread goes by what it has cached
    runtime().scrutiny.on_pinned_write = which;
  };
  const AtScopeEnd remove{[&] { install(nullptr); }};
  install(std::make_shared<const course::WriteListener>(listener));
  work();
}

// The linker sends std::thread::hardware_concurrency here. Code that goes by it must be judged
// alike on a laptop and on a grader's two cores.
extern "C" unsigned __real__ZNSt6thread20hardware_concurrencyEv();
extern "C" unsigned __wrap__ZNSt6thread20hardware_concurrencyEv() {
  const RuntimeLock lock;
  return runtime().scrutiny.on_pinned_write ? 8 : __real__ZNSt6thread20hardware_concurrencyEv();
}

void count_into(course::Counts* counts) {
  const RuntimeLock lock;
  runtime().profile.collected = counts;
}

void pause_profile(bool is_paused) {
  const RuntimeLock lock;
  runtime().profile.is_paused = is_paused;
}

void mark_profile(const std::string& json) {
  const RuntimeLock lock;
  runtime().profile.mark(json);
}

PageTraffic take_page_traffic() {
  const RuntimeLock lock;
  return std::exchange(runtime().pages.traffic, {});
}

// See cudacpu/prelude.h.
extern "C" cudaError_t cudacpu_unread(cudaError_t result) {
  const RuntimeLock lock;
  runtime().errors.note_discarded();
  return result;
}

// Each call of the toolkit's that is not written here ends up in this one.
extern "C" [[noreturn]] void cudacpu_unsupported(const char* name) {
  const RuntimeLock lock;
  const std::string call = name;
  const auto mentions = [&](const char* word) { return call.find(word) != std::string::npos; };
  const bool for_textures = mentions("Texture") || mentions("Channel") || mentions("Array");
  if (call.rfind("cublas", 0) == 0)
    runtime().stop_at_unsupported("this part of cuBLAS (" + call.substr(0, call.find("_v2")) + ")");
  runtime().stop_at_unsupported(for_textures ? "textures (" + call + ")" : call);
}

}  // namespace cudacpu
