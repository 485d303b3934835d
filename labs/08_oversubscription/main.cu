// The driver of lab 8. Your work goes in oversubscription.cu.
// HOST CODE ONLY: the CPU backend builds this without nvcc. Delete this line to add a kernel.
#include "driver/checks.h"
#include "driver/measurements.h"

int main(int argc, char** argv) {
  LabSpec lab;
  lab.name = "08_oversubscription";
  lab.title = "oversubscription";
  lab.gpu_size = 1 << 27;
  lab.cpu_size = 1 << 19;
  lab.repeats = 5;
  lab.flags = {
      {"--oversubscribe", "use more managed memory than is free; this can hang a shared GPU", 0, 0,
       "", "can hang a GPU until it is rebooted. Do not use it on a card that you share."},
      {"--leave-mib", "with it: first fill the GPU until N MiB are free, for a small host", 64,
       1 << 24, "--oversubscribe"}};
  lab.notice = managed_code_notice;
  lab.shows_counts = true;
  lab.kernel_seconds_in_checks = 2;
  lab.tasks = {{"wall", "find out what fits", check_wall},
               {"indices", "index with 64 bits", check_wide_indices},
               {"managed", "add managed arrays", check_managed},
               {"streamed", "stream through a fixed budget", check_streamed},
               {"mapped", "add on mapped pinned memory", check_mapped},
               {"pipelined", "keep the uploads going", check_pipelined, stretch, race_pipelined}};
  lab.tasks_that_meet_errors = {"wall"};
  lab.sections = {measure_wall, measure_oversubscription};
  lab.time_and_model({measure_out_of_core, measure_small_pieces});
  return run(lab, argc, argv);
}
