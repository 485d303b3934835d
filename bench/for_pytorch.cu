// Lab 15's last rung, under a name that torch_softmax.py can look up.
#include "../solutions/15_softmax/softmax.cu"  // NOLINT(bugprone-suspicious-include)

extern "C" void launch_solution(const float* in, float* out, int rows, int columns) {
  launch_softmax_tuned({in, out, rows, columns});
}
