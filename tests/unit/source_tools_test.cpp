#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "cpu/compiler/libraries.h"
#include "cpu/compiler/unread.h"

namespace {

int occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

std::string marked(const std::string& code) {
  const std::string source =
      "# 1 \"/usr/include/api.h\"\ncudaError_t cudaFree(void*);\n# 1 \"mine.cu\"\n" + code;
  return cudacpu::mark_unread_results(source, cudacpu::tokenize(source));
}

int marks(const std::string& body) {
  return occurrences(marked("void f() {" + body + "}"), "unread(");
}

TEST(UnreadResults, OnlyResultsThatNobodyReadsAreMarked) {
  EXPECT_EQ(marks("cudaFree(p);"), 1);
  EXPECT_EQ(marks("if (p) cudaFree(p); else ::cudaFree(q);"), 2);
  EXPECT_EQ(marks("cudaError_t e = cudaFree(p);"), 1);
  EXPECT_EQ(marks("auto e = cudaFree(p); e = cudaFree(q); check(e);"), 1);
  EXPECT_EQ(marks("auto e = cudaFree(p); e = worse(e, cudaFree(q)); check(e);"), 0);
  EXPECT_EQ(marks("if (a) { e = cudaFree(p); } else { e = cudaFree(q); } check(e);"), 0);
  EXPECT_EQ(marks("check(cudaFree(p)); (void)cudaFree(p); return cudaFree(p);"), 0);
  EXPECT_EQ(marks("cudaMine(p);"), 0);
}

TEST(UnreadResults, CommentsAndLiteralsAreLeftAlone) {
  for (const std::string decoy :
       {"// ;cudaFree(p);\n", "/* ;cudaFree(p);\n */", R"x(s = "\";cudaFree(p);";)x",
        "s = R\"x(\n\";cudaFree(p); )\" )x\";", "c = '\"';", "n = 1'000'000;"}) {
    EXPECT_EQ(marks(decoy + "cudaFree(q);"), 1) << decoy;
    EXPECT_EQ(occurrences(marked(decoy), decoy), 1) << decoy;
  }
}

TEST(UnreadResults, RandomFragmentsKeepTheirLines) {
  const std::vector<std::string> pieces = {
      "cudaFree(", ");", "(",  ")",    "[",  "]", "{",  "}",  "e",        "::", "=",
      "auto ",     ";",  "\"", "R\"(", "/*", "'", "\\", "if", "\n# 1 \"", " ",  "\n"};
  for (unsigned seed = 0; seed < 20000; ++seed) {
    std::mt19937 random(seed);
    std::string source;
    for (int i = 0; i < 12; ++i) source += pieces[random() % pieces.size()];
    ASSERT_EQ(occurrences(marked(source), "\n"), occurrences(source, "\n") + 3) << source;
  }
}

TEST(Libraries, ACallIsRefusedByLineAndTheHeaderAloneIsNot) {
  const std::string header =
      "# 1 \"/usr/include/cublas_api.h\"\nint cublasSgemm(int);\n# 7 \"mine.cu\" 3\nint "
      "cublasMine();\n";
  EXPECT_EQ(cudacpu::first_library_call(cudacpu::tokenize(header)), "");
  const std::string error =
      cudacpu::first_library_call(cudacpu::tokenize(header + "int x = cublasSgemm(1);"));
  EXPECT_EQ(
      error.rfind("mine.cu:8: error: the CPU backend does not support cuBLAS (cublasSgemm)", 0),
      0U);
}

}  // namespace
