#include "conformance.h"

int main(int argc, char** argv) {
  course::platform::ignore_findings();  // many cases make mistakes on purpose
  testing::InitGoogleTest(&argc, argv);
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // CUDA does not survive a bare fork
  return RUN_ALL_TESTS();
}
