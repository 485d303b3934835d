#include "cpu/compiler/side_by_side.h"

#include "base/text.h"

namespace cudacpu {
namespace {

using course::contains;

constexpr const char* script = R"(
  folder=$1 host=$2 device=$3 last=$4
  mkdir "$folder" || exit
  trap 'rm -r "$folder"' EXIT
  export TMPDIR="$folder"
  printf _00000000_9_source_cu_00000000 >"$folder/source.module_id"
  eval "$host" 2>"$folder/host.log" &
  eval "$device" 2>"$folder/device.log"
  status=$?
  wait $! && [ $status = 0 ] && eval "$last" 2>>"$folder/device.log" &&
    cat "$folder/host.log" "$folder/device.log" >&2
)";

bool is_setting(const std::string& step) { return step.find('=') < step.find(' '); }

bool is_for_host(const std::string& step) {
  return contains(step, "cudafe++ --") ||
         (contains(step, " -E ") && !contains(step, " -D__CUDA_ARCH__="));
}

// The host's side would make up a prefix for private symbols, and the device's would wait for it.
std::string with_given_prefix(std::string step) {
  const std::string flag = " --gen_module_id_file";
  return contains(step, flag) ? step.erase(step.find(flag), flag.size()) : step;
}

}  // namespace

std::vector<std::string> side_by_side(const std::string& plan, const std::string& folder) {
  std::vector<std::string> command{"env"};
  std::string host = "true", device = "true", last;
  for (const std::string& line : course::lines_of(plan)) {
    if (line.rfind("#$ ", 0) != 0) continue;
    const std::string step = line.substr(3);
    if (is_setting(step)) {
      command.push_back(step);
    } else {
      if (!last.empty()) (is_for_host(last) ? host : device) += " && " + with_given_prefix(last);
      last = step;  // which joins the two sides, if no other follows
    }
  }
  if (last.empty()) return {"false"};
  command.insert(command.end(), {"sh", "-c", script, "sh", folder, host, device, last});
  return command;
}

}  // namespace cudacpu
