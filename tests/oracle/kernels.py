"""Seeded kernels that diverge, loop, call, shuffle and wait, and have exactly one right result."""

import random

COUNT = 120
THREADS = 3 * 192
BLOCKS = [(192, 1, 1), (32, 6, 1), (16, 4, 3), (6, 8, 4)]

HELPERS = """
__device__ __noinline__ unsigned descend(unsigned v, unsigned depth) {
  if (depth == 0 || v % 5 == 0) return v + 1;
  return descend(v * 3 + 1, depth - 1) ^ (v % 2 ? descend(v / 2, depth / 2) : 9);
}
__device__ __noinline__ uint2 churn(uint4 v) { return {v.x * v.w + v.y, v.z >> v.x % 9}; }
__device__ __noinline__ unsigned neighbour(unsigned v) { return __shfl_xor_sync(~0u, v, 3); }
__device__ unsigned twice(unsigned v) { return 2 * v; }
__device__ unsigned halve(unsigned v) { return v / 2; }
__device__ unsigned (*const table[])(unsigned) = {twice, halve};
__constant__ unsigned primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};
"""


class Writer:
    """`mask` names the lanes that are known to run a statement together, if any are."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.names = 0

    def name(self):
        self.names += 1
        return f"t{self.names}"

    def variable(self):
        return f"v{self.rng.randrange(4)}"

    def value(self):
        a, b, n = self.variable(), self.variable(), self.rng.randrange(1, 32)
        return self.rng.choice(
            [
                f"({a} * {2 * self.rng.getrandbits(20) + 1}u + {b})",
                f"({a} ^ {b} >> {n})",
                f"({a} / ({b} % 97 + 1) + tid)",
                f"(unsigned)((int){a} >> {n})",
                f"(__umulhi({a}, {b}) + __popc({a}))",
                f"(own[{a} % 8] + primes[{b} % 8])",
                f"__float_as_uint(__fmaf_rn({a} >> 9, {n}.37f, (int){b}))",
                f"(unsigned)(({a} * 0x9e3779b97f4a7c15ull + {b}) >> {n})",
            ]
        )

    def condition(self):
        n = self.rng.randrange(2, 7)
        return self.rng.choice([f"{self.value()} % {n} == 0", f"lane < {5 * n}", f"tid / 32 % {n}"])

    def alone(self):
        v, a = self.variable(), self.value()
        return self.rng.choice(
            [
                *[f"{v} += {a};"] * 4,
                f"own[{v} % 8] = {a};",
                f"{v} += descend({a}, lane % 5);",
                f"{v} ^= churn({{v0, v1, v2, {a}}}).{self.rng.choice('xy')};",
                f"{v} += table[{a} % 2]({v});",
                f"atomicAdd(&totals[{v} % 4], {a});",
                f"atomicXor(&tally[{v} % 4], {a});",
            ]
        )

    def in_warp(self, mask):
        v, a = self.variable(), self.value()
        member = f"__fns({mask}, 0, 1 + {self.variable()} % __popc({mask}))"
        return self.rng.choice(
            [
                f"{v} += __shfl_sync({mask}, {a}, {member});",
                f"{v} += __ballot_sync({mask}, {self.condition()});",
                f"{v} += __any_sync({mask}, {a} % 29 == 0) + 2 * __all_sync({mask}, {a} % 29);",
                f"{v} += __match_any_sync({mask}, {a} % 3);",
                f"{v} += __reduce_{self.rng.choice(['add', 'max', 'xor'])}_sync({mask}, {a});",
                f"tile[tid] = {a}; __syncwarp({mask}); {v} += tile[tid - lane + {member}];"
                f" __syncwarp({mask});",
            ]
        )

    def in_block(self):
        v, a, n = self.variable(), self.value(), self.rng.randrange(1, 16)
        way, width = self.rng.choice(["up", "down", "xor"]), self.rng.choice([16, 32])
        kind = self.rng.choice(["count", "and", "or"])
        return self.rng.choice(
            [
                f"{v} += __shfl_{way}_sync(~0u, {a}, {n}, {width});",
                f"{v} += neighbour({a});",
                f"{v} += __syncthreads_{kind}({self.condition()});",
                f"__syncthreads(); tile[tid] = {a}; __syncthreads(); {v} += tile[{v} % 192];"
                " __syncthreads();",
            ]
        )

    def branch(self, depth, mask):
        taken, inner = self.name(), self.name()
        text = f"const bool {taken} = {self.condition()};"
        masks = [None, None]
        if mask:
            text += f" const unsigned {inner} = __ballot_sync({mask}, {taken});"
            masks = [inner, f"({mask} & ~{inner})"]
        then, otherwise = (self.block(depth - 1, lanes) for lanes in masks)
        return f"{text} if ({taken}) {then} else {otherwise}"

    def loop(self, depth):
        i, leave = self.name(), self.rng.choice(["break", "continue"])
        first, second = self.block(depth - 1, None), self.block(0, None)
        return (
            f"for (unsigned {i} = {self.value()} % 6; {i} > 0; --{i}) "
            f"{{ {first} if ({self.condition()}) {leave}; {second} }}"
        )

    def switch(self, depth):
        cases = (
            f"case {n}: {self.block(0, None)} {'break;' * (n % 3 > 0)}" for n in range(depth + 4)
        )
        return f"switch ({self.value()} % 8) {{ {' '.join(cases)} }}"

    def block(self, depth, mask):
        choices = [self.alone] * 2
        if mask:
            choices += [lambda: self.in_warp(mask)] * 2
        if mask == "~0u":
            choices += [self.in_block] * 3
        if depth > 0:
            choices += [lambda: self.branch(depth, mask)] * 2
            choices += [lambda: self.loop(depth), lambda: self.switch(depth)]
        count = 7 if mask == "~0u" else self.rng.randint(1, 2)
        return "{\n" + "\n".join(self.rng.choice(choices)() for _ in range(count)) + "\n}"


def kernel(seed):
    writer = Writer(seed)
    return f"""
__global__ void __launch_bounds__(192) kernel{seed}(unsigned* out) {{
  __shared__ unsigned tile[192], tally[4];
  const unsigned tid = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  const unsigned lane = tid % 32, number = blockIdx.x * 192 + tid;
  unsigned v0 = number * 2654435761u + {seed}, v1 = v0 >> 7, v2 = threadIdx.y, v3 = ~v0 * v1;
  unsigned own[8] = {{v0, 1, 2, v3}}, *totals = out + {THREADS};
  if (tid < 4) tally[tid] = 0;
  __syncthreads();
  for (unsigned round = 0; round <= blockIdx.x; ++round) {writer.block(2, "~0u")}
  __syncthreads();
  out[number] = v0 + 3 * v1 + 5 * v2 + 7 * v3 + tally[tid % 4];
  __syncthreads();
  if ({writer.condition()}) return;
  {writer.block(1, None)}
  out[number] ^= v0 + v1 + v2 + v3;
}}
"""


def source():
    lines = ['#include "lab.h"', HELPERS, *map(kernel, range(COUNT))]
    lines += ["void launch_all(const unsigned long long*, unsigned* out) {"]
    for seed in range(COUNT):
        lines += [f"kernel{seed}<<<3, dim3{BLOCKS[seed % 4]}>>>(out + {seed * (THREADS + 4)});"]
        lines += ["CUDA_CHECK(cudaDeviceSynchronize());"]
    return "\n".join([*lines, "}"])
