"""Operands for each type: every pair of edge values first, and then seeded ones."""

import math
import random
import struct

CASES = 2048
# Bits of exponent and of fraction.
FLOATS = {"f16": (5, 10), "bf16": (8, 7), "f32": (8, 23), "f64": (11, 52)}
# The register's bits, where the pool's name does not end in them.
WIDTHS = {"pred": 1, "vote": 1, "u8": 16, "s8": 16}


def width(pool):
    return WIDTHS.get(pool) or (int(pool[-2:]) if pool[-2:] in ("16", "64") else 32)


def as_float(kind, bits):
    if kind == "bf16":
        return as_float("f32", bits << 16)
    code = {"f16": "e", "f32": "f", "f64": "d"}[kind]
    return struct.unpack(f"<{code}", bits.to_bytes(struct.calcsize(code), "little"))[0]


def float_edges(kind):
    exponent, fraction = FLOATS[kind]
    unit = 1 << fraction
    one, infinity = (2 ** (exponent - 1) - 1) * unit, (2**exponent - 1) * unit
    sizes = [0, 1, unit - 1, unit, one - unit, one - 1, one, one + 1, one + unit // 2]
    sizes += [one + unit + unit // 4, infinity - 1, infinity, infinity + unit // 2, infinity + 1]
    sizes += [min(one + power * unit, infinity - unit) for power in (31, 63)]
    return sizes + [size | 1 << exponent + fraction for size in sizes]


def random_float(kind, rng):
    exponent, fraction = FLOATS[kind]
    bias = 2 ** (exponent - 1) - 1
    # Close exponents make sums cancel, and short fractions make ties.
    reach = rng.choice([1, 4, 30, 70, 150, bias])
    biased = min(max(bias + rng.randint(-reach, reach), 0), 2 * bias)
    zeros = rng.choice([0, 0, rng.randrange(fraction)])
    bits = rng.getrandbits(fraction) >> zeros << zeros
    return (rng.getrandbits(1) << exponent | biased) << fraction | bits


def integer_edges(bits):
    powers = [power for power in (7, 8, 15, 16, 24, 31, 32, 53, 63) if power < bits]
    sizes = [0, 1, 2, 3, *(2**power - less for power in powers for less in (0, 1))]
    return [*sizes, *(-size % 2**bits for size in (1, 2, 128, 129, 32769, 2 ** (bits - 1) - 1))]


def random_integer(bits, rng):
    return rng.choice([1, -1]) * rng.getrandbits(rng.choice([bits, rng.randint(1, bits)])) % 2**bits


def drawn(pool, case, rng):
    """For the pools that are not simply a type."""
    if pool == "angle":
        return struct.unpack("<I", struct.pack("<f", rng.uniform(-2 * math.pi, 2 * math.pi)))[0]
    if pool == "segment":  # as __shfl_sync and its kin encode a width
        return (32 - 2 ** (case // 32 % 6)) << 8 | (31 if case // 192 % 2 else 0)
    if pool == "vote" or pool.startswith("few"):  # some warps agree, and some do not
        value = case // 32 % 2 if case // 64 % 2 else rng.randrange(2 if pool == "vote" else 5)
        return value << max(width(pool) - 8, 0)
    limits = {"pred": (0, 1), "lane": (0, 31), "step": (-8, 8), "byte": (0, rng.choice([70, 255]))}
    limits["amount"] = (0, rng.choice([33, 70, 2**32 - 1]))
    return rng.randint(*limits[pool]) % 2**32


def operands(pool, position):
    rng = random.Random(f"{pool} {position}")
    if pool.startswith("divisor"):  # the manual does not say what dividing by zero gives
        return [value or 7 for value in operands(f"s{pool[-2:]}", position)]
    if pool.endswith("x2"):
        lows = operands(pool[:-2], position)
        return [low | high << 16 for low, high in zip(lows, reversed(lows))]
    if pool in FLOATS:
        edges, seeded = float_edges(pool), lambda: random_float(pool, rng)
    elif pool[1:].isdecimal():
        edges, seeded = integer_edges(width(pool)), lambda: random_integer(width(pool), rng)
    else:
        return [drawn(pool, case, rng) for case in range(CASES)]
    count = len(edges)
    picks = [lambda case: case % count, lambda case: case // count]
    pick = picks[position] if position < 2 else lambda _: rng.randrange(count)
    return [edges[pick(case)] if case < count * count else seeded() for case in range(CASES)]
