#include "cpu/analyses/bounds.h"

#include "cpu/core/arrays.h"
#include "cpu/core/source.h"

namespace cudacpu {
namespace {

bool is_below(const StrayAccess& access) {
  return access.bytes.begin <
         (access.buffer != nullptr ? access.buffer->bytes : access.valid).begin;
}

// Buffers lie so far apart that a wild index still tells which one it was meant for.
const Buffer* argument_near(const Launch& launch, Address address) {
  std::vector<Launch::Pointer> pointers = launch.pointers;
  for (const Launch::Member& member : launch.members) pointers.push_back(member.pointer);
  for (const Launch::Pointer& pointer : pointers) {
    if (pointer.buffer != nullptr && pointer.buffer->memory != Memory::registered &&
        address - pointer.address + reach_of_an_index < 2 * reach_of_an_index)
      return pointer.buffer;
  }
  return nullptr;
}

// Nothing where the index is the thread's own number, which is the case that a guard mends.
std::optional<std::string> advice_on_overrun(const StrayAccess& access) {
  const Thread& thread = access.thread;
  const Launch& launch = *thread.launch;
  const std::optional<Address> pointer = pointer_before(launch, access.buffer, access.bytes.begin);
  if (!pointer) return std::nullopt;
  const std::size_t each = access.bytes.size();
  const auto number =
      thread.block * static_cast<std::size_t>(launch.block.volume()) + thread.number;
  const bool is_own = access.bytes.begin - *pointer == number * each && launch.block.y == 1;
  if (is_own && *pointer == access.buffer->bytes.begin) return std::nullopt;
  const std::string facts =
      "that is " + element_text(launch, access.buffer, access.bytes.begin, each) + ", and only " +
      bytes_text(access.buffer->bytes.end - std::min(*pointer, access.buffer->bytes.end)) +
      " follow that pointer. ";
  return facts + (is_own ? "Check the guard, and where the launch at " +
                               relative(launch.site.line()) + " lets it point"
                         : "Work the index out by hand for this thread: check its row length, "
                           "stride or offset, "
                           "and that each of its parts is guarded");
}

// A guard on the upper bound is no help against any of these.
std::optional<std::string> advice_on_index(const StrayAccess& access) {
  const bool is_wild =
      access.space == Space::global ? access.buffer == nullptr : access.valid.begin == 0;
  if (access.buffer != nullptr && access.buffer->freed) return std::nullopt;
  if (is_wild || is_below(access)) {
    if (const std::optional<Overflow> overflow = access.find_overflow()) {
      return "the index wrapped: " + overflow->calculation +
             (overflow->line == nullptr ? "" : " at " + relative(*overflow->line)) +
             " is past 2^31, the limit of an int. Compute it in 64 bits, as in (long long)i * n";
    }
  }
  if (is_wild) return std::nullopt;
  if (access.is_of_matrix) {
    const bool is_dynamic = access.space == Space::shared && access.variable.empty();
    return std::string(
               "a matrix is moved whole, and no guard cuts it short: check its corner and the "
               "length of its rows, and ") +
           (is_dynamic ? "the bytes of shared memory that the launch gives"
                       : "pad the array to whole tiles");
  }
  if (is_below(access)) {
    const std::string remedy =
        access.space == Space::shared
            ? ": guard the first threads, or shift every index by the width of the halo"
            : ", which if (i < n) does not stop: guard the lower edge too, as in if (i > 0) before "
              "[i - 1]";
    return "the index is negative" + remedy + ". If it comes from a char, make that unsigned char";
  }
  if (access.buffer != nullptr && access.buffer->pitch != 0) return advice_on_pitch(*access.buffer);
  if (access.buffer != nullptr) return advice_on_overrun(access);
  const Extent block = access.thread.launch->block;
  const auto threads = static_cast<std::size_t>(block.volume());
  if (access.space != Space::shared || access.valid.size() < threads * access.bytes.size())
    return std::nullopt;
  return "there is room for each of the " + std::to_string(threads) +
         " threads, but the index reaches " +
         std::to_string((access.bytes.begin - access.valid.begin) / access.bytes.size()) +
         ": check the index, and any test before it, for the last thread of a block of " +
         block.text_of(block) + ". Only a stencil needs more room, for its halo";
}

}  // namespace

void BoundsCheck::on_stray_access(const StrayAccess& access) {
  // A kernel goes on after a small overrun, and may make millions more.
  if (!explained_.emplace(access.thread.line, access.buffer).second) return;
  UnplacedFinding explanation = explain(access);
  if (access.reason == StrayAccess::outside && explanation.kind != Kind::null_pointer)
    explanation.fix = advice_on_index(access).value_or(explanation.fix);
  log_.report(access.thread.place(), explanation);
}

UnplacedFinding BoundsCheck::explain(const StrayAccess& access) const {
  const std::string action = access.thread.description() + " " + verb(access.kind);
  const CallSite& launch = access.thread.launch->site;
  if (access.reason == StrayAccess::misaligned) {
    return explain_misaligned(access.thread, access.bytes.begin,
                              std::min<std::size_t>(access.bytes.size(), 16));
  }
  if (access.buffer != nullptr) {
    if (const auto explanation = access.buffer->check(access.bytes, action)) return *explanation;
  }
  const std::string place =
      action + " offset " +
      std::to_string(static_cast<std::ptrdiff_t>(access.bytes.begin - access.valid.begin)) +
      " of " + bytes_text(access.valid.size()) + " of ";
  if (access.space == Space::shared && access.valid.begin == 0) {
    return {Kind::out_of_bounds, action + " shared memory far outside every array",
            "check the index"};
  }
  if (access.space == Space::shared && access.variable.empty()) {
    return {Kind::out_of_bounds, place + "dynamic shared memory",
            "the third launch parameter is its size in bytes: give it as n * sizeof(T)",
            "the kernel was launched", launch};
  }
  if (access.space == Space::shared) {
    return {Kind::out_of_bounds, place + "the shared array " + access.variable,
            "give the array room for every index that the block uses, or guard the index"};
  }
  if (access.space != Space::global) {
    return {
        Kind::out_of_bounds,
        place + (access.space == Space::local ? "its local variables" : "the kernel's arguments"),
        "keep the index inside the fixed-size array"};
  }
  if (access.bytes.begin < page_bytes) {
    return {Kind::null_pointer, action + " through a null pointer",
            "follow the pointer back from the launch: it was passed as null, was never set, or "
            "comes from an allocation that failed",
            "the kernel was launched", launch};
  }
  if (const Buffer* meant = argument_near(*access.thread.launch, access.bytes.begin)) {
    if (auto explanation = meant->check(access.bytes, action)) {
      explanation->fix = "the index is far outside the buffer: find out where it comes from";
      return *explanation;
    }
  }
  return {Kind::host_pointer_on_device,
          action + (is_on_heap_(access.bytes.begin)
                        ? " memory from malloc or new, which a GPU cannot reach"
                        : " an address outside every CUDA buffer"),
          "pass a pointer from cudaMalloc and copy the data there; if you did, check the index",
          "the kernel was launched", launch};
}

UnplacedFinding explain_misaligned(const Thread& thread, Address address, std::size_t alignment) {
  return {Kind::misaligned,
          thread.description() + " uses a type that must be aligned to " + bytes_text(alignment) +
              " at an address that is " + bytes_text(address % alignment) + " off",
          "cast only aligned pointers to a wider type: start each row, and each part of a buffer, "
          "at such an address, or else do the first few elements one by one"};
}

}  // namespace cudacpu
