#include "cpu/analyses/visit_code.h"

#include <algorithm>
#include <cstring>

#include "base/bits.h"

namespace cudacpu {
namespace {

// Seven bits a byte, so a small number takes one.
void write_number(std::uint64_t number, char*& place) {
  for (; number >= 128; number >>= 7) *place++ = static_cast<char>(number | 128);
  *place++ = static_cast<char>(number);
}

std::uint64_t read_number(const char*& place) {
  std::uint64_t number = 0;
  for (int shift = 0;; shift += 7) {
    const auto byte = static_cast<std::uint8_t>(*place++);
    number |= std::uint64_t{byte & 127U} << shift;
    if (byte < 128) return number;
  }
}

// The lowest bit is the direction.
std::uint64_t step_between(std::uint64_t from, std::uint64_t to) {
  return to >= from ? 2 * (to - from) : 2 * (from - to) - 1;
}

std::uint32_t after_step(std::uint32_t from, std::uint64_t step) {
  return static_cast<std::uint32_t>(step % 2 == 0 ? from + step / 2 : from - (step + 1) / 2);
}

bool has_gaps(std::uint64_t bytes) { return ((bytes + (bytes & -bytes)) & bytes) != 0; }

// All the small fields at the end of a visit.
std::uint32_t fields_of(const Visit& visit) {
  static_assert(sizeof(Visit) == offsetof(Visit, next) + 8);
  std::uint32_t fields = 0;
  std::memcpy(&fields, reinterpret_cast<const char*>(&visit + 1) - sizeof fields, sizeof fields);
  return fields;
}

}  // namespace

inline std::uint32_t& VisitCode::entry_of(const Visit& shape) {
  const std::uint64_t mixed =
      course::spread(shape.bytes) + fields_of(shape) + address_of(shape.line);
  for (std::size_t place = course::spread(mixed ^ mixed >> 32) >> 32;; ++place) {
    std::uint32_t& entry = shape_table_[place & (shape_table_.size() - 1)];
    if (entry == 0) return entry;
    const Visit& known = shapes_[entry - 1];
    if (known.bytes == shape.bytes && known.line == shape.line &&
        fields_of(known) == fields_of(shape))
      return entry;
  }
}

inline std::uint32_t VisitCode::number_of_shape(const Visit& shape) {
  if (2 * shapes_.size() >= shape_table_.size()) {
    shape_table_.assign(std::max<std::size_t>(1024, 2 * shape_table_.size()), 0);
    for (std::uint32_t i = 0; i < shapes_.size(); ++i) entry_of(shapes_[i]) = i + 1;
  }
  std::uint32_t& entry = entry_of(shape);
  if (entry == 0) {
    shapes_.push_back(shape);
    entry = static_cast<std::uint32_t>(shapes_.size());
  }
  return entry - 1;
}

void VisitCode::write(const Visit& visit, const Visit& before, char*& place) {
  // Shapes are kept to the kernel's end, so what varies freely is written out.
  Visit shape = visit;
  if (has_gaps(visit.bytes)) shape.bytes = 0;
  if (visit.is_pack != 0) shape.line = nullptr;
  write_number(number_of_shape(shape), place);
  if (shape.bytes == 0) write_number(visit.bytes, place);
  if (visit.is_pack != 0) write_number(visit.pack, place);
  // Blocks mostly make an access at the same point of their own time, and then a bit says so.
  const bool at_another_time = visit.time != before.time;
  write_number(2 * step_between(before.block, visit.block) + (at_another_time ? 1 : 0), place);
  if (at_another_time) write_number(step_between(before.time, visit.time), place);
}

Visit VisitCode::read(const Visit& before, const char*& place) const {
  Visit visit = shapes_[read_number(place)];
  if (visit.bytes == 0) visit.bytes = read_number(place);
  if (visit.is_pack != 0) visit.pack = static_cast<std::uint32_t>(read_number(place));
  const std::uint64_t step = read_number(place);
  visit.block = after_step(before.block, step / 2);
  visit.time = step % 2 != 0 ? after_step(before.time, read_number(place)) : before.time;
  return visit;
}

}  // namespace cudacpu
