#include "cpu/api/copied_garbage.h"

#include <cstring>

#include "cpu/core/arrays.h"
#include "cpu/core/fresh_host_memory.h"
#include "cpu/core/source.h"

namespace cudacpu {
namespace {

// Each padded struct leaves one.
constexpr std::size_t most_holes_a_copy = 1 << 14;

// Code that is not instrumented may fill a hole unseen, so a hole counts only while it holds this.
constexpr std::byte poison{0xff};

template <class Visit>
void for_each_gap(const Buffer& buffer, Range row, Visit visit) {
  const Range offsets{row.begin - buffer.bytes.begin, row.end - buffer.bytes.begin};
  const ByteSet& written = buffer.contents->written;
  for (Range gap = written.first_gap(offsets); gap.size() != 0;
       gap = written.first_gap({gap.end, offsets.end}))
    visit(gap.begin - offsets.begin, gap);
}

}  // namespace

void CopiedGarbage::note_writes(const course::Operation& operation, const std::vector<Range>& to,
                                const std::vector<Range>& from) {
  const Buffer* target = buffers_.at(to[0].begin);
  const Buffer* source = from.empty() ? nullptr : buffers_.at(from[0].begin);
  for (std::size_t i = 0; source != nullptr && i < from.size(); ++i)
    notice_host_writes(*source,
                       {from[i].begin - source->bytes.begin, from[i].end - source->bytes.begin});
  const bool may_have_gaps =
      source != nullptr && source->contents != nullptr && !source->contents->written.is_full();
  if (target == nullptr || target->memory != Memory::device) {
    for (const Range row : to) forget(row);
    if (may_have_gaps && source->memory == Memory::device) add_holes(operation, *source, to, from);
    return;
  }
  if (target->contents == nullptr) return;
  Contents& contents = *target->contents;
  std::vector<Range> gaps;
  for (std::size_t i = 0; i < to.size() && may_have_gaps; ++i) {
    for_each_gap(*source, from[i], [&](std::size_t in_row, Range gap) {
      const Address begin = to[i].begin - target->bytes.begin + in_row;
      gaps.push_back({begin, begin + gap.size()});
    });
  }
  for (const Range row : to)
    contents.written.add({row.begin - target->bytes.begin, row.end - target->bytes.begin});
  for (const Range gap : gaps) contents.written.remove(gap);
  if (!gaps.empty() && source->memory != Memory::device)
    note_upload_of_gaps(operation, *source, *target, gaps);
  contents.last_writer = gaps.empty() ? Contents::Writer{operation.call, operation.site}
                                      : source->contents->last_writer;
}

void CopiedGarbage::note_upload_of_gaps(const course::Operation& upload, const Buffer& source,
                                        const Buffer& target, const std::vector<Range>& gaps) {
  std::optional<Contents::CopiedGarbage>& copied = target.contents->copied;
  if (!copied) {
    copied = {upload.call + " at " + relative(upload.site.line()) + " copied it from " +
                  source.description() + ", where nothing had written it",
              "fill all of the host's array before the copy"};
    copied->bytes.reset(target.bytes.size());
  }
  for (const Range gap : gaps) copied->bytes.add(gap);
}

void CopiedGarbage::check_fresh_memory(const Buffer& buffer, Range range, Range& clear) {
  if (buffer.contents == nullptr || buffer.contents->written.is_full() ||
      log_.may_explain_garbage())
    return;
  const Address start = buffer.bytes.begin, page = page_of(range.begin) - start,
                at = range.begin - start;
  if (first_unwritten(buffer, {page, at}) < at) clear.begin = std::max(clear.begin, range.begin);
  const std::size_t end = std::min<std::size_t>(page + page_bytes, buffer.bytes.size());
  const std::size_t first = first_unwritten(buffer, {at, end});
  clear.end = std::min(clear.end, start + first);
  // Anything wider than a number is a struct being copied.
  if (first != at || range.size() > sizeof(double)) return;
  UnplacedFinding explanation = explain_gaps(buffer, at);
  explanation.what.insert(0, "the host reads offset " + std::to_string(at) + " of " +
                                 buffer.description() + ", which nothing has written");
  log_.report(CallSite::here(), explanation);
  buffer.contents->written.add({0, buffer.bytes.size()});
}

void CopiedGarbage::add_holes(const course::Operation& operation, const Buffer& source,
                              const std::vector<Range>& to, const std::vector<Range>& from) {
  const Contents& contents = *source.contents;
  std::shared_ptr<const Download>
      downloads[2];  // of garbage that a kernel left, and that it copied
  std::size_t count = 0;
  for (std::size_t i = 0; i < to.size(); ++i) {
    for_each_gap(source, from[i], [&](std::size_t in_row, Range gap) {
      if (++count > most_holes_a_copy) return;
      auto& download =
          downloads[contents.copied && contents.copied->bytes.holds(gap.begin) ? 1 : 0];
      if (download == nullptr) {
        download = std::make_shared<Download>(
            Download{operation.site, explain_gaps(source, gap.begin),
                     contents.last_writer ? contents.last_writer->element_bytes : 1});
      }
      const Address begin = to[i].begin + in_row;
      std::fill_n(pointer_to(begin), gap.size(), poison);
      holes_[begin] = {begin + gap.size(), gap.begin, download};
    });
  }
}

std::map<Address, CopiedGarbage::Hole>::iterator CopiedGarbage::first_ending_after(
    Address address) {
  const auto next = holes_.upper_bound(address);
  return next != holes_.begin() && std::prev(next)->second.end > address ? std::prev(next) : next;
}

// A hole goes as a whole, so that a loop which fills it is not checked at each step.
void CopiedGarbage::forget(Range range) {
  holes_.erase(first_ending_after(range.begin), holes_.lower_bound(range.end));
}

void CopiedGarbage::check_host_access(Range range, Access access, Range& clear) {
  if (log_.may_explain_garbage()) holes_.clear();
  if (access != reading) forget(range);
  const auto next = first_ending_after(range.begin);
  if (next != holes_.begin()) clear.begin = std::max(clear.begin, std::prev(next)->second.end);
  if (next == holes_.end()) return;
  const auto [begin, hole] = *next;
  clear.end = std::min(clear.end, begin);
  // Anything wider than a number, or partly written, is a struct being copied.
  const std::byte* bytes = pointer_to(range.begin);
  if (range.size() > sizeof(double) || !Range{begin, hole.end}.holds(range) ||
      std::any_of(bytes, bytes + range.size(), [](std::byte byte) { return byte != poison; })) {
    return;
  }
  const Download& download = *hole.download;
  UnplacedFinding explanation = download.cause;
  explanation.what.insert(
      0, std::string("the host reads ") + (download.element_bytes == 1 ? "byte " : "element ") +
             std::to_string((hole.offset + range.begin - begin) / download.element_bytes) +
             " of a buffer that it downloaded at " + relative(download.site.line()) +
             ", and nothing has written that");
  log_.report(CallSite::here(), explanation);
  for (auto other = holes_.begin(); other != holes_.end();)
    other = other->second.download == hole.download ? holes_.erase(other) : std::next(other);
}

}  // namespace cudacpu
