// The copy engine: one thread moves a run of bytes, or a box that a tensor map describes.
#include "cpu/core/tensor_map.h"
#include "cpu/engine/access.h"
#include "cpu/engine/addresses.h"
#include "cpu/engine/instructions/copies.h"
#include "cpu/engine/instructions/elements.h"

namespace cudacpu {
namespace {

constexpr std::size_t piece_bytes = 16;
constexpr std::size_t map_bytes = 128, map_alignment = 64, tile_alignment = 128;

using Corner = std::array<s64, TensorMap::most_dimensions>;

class BoxCopy {
 public:
  // in[1] is the map's address, and `immediate` numbers the list of the coordinates.
  BoxCopy(const Step& step, int lane) : step_(step), lane_(lane) {
    const Space space = space_of(step.in<u64>(1)[lane]);
    if (space == Space::local || space == Space::shared)
      step.fail(lane, Incident::copied_tensor_map);
    std::memcpy(&map_,
                reach_one(step, lane, reading, step.in<u64>(1)[lane], map_bytes, map_alignment),
                sizeof map_);
    if (map_.mark != TensorMap::filled_mark) step.fail(lane, Incident::no_tensor_map);
    const std::vector<Slot>& given = step.frame.routine->coordinates[step.instruction.immediate];
    if (given.size() != map_.rank) {
      step.fail(lane, Incident::other_rank_of_map,
                std::to_string(given.size()) + " coordinates to a tensor map of rank " +
                    std::to_string(map_.rank));
    }
    for (std::size_t i = 0; i < given.size(); ++i) corner_[i] = step.values<s32>(given[i])[lane];
    element_bytes_ = static_cast<s64>(map_.dimensions[0].stride_bytes);
    row_bytes_ = map_.dimensions[0].box * element_bytes_;
    for (int i = 1; i < map_.rank; ++i) rows_ *= map_.dimensions[i].box;
    if (const s64 past = corner_[0] * element_bytes_ % s64{piece_bytes}; past != 0)
      step.fail(lane, Incident::misaligned_box, "from column " + std::to_string(corner_[0]));
  }

  // Returns the bytes that the barrier object hears of. What lies outside the tensor is loaded as
  // zeros, and is not stored.
  std::size_t run(Address tile, bool loads) const {
    if (const Address past = tile % tile_alignment; past != 0) {
      step_.fail(lane_, Incident::misaligned_box,
                 "whose tile is " + std::to_string(past) + " bytes past a multiple of 128");
    }
    const std::size_t pitch = std::max<std::size_t>(row_bytes_, map_.swizzle_bytes);
    std::byte* const shared =
        reach_one(step_, lane_, loads ? writing : reading, tile, rows_ * pitch);
    std::vector<std::byte> row(row_bytes_);
    for (std::size_t number = 0; number < rows_; ++number) {
      const auto for_each_piece = [&](auto move) {
        for (std::size_t at = 0; at < row_bytes_; at += piece_bytes)
          move(&row[at],
               shared + (swizzled(tile + number * pitch + at, map_.swizzle_bytes) - tile));
      };
      if (loads) {
        std::fill(row.begin(), row.end(), std::byte{0});
        move_row(number, row.data(), reading);
        if (map_.rounds_to_tf32) round_to_tf32(row);
        for_each_piece([](auto* own, auto* in_tile) { std::memcpy(in_tile, own, piece_bytes); });
      } else {
        for_each_piece([](auto* own, auto* in_tile) { std::memcpy(own, in_tile, piece_bytes); });
        move_row(number, row.data(), writing);
      }
    }
    return rows_ * row_bytes_;
  }

 private:
  static void round_to_tf32(std::vector<std::byte>& row) {
    for (std::size_t at = 0; at < row.size(); at += sizeof(u32)) {
      u32 bits = 0;
      std::memcpy(&bits, &row[at], sizeof bits);
      bits = (bits + 0xfff + (bits >> 13 & 1)) & ~0x1fffU;
      std::memcpy(&row[at], &bits, sizeof bits);
    }
  }

