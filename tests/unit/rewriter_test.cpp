#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "rewrite.h"

namespace {

using cudacpu::rewrite;

int occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

long line_of(const std::string& text, const std::string& part) {
  return std::count(text.begin(), text.begin() + static_cast<long>(text.find(part)), '\n');
}

TEST(Rewriter, RandomAwkwardSourceKeepsItsDecoysAndLines) {
  const std::vector<std::string> decoys = {"// k<<<1, 2>>>();\n",
                                           "/* k<<<1,\n 2>>>(); */",
                                           R"x(s = "k<<<1, \"2>>>()";)x",
                                           "s = R\"x(\n\"k<<<1, 2>>>() )\" )x\";",
                                           "c = '\"';",
                                           "n = 1'000'000 << 2;",
                                           "std::vector<std::vector<std::vector<int>>>(3);",
                                           "friend X& operator<<<T>(X&, Y);",
                                           "c = '\\''; s = u8\"<<<\";"};
  const std::vector<std::string> kernels = {"k",         "ns::k",        "::k",
                                            "k<int>",    "k<A<B<int>>>", "k<(1 > 2), 3>",
                                            "k<1 << 4>", "(*pointer)",   "table[i + 1]",
                                            "pick(2)",   "self->k",      "Box<T>::template k<4>"};
  const std::vector<std::string> shapes = {"1, 2",
                                           "n >> 3, 256",
                                           "dim3(1, 2), dim3{3, 4}, 0, s[0]",
                                           "\n  g,\n  b\n",
                                           "f<A<B<int>>>::value, (a > b ? 1 : 2)",
                                           "1 /* >>> */, size<int>"};
  const std::vector<std::string> leads = {"",         "if (x) ", "if (x) y(); else ",
                                          "case 1: ", "return ", "do "};
  for (unsigned seed = 0; seed < 2000; ++seed) {
    std::mt19937 random(seed);
    const auto pick = [&](const std::vector<std::string>& list) {
      return list[random() % list.size()];
    };
    const std::string before = pick(decoys), after = pick(decoys), kernel = pick(kernels),
                      shape = pick(shapes);
    std::string source = before;
    source.append(" ")
        .append(pick(leads))
        .append(kernel)
        .append(pick({"", " ", "\n"}))
        .append("<<<")
        .append(shape);
    source.append(pick({">>>", " >>> ", ">> >"}))
        .append("(marker, \">>>\");")
        .append(after)
        .append(" last");
    const auto result = rewrite(source);
    SCOPED_TRACE(source + "\n-> " + result.source);
    ASSERT_TRUE(result.errors.empty());
    ASSERT_EQ(occurrences(result.source, "::cudacpu::launch(\"" + kernel + "\""), 1);
    ASSERT_EQ(occurrences(result.source, "::cudacpu::launch"), 1);
    ASSERT_EQ(result.source.rfind(before, 0), 0U);
    ASSERT_EQ(occurrences(result.source, "(marker, \">>>\");" + after), 1);
    ASSERT_EQ(occurrences(result.source, "}, " + shape), 1);
    ASSERT_EQ(line_of(result.source, "marker"), line_of(source, "marker"));
    ASSERT_EQ(line_of(result.source, "last"), line_of(source, "last"));
  }
}

TEST(Rewriter, RandomFragmentsNeverCrashIt) {
  const std::vector<std::string> pieces = {
      "<<<", ">>>", "(",    ")",  "[", "]",  "{",          "}",      "k",        "::", "<", ">",
      ";",   "\"",  "R\"(", "/*", "'", "\\", "__shared__", "extern", "\n# 1 \"", " ",  "\n"};
  for (unsigned seed = 0; seed < 20000; ++seed) {
    std::mt19937 random(seed);
    std::string source;
    for (int i = 0; i < 12; ++i) source += pieces[random() % pieces.size()];
    ASSERT_EQ(occurrences(rewrite(source).source, "\n"), occurrences(source, "\n")) << source;
  }
}

TEST(Rewriter, ErrorsCarryTheStudentsFileAndLine) {
  const auto errors = rewrite("# 7 \"mine.cu\"\n\nk<<<1, 2>>(a);\n__shfl_down_sync(1);\n").errors;
  ASSERT_EQ(errors.size(), 2U);
  EXPECT_EQ(errors[0].rfind("mine.cu:8: error: a launch reads", 0), 0U);
  EXPECT_EQ(
      errors[1].rfind("mine.cu:9: error: the CPU backend does not support __shfl_down_sync", 0),
      0U);
}

TEST(Rewriter, MarksOnlyResultsThatNobodyReads) {
  const auto marks = [](const std::string& body) {
    const std::string header = "# 1 \"api.h\" 3\nint cudaFree(void*);\n# 1 \"mine.cu\"\n";
    return occurrences(rewrite(header + "void f() {" + body + "}").source, "unread(");
  };
  EXPECT_EQ(marks("cudaFree(p);"), 1);
  EXPECT_EQ(marks("if (p) cudaFree(p); else ::cudaFree(q);"), 2);
  EXPECT_EQ(marks("cudaError_t e = cudaFree(p);"), 1);
  EXPECT_EQ(marks("auto e = cudaFree(p); e = cudaFree(q); check(e);"), 1);
  EXPECT_EQ(marks("auto e = cudaFree(p); e = worse(e, cudaFree(q)); check(e);"), 0);
  EXPECT_EQ(marks("if (a) { e = cudaFree(p); } else { e = cudaFree(q); } check(e);"), 0);
  EXPECT_EQ(marks("check(cudaFree(p)); (void)cudaFree(p); return cudaFree(p);"), 0);
  EXPECT_EQ(marks("cudaMine(p);"), 0);
}

}  // namespace
