// Follows unwritten device memory through copies. Copying it is no mistake, and reading the copy
// is.
#pragma once

#include <map>
#include <memory>

#include "cpu/core/buffers.h"
#include "trace/trace.h"

namespace cudacpu {

class CopiedGarbage {
 public:
  CopiedGarbage(FindingLog& log, Buffers& buffers) : log_(log), buffers_(buffers) {}

  // After these rows were copied or, with no `from`, filled.
  void note_writes(const course::Operation& operation, const std::vector<Range>& to,
                   const std::vector<Range>& from);

  // Reports a read of garbage. Shrinks `clear` to addresses around the access that hold none.
  void check_host_access(Range range, Access access, Range& clear);

  // The same for a read of pinned or managed memory that nothing has written at all.
  void check_fresh_memory(const Buffer& buffer, Range range, Range& clear);

 private:
  struct Download {
    CallSite site;
    UnplacedFinding cause;
    std::size_t element_bytes;
  };

  struct Hole {
    Address end;
    std::size_t offset;  // in the device buffer
    std::shared_ptr<const Download> download;
  };

  void note_upload_of_gaps(const course::Operation& upload, const Buffer& source,
                           const Buffer& target, const std::vector<Range>& gaps);
  void add_holes(const course::Operation& operation, const Buffer& source,
                 const std::vector<Range>& to, const std::vector<Range>& from);
  std::map<Address, Hole>::iterator first_ending_after(Address address);
  void forget(Range range);

  FindingLog& log_;
  Buffers& buffers_;
  std::map<Address, Hole> holes_;  // in host memory
};

}  // namespace cudacpu