  void move_row(std::size_t number, std::byte* row, Access kind) const {
    Address start = map_.begin;
    for (int i = 1; i < map_.rank; ++i) {
      const TensorMap::Dimension& dimension = map_.dimensions[i];
      const s64 at = corner_[i] + static_cast<s64>(number % dimension.box * dimension.step);
      if (at < 0 || at > dimension.last) return;
      start += at * dimension.stride_bytes;
      number /= dimension.box;
    }
    const TensorMap::Dimension& columns = map_.dimensions[0];
    const s64 first = std::max<s64>(corner_[0], 0);
    const s64 end = std::min<s64>(corner_[0] + columns.box, s64{columns.last} + 1);
    if (first >= end) return;
    const std::size_t bytes = (end - first) * element_bytes_;
    std::byte* own = row + (first - corner_[0]) * element_bytes_;
    std::byte* global = reach_one(step_, lane_, kind, start + first * element_bytes_, bytes);
    kind == reading ? std::memcpy(own, global, bytes) : std::memcpy(global, own, bytes);
  }

  const Step& step_;
  const int lane_;
  TensorMap map_{};
  Corner corner_{};
  s64 element_bytes_ = 0;
  std::size_t row_bytes_ = 0, rows_ = 1;
};

// in[0] is the tile's address in shared memory, and out[0] gets the bytes that were copied.
template <bool loads>
void copy_boxes(const Step& step) {
  for_each_lane(step.lanes, [&](int lane) {
    step.values<u64>(step.instruction.out[0])[lane] =
        BoxCopy(step, lane).run(step.in<u64>(0)[lane], loads);
  });
}

void commit_stores(const Step& step) {
  step.warp.grid.tell(&Observer::on_reads_committed, step.thread(0), step.lanes,
                      Reader::copy_engine);
}

void await_stores(const Step& step) {
  step.warp.grid.tell(&Observer::on_reads_awaited, step.thread(0), step.lanes, Reader::copy_engine,
                      static_cast<unsigned>(step.instruction.immediate));
}

// These two add the copy as the last instruction, and return its bytes.
Slot add_run_copy(Emitter& e, bool loads) {
  const Slot bytes = e.read(2, b32), wide_bytes = widen(e, b32, bytes);
  const std::array<Slot, 5> in = {whole_address(e, 0, loads ? Space::shared : Space::global),
                                  whole_address(e, 1, loads ? Space::global : Space::shared), bytes,
                                  bytes};
  e.act(copy_bytes).in = in;
  return wide_bytes;
}

Slot add_box_copy(Emitter& e, bool loads) {
  const int rank = 1 + e.take_one({"1d", "2d", "3d", "4d", "5d"});
  e.take("tile");
  const std::size_t of_map = loads ? 1 : 0;
  require(rank > 0 && e.operand(of_map).terms.size() == std::size_t{1} + rank);
  Term map = e.term(of_map);
  const u64 offset = std::exchange(map.value, 0);
  const std::array<Slot, 5> in = {whole_address(e, 1 - of_map, Space::shared),
                                  whole_address(e, {e.read(map, b64), offset})};
  std::vector<Slot> coordinates;
  for (int i = 1; i <= rank; ++i) coordinates.push_back(e.read(e.term(of_map, i), b32));
  const Slot bytes = e.temporary();
  Instruction& copy = e.act(loads ? copy_boxes<true> : copy_boxes<false>);
  copy.in = in;
  copy.out[0] = bytes;
  copy.immediate = e.routine().coordinates.size();
  e.routine().coordinates.push_back(coordinates);
  return bytes;
}

}  // namespace

void decode_bulk_copy(Emitter& e) {
  if (e.take("prefetch")) return e.drop_all();
  if (e.take("commit_group")) {
    e.act(commit_stores);
    return;
  }
  if (e.take("wait_group")) {
    e.take("read");
    e.act(await_stores).immediate = e.term(0).value;
    return;
  }
  const bool loads = !e.take("bulk_group"), is_box = e.take("tensor");
  require(take_space(e) == Space::shared && e.take("global"));
  require(loads == e.take("mbarrier::complete_tx::bytes"));
  take_ordering(e);
  const Slot bytes = is_box ? add_box_copy(e, loads) : add_run_copy(e, loads);
  MemoryOperation& copy = e.routine().code.back().memory;
  copy.is_async = loads;
  copy.reader = Reader::copy_engine;
  if (!loads) return;
  const std::size_t barrier = is_box ? 2 : 3;
  tie_copies_to(e, barrier, Space::shared);
  complete_bytes(e, read_address(e, barrier, Space::shared), bytes);
}

}  // namespace cudacpu
