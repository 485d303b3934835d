// A demonstration that needs a process of its own, because it exits or breaks CUDA for good.
#pragma once

#include <string>

#include "harness/lab/lab_spec.h"
#include "harness/lab/options.h"

namespace course {

struct SceneOutcome {
  int exit_code;
  std::string output;  // stdout and stderr

  // The rest of the line that begins "label: ", or "".
  std::string value(const std::string& label) const;
};

// Starts this executable again with --scene. It resets the device first, since some GPUs admit one
// process at a time. An open task in the scene is thrown here as an open task.
SceneOutcome run_scene(const std::string& name, const Options& options);

// The same, but `output` is what went to stderr alone.
SceneOutcome run_scene_for_errors(const std::string& name, const Options& options);

inline std::string why_no_scenes(const Options& options) {
  return options.under_sanitizer ? "deliberate faults stay out of a sanitizer run" : "";
}

// The other side: what --scene does.
int play_scene(const LabSpec& lab, Probe probe, const Options& options);

}  // namespace course
