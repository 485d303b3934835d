// GoogleTest's headers take nvcc longer than the cases do, so it reads them once for all.
// NOLINTBEGIN(bugprone-suspicious-include)
#include "errors.cu"
#include "graph_nodes.cu"
#include "graphs_and_rows.cu"
#include "language.cu"
#include "managed.cu"
#include "ordering.cu"
#include "results.cu"
#include "waiting.cu"
// NOLINTEND(bugprone-suspicious-include)

int main(int argc, char** argv) {
  course::platform::ignore_findings();  // many cases make mistakes on purpose
  testing::InitGoogleTest(&argc, argv);
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // CUDA does not survive a bare fork
  return RUN_ALL_TESTS();
}
