#include <gtest/gtest.h>

#include "cpu/ptx/flow_order.h"
#include "ptx_mutations.h"

namespace {

using namespace cudacpu::ptx;

const char* const sample = R"(.version 8.0
.target sm_90
.address_size 64
.extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);
.global .align 4 .b8 table[16] = {1, 0, 255};
.global .align 8 .u64 inside[2] = {generic(table)+4, vprintf};
.global .align 1 .u8 packed[2] = {0xFF(generic(table)), 0xFF00(generic(table))};
.extern .shared .align 16 .b8 room[];
.visible .entry k(.param .u64 .ptr .global .align 16 p, .param .align 4 .b8 q[12]) .maxntid 64, 2, 1 {
  .local .align 8 .b8 depot[16];
  .shared .f32 tile[4][8];
  .reg .pred %p<3>; .reg .b32 %r<9>; .reg .b64 %rd<4>;
  .loc 1 7 3
  ld.param.v2.u32 {%r1, %r2}, [q+4];
  mov.u32 %r3, %tid.x;
  .loc 2 90 1, function_name $L__info, inlined_at 1 7 3
top:
  setp.lt.and.s32 %p1|%p2, %r1, -1, !%p1;
  { .reg .pred %p1; top: @!%p1 bra top; }
  @%p1 bra out;
  shfl.sync.down.b32 %r4|%p2, %r3, 1, 31, 0xffffffff;
  cvt.rn.f16x2.f32 %r5, 0f3F800000, 1.5e-3;
  atom.shared.cas.b32 %r6, [tile+-4], %r4, 010;
  ways: .branchtargets top, out;
  brx.idx %r6, ways;
out:
  mov.b64 {%r7, _}, %rd1;
  bar.red.popc.u32 %r8, 0, %p2;
  { .param .b64 x; .param .b32 y; st.param.b64 [x+0], depot; call.uni (y), vprintf, (x, x); }
  tex.1d.v4.f32.s32 {%r1, %r2, %r3, %r4}, [%rd1, {%r5}];
}
.file 1 "my \"caf\303\251\".cu"
.file 2 "/kit/bin/../include/intrinsics.h"
.section .debug_str { $L__info: .b8 95, 0 }
)";

std::string kernel(const std::string& body) {
  return ".entry k() { .reg .pred p; .reg .b32 r; " + body + "}";
}

TEST(Ptx, DeclarationsKeepTheirSizesAndValues) {
  const Module module = parse(sample);
  const Function& k = module.functions.at(1);
  EXPECT_EQ(k.parameters.at(1).offset, 8U);
  EXPECT_EQ(k.kernel_parameter_bytes, 20U);
  EXPECT_EQ(k.most_threads, 128U);
  EXPECT_EQ(module.variables.at(0).initial_bytes, (std::vector<std::uint8_t>{1, 0, 255}));
  EXPECT_EQ(module.variables.at(1).relocations.at(0).target.value, 4U);
  EXPECT_EQ(module.variables.at(2).relocations.at(1).shift, 8);
  EXPECT_EQ(module.variables.at(4).bytes, 128U);
}

TEST(Ptx, AnInstructionHasTheUsersLineAndOnlyAnUnknownOneIsRefused) {
  std::array<std::byte, 16> memory{};
  cudacpu::Program program({sample},
                           [&](const Variable&) { return cudacpu::address_of(memory.data()); });
  const cudacpu::Routine& routine = program.routine(1);
  for (const cudacpu::Instruction& instruction : routine.code)
    EXPECT_EQ(*instruction.line, "my \"café\".cu:7");
  EXPECT_EQ(routine.refusals,
            std::vector<std::string>{"textures (the PTX instruction tex.1d.v4.f32.s32)"});
}

TEST(Ptx, AModifierThatIsNotUnderstoodIsNotIgnored) {
  const std::string text = kernel("prmt.b32 r, r, r, r; prmt.b32.f4e r, r, r, r;");
  EXPECT_EQ(cudacpu::Program({text}, nullptr).routine(0).refusals.size(), 1U);
}

TEST(Ptx, FlowOrderPutsALoopTogetherAndItsExitAfterIt) {
  const std::string text = kernel(
      "bra head; done: last; ret; rare: middle; bra head; head: first; @p bra done; @p bra rare; "
      "bra head;");
  std::string order;
  std::size_t at = 0;
  int jumps_back = 0;
  for (const Statement& statement : in_flow_order(parse(text).functions.at(0).statements)) {
    if (statement.opcode != "bra") order.append(statement.opcode).append(" ");
    if (statement.opcode == "bra" && statement.operands[0].terms[0].index <= at) ++jumps_back;
    ++at;
  }
  EXPECT_EQ(order, "first middle last ret ");
  EXPECT_EQ(jumps_back, 1);
}

TEST(Ptx, DamagedTextIsRefusedOrDecoded) {
  int parsed = 0;
  for (unsigned seed = 0; seed < 5000; ++seed) parsed += decodes(mutated(sample, seed)) ? 1 : 0;
  EXPECT_GT(parsed, 500);
  EXPECT_LT(parsed, 4500);
}

}  // namespace
