#include "harness/run/sealed.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <string_view>

#include "base/stop.h"

namespace course {
namespace {

struct Envelope {
  std::uint64_t seed;
  char* bytes;
  std::size_t size;
};
Envelope envelope;

void open_envelope(int argc, char** argv, char** /*environment*/) {
  constexpr std::string_view flag = "--sealed=";
  const std::string_view first = argc > 1 ? argv[1] : "";
  if (first.substr(0, flag.size()) != flag) return;
  int file = -1;
  std::from_chars(first.data() + flag.size(), first.data() + first.size(), file);
  const auto size = static_cast<std::size_t>(lseek(file, 0, SEEK_END));
  void* mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  if (mapped == MAP_FAILED) return;
  madvise(mapped, size, MADV_DONTFORK);  // the workers, which run the tasks, do not get it
  auto* seed = static_cast<std::uint64_t*>(mapped);
  envelope = {*seed, static_cast<char*>(mapped), size};
  *seed = 0;
}

// The loader runs this section before every constructor and every static's initialiser.
__attribute__((section(".preinit_array"), used)) void (*first_of_all)(int, char**,
                                                                      char**) = open_envelope;

}  // namespace

std::uint64_t sealed_seed() {
  if (envelope.bytes == nullptr)
    throw Stop{exit_bad_usage, "--sealed=N must come first, and name an open file"};
  return envelope.seed;
}

void hand_over_sealed(const std::string& result) {
  if (result.size() >= envelope.size) throw Stop{exit_failed, "the result is too large"};
  std::copy(result.begin(), result.end(), envelope.bytes);
  munmap(envelope.bytes, envelope.size);  // a student's destructors are still to come
}

}  // namespace course
