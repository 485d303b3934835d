#include "cpu/api/profile.h"

#include <unistd.h>

#include <fstream>

#include "base/stop.h"
#include "base/symbols.h"
#include "base/text.h"
#include "cpu/api/occupancy.h"
#include "cpu/api/runtime.h"
#include "cpu/core/source.h"

namespace cudacpu {
namespace {

struct LinePtx {
  std::string file;
  int line = 0;
  std::vector<std::string> instructions = {};

  LABS_FIELDS(file, line, instructions)
};

// One line of the file.
struct Record {
  course::LaunchCounts counts;
  std::size_t lap = 0;
  bool has_data = true;
  std::uint64_t blocks = 0, counted_blocks = 0;
  int threads = 0, registers = 0;
  std::size_t shared_bytes = 0;
  int sms = 0, sm_threads = 0;
  BlocksThatFit fit = {};
  std::vector<LinePtx> ptx = {};  // with a kernel's first launch only

  template <class Self, class Visit>
  static void fields(Self& self, Visit visit) {
    course::LaunchCounts::fields(self.counts, visit);
    LABS_FIELD(lap), LABS_FIELD(has_data), LABS_FIELD(blocks), LABS_FIELD(counted_blocks);
    LABS_FIELD(threads), LABS_FIELD(registers), LABS_FIELD(shared_bytes), LABS_FIELD(sms);
    LABS_FIELD(sm_threads), LABS_FIELD(fit), LABS_FIELD(ptx);
  }
};

std::string identity_of(const GridRequest& request) {
  const Launch& launch = request.launch;
  return course::text(request.kernel->function->name, " ", launch.grid.text_of(launch.grid), " ",
                      launch.block.text_of(launch.block), " ", launch.dynamic_shared_bytes, " ")
      .append(reinterpret_cast<const char*>(request.parameters.data()), request.parameters.size());
}

// The opcode points into the module's text, between the guard and the semicolon.
std::string text_of(const ptx::Statement& statement) {
  const char* begin = statement.opcode.data();
  const char* end = begin;
  while (statement.guard && *begin != '@') --begin;
  while (*end != ';') ++end;
  return {begin, end + 1};
}

// Of the kernel and of all that it calls, whether it ran or not.
std::vector<LinePtx> ptx_of(const Kernel& kernel) {
  Program& program = *kernel.program;
  std::map<std::string, std::vector<std::string>> by_place;
  std::vector<std::size_t> functions = {kernel.number};
  for (std::size_t next = 0; next < functions.size(); ++next) {
    const auto& statements = program.module().functions[functions[next]].statements;
    for (std::size_t i = 0; i + 1 < statements.size(); ++i) {  // the parser made up the last
      const ptx::Statement& statement = statements[i];
      const std::string* place = program.users_line(statement.location);
      if (place != nullptr && !program.is_of_the_marking(statement.location))
        by_place[*place].push_back(text_of(statement));
      for (const ptx::Operand& operand : statement.operands) {
        for (const ptx::Term& term : operand.terms) {
          if (term.kind == ptx::Term::function &&
              std::count(functions.begin(), functions.end(), term.index) == 0)
            functions.push_back(term.index);
        }
      }
    }
  }
  std::vector<LinePtx> lines;
  lines.reserve(by_place.size());
  for (const auto& [place, instructions] : by_place)
    lines.push_back({relative(file_of(place)), line_number(place), instructions});
  return lines;
}

}  // namespace

Profile::Profile() {
  if (const char* file = std::getenv("LABS_CPU_PROFILE")) file_ = file;
}

bool Profile::knows(const GridRequest& request) const {
  return since_mark_.count(identity_of(request)) != 0;
}

void Profile::add(const GridRequest& request, const LoadedKernel& kernel, const Counter& counter,
                  const course::ModelledTime& time) {
  Record record{
      {kernel.name, course::demangled(kernel.code->function->name), counter.lines(), time}};
  if (collected != nullptr) collected->push_back(record.counts);
  if (!is_written()) return;
  const Runtime& r = runtime();
  const Launch& launch = request.launch;
  record.has_data = !r.has_no_data() && instructions_left_ >= 0;
  record.counted_blocks = counter.blocks_run();
  record.lap = lap;
  if (r.has_no_data()) {
    const Counted counted{record.counted_blocks, record.counts.lines};
    const Counted& first = since_mark_.try_emplace(identity_of(request), counted).first->second;
    record.counted_blocks = first.blocks;
    record.counts.lines = first.lines;
  }
  record.blocks = static_cast<std::uint64_t>(launch.grid.volume());
  record.threads = static_cast<int>(launch.block.volume());
  record.registers = kernel.registers;
  record.shared_bytes = kernel.code->static_shared_bytes + launch.dynamic_shared_bytes;
  record.sms = r.settings.sms;
  record.sm_threads = r.settings.sm_room.threads;
  record.fit =
      blocks_that_fit(kernel, record.threads, launch.dynamic_shared_bytes, r.settings.sm_room);
  if (with_ptx_written_.insert(kernel.code).second) record.ptx = ptx_of(*kernel.code);
  write(course::to_json(record).dump());
}

bool Profile::can_afford(const Launch& launch, double instructions) {
  if (instructions_left_ < 0) return false;
  instructions_left_ -= instructions;
  if (instructions_left_ >= 0) return true;
  std::fflush(stdout);
  std::fprintf(stderr,
               "%s: kernel %s would take too long here, so from now on large launches are only "
               "sampled. The program's results will be wrong, and no mistakes are looked for. "
               "scripts/lab exec runs it all.\n",
               relative(launch.site.line()).c_str(), launch.name.c_str());
  return false;
}

void Profile::mark(const std::string& json) {
  since_mark_.clear();
  if (is_written()) write(json);
}

// At once, since a lab's workers and a program with a mistake end without a last step.
void Profile::write(const std::string& line) const {
  if (std::ofstream(file_, std::ios::app) << line << '\n' << std::flush) return;
  std::perror(file_.c_str());
  _exit(course::exit_cannot_run);
}

}  // namespace cudacpu
