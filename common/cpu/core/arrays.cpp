#include "cpu/core/arrays.h"

#include <map>

#include "cpu/core/fresh_host_memory.h"
#include "cpu/core/source.h"

namespace cudacpu {
namespace {

constexpr int most_gaps_listed = 3;

std::string numbered(std::size_t offset, std::size_t element_bytes) {
  return element_bytes == 0 ? "byte " + std::to_string(offset)
                            : "element " + std::to_string(offset / element_bytes);
}

const KernelFacts::SharedArray& shared_array_at(const Launch& launch, Address address) {
  const std::vector<KernelFacts::SharedArray>& arrays = launch.facts->shared_arrays;
  return *std::find_if(arrays.rbegin(), arrays.rend(),
                       [&](const auto& array) { return array.begin <= address; });
}

std::string argument_name(const Launch& launch, std::size_t position) {
  const std::string* definition = launch.facts->definition;
  const std::string name =
      definition == nullptr ? "" : parameter_name(*definition, launch.name, position);
  return name.empty() ? "argument " + std::to_string(position + 1) : name;
}

std::string indexed(const KernelFacts::SharedArray& array, std::size_t offset) {
  std::string text = array.variable;
  for (const std::size_t stride : array.strides) {
    text += "[" + std::to_string(offset / stride) + "]";
    offset %= stride;
  }
  return text + " in shared memory";
}

// The source's names fit only if each pointer in the struct leads to a buffer.
std::string member_name(const Launch& launch, const Launch::Member& member) {
  const std::size_t position = member.pointer.position;
  const auto& members = launch.facts->members;
  const std::size_t found =
      std::count_if(launch.members.begin(), launch.members.end(),
                    [&](const auto& other) { return other.pointer.position == position; });
  const std::string argument = argument_name(launch, position);
  return position < members.size() && members[position].size() == found
             ? argument + "." + members[position][member.number - 1]
             : "pointer " + std::to_string(member.number) + " in " + argument;
}

const Launch::Pointer* argument_before(const Launch& launch, const Buffer* buffer,
                                       Address address) {
  const Launch::Pointer* nearest = nullptr;
  for (const Launch::Pointer& pointer : launch.pointers) {
    if (pointer.buffer == buffer && pointer.address <= address &&
        (nearest == nullptr || pointer.address > nearest->address)) {
      nearest = &pointer;
    }
  }
  return nearest;
}

const Launch::Member* member_before(const Launch& launch, const Buffer* buffer, Address address) {
  const Launch::Member* nearest = nullptr;
  for (const Launch::Member& member : launch.members) {
    if (member.pointer.buffer == buffer && member.pointer.address <= address &&
        (nearest == nullptr || member.pointer.address > nearest->pointer.address)) {
      nearest = &member;
    }
  }
  return nearest;
}

std::string gap_list(const ByteSet& written, std::size_t size, std::size_t element_bytes) {
  std::string list;
  Range gap = written.first_gap({0, size});
  for (int listed = 0; gap.size() != 0 && listed < most_gaps_listed; ++listed) {
    const std::size_t first = gap.begin / element_bytes;
    const std::size_t last = (gap.end - 1) / element_bytes;
    list += (listed == 0 ? "" : ", ") + std::to_string(first);
    if (last != first) list += " to " + std::to_string(last);
    gap = written.first_gap({gap.end, size});
  }
  return gap.size() == 0 ? list : list + " and so on";
}

}  // namespace

Pointee pointee_of(const Launch& launch, const Launch::Pointer& pointer) {
  static const std::map<std::string, Pointee> known = {
      {"bool", {1}},         {"char", {1}},           {"short", {2}},          {"__half", {2}},
      {"int", {4}},          {"float", {4}},          {"uchar4", {4}},         {"long", {8}},
      {"double", {8}},       {"float3", {12}},        {"float2", {8, 8}},      {"int2", {8, 8}},
      {"uint2", {8, 8}},     {"float4", {16, 16}},    {"int4", {16, 16}},      {"uint4", {16, 16}},
      {"double2", {16, 16}}, {"longlong2", {16, 16}}, {"ulonglong2", {16, 16}}};
  std::string type = launch.type_of(pointer);
  const std::string sign = "signed ";
  if (const std::size_t at = type.find(sign); at != std::string::npos)
    type.erase(0, at + sign.size());
  const auto found = known.find(type.substr(0, type.find_first_of(" *")));
  const bool one_star = type.find('*') == type.rfind('*');
  return found != known.end() && one_star ? found->second : Pointee{};
}

bool holds_numbers(const Launch& launch, const Buffer& buffer) {
  return std::none_of(launch.pointers.begin(), launch.pointers.end(), [&](const auto& pointer) {
    const std::size_t bytes = pointee_of(launch, pointer).bytes;
    return pointer.buffer == &buffer && (bytes == 0 || bytes > sizeof(double));
  });
}

bool is_dynamic_shared(const Launch& launch, Address address) {
  return &shared_array_at(launch, address) == launch.facts->shared_arrays.data();
}

Address shared_array_of(const Launch& launch, Address address) {
  return shared_array_at(launch, address).begin;
}

std::optional<Address> pointer_before(const Launch& launch, const Buffer* buffer, Address address) {
  if (const auto* argument = argument_before(launch, buffer, address)) return argument->address;
  if (const auto* member = member_before(launch, buffer, address)) return member->pointer.address;
  return std::nullopt;
}

std::size_t element_bytes_of(const Launch& launch, const Buffer& buffer,
                             std::size_t accessed_bytes) {
  for (const Launch::Pointer& pointer : launch.pointers) {
    if (pointer.buffer == &buffer)
      return std::max<std::size_t>(pointee_of(launch, pointer).bytes, 1);
  }
  return std::max<std::size_t>(accessed_bytes, 1);
}

std::string element_text(const Launch& launch, const Buffer* buffer, Address address,
                         std::size_t accessed_bytes) {
  if (buffer == nullptr) {
    const KernelFacts::SharedArray& array = shared_array_at(launch, address);
    if (!array.strides.empty()) return indexed(array, address - array.begin);
    return numbered(address - array.begin, accessed_bytes) + " of " + array.name;
  }
  const Launch::Pointer* nearest = argument_before(launch, buffer, address);
  const Launch::Member* member = member_before(launch, buffer, address);
  if (nearest == nullptr && member != nullptr && buffer->variable.empty()) {
    return numbered(address - member->pointer.address, accessed_bytes) + " of " +
           member_name(launch, *member);
  }
  if (nearest == nullptr || !buffer->variable.empty()) {
    return numbered(address - buffer->bytes.begin, accessed_bytes) + " of " +
           (buffer->variable.empty() ? buffer->description() : buffer->variable);
  }
  return numbered(address - nearest->address, pointee_of(launch, *nearest).bytes) + " of " +
         argument_name(launch, nearest->position);
}

UnplacedFinding explain_gaps(const Buffer& buffer, std::size_t offset) {
  notice_host_writes(buffer, {0, buffer.bytes.size()});
  const Contents& contents = *buffer.contents;
  if (const auto& copied = contents.copied; copied && copied->bytes.holds(offset))
    return {Kind::unwritten, "; what is there comes from garbage: " + copied->story, copied->fix};
  if (!contents.last_writer) {
    return {Kind::unwritten, "",
            buffer.memory == Memory::device
                ? "cudaMalloc does not clear memory: fill the buffer first, with cudaMemset, "
                  "cudaMemcpy or a kernel"
                : std::string("new ") + name_of(buffer.memory) +
                      " memory need not be zero: give each element that is read a value first",
            "it was allocated", buffer.allocated_at};
  }
  const auto& [name, site, element_bytes, by_kernel] = *contents.last_writer;
  const bool in_padding = buffer.pitch != 0 && offset % buffer.pitch >= buffer.row_bytes;
  const std::string fix =
      by_kernel ? "have the launch cover every element: check the grid's size in x and in y, the "
                  "guard and the index; clear what the kernel is meant to skip"
                : "give sizes in bytes, as n * sizeof(T), and fill all that is read";
  return {
      Kind::unwritten,
      "; of the buffer's " + std::to_string(buffer.bytes.size() / element_bytes) +
          (element_bytes == 1 ? " bytes, " : " elements, ") + name + " left out " +
          gap_list(contents.written, buffer.bytes.size(), element_bytes),
      in_padding || (by_kernel && buffer.pitch > buffer.row_bytes) ? advice_on_pitch(buffer) : fix,
      by_kernel ? "it was launched" : "it was called", site};
}

std::string advice_on_pitch(const Buffer& buffer) {
  return "rows start " + bytes_text(buffer.pitch) +
         " apart, and the pitch counts bytes, not elements: row y is (T*)((char*)base + y * "
         "pitch), "
         "for each y below " +
         std::to_string(buffer.bytes.size() / buffer.pitch);
}

}  // namespace cudacpu
