"""Every form of PTX instruction that the engine computes with.

In a form, d and e are the results, and a, b, c and x the operands. `global_at`, `shared_at` and
`local_at` are the addresses of 16 bytes of the thread's own.
"""

from __future__ import annotations

from itertools import product
from typing import NamedTuple

SIGNED = ["s16", "s32", "s64"]
INTEGERS = ["u16", "u32", "u64", *SIGNED]
WORDS = ["u32", "s32", "u64", "s64"]
BITS = ["b16", "b32", "b64"]
HALVES = ["f16", "f16x2"]
BRAINS = ["bf16", "bf16x2"]
ROUNDINGS = [".rn", ".rz", ".rm", ".rp"]
FTZ = ["", ".ftz"]
SAT = ["", ".sat"]
ORDERED = ["eq", "ne", "lt", "le", "gt", "ge"]
RELATIONS = [*ORDERED, *(f"{name}u" for name in ORDERED), "num", "nan"]
ULP = 2**-23


class Form(NamedTuple):
    text: str
    results: list[str]
    operands: list[str]  # each names a type, or another pool of operands.py
    error: tuple[float, float] | None = None  # the manual's bound: relative, and absolute


def plain(instruction, result, *operands, error=None):
    names = ", ".join("abcx"[: len(operands)])
    return Form(f"{instruction} d, {names};", [result], list(operands), error)


def alike(name, kind, count, error=None):
    return plain(f"{name}.{kind}", kind, *[kind] * count, error=error)


def integer_forms():
    for kind in INTEGERS:
        for name in ["add", "sub", "mul.lo", "mul.hi", "min", "max"]:
            yield alike(name, kind, 2)
        for name in ["div", "rem"]:
            yield plain(f"{name}.{kind}", kind, kind, f"divisor{kind[1:]}")
        yield from (alike(name, kind, 3) for name in ["mad.lo", "mad.hi", "sad"])
        if not kind.endswith("64"):
            wide = kind[0] + str(2 * int(kind[1:]))
            yield plain(f"mul.wide.{kind}", wide, kind, kind)
            yield plain(f"mad.wide.{kind}", wide, kind, kind, wide)
    yield from (alike(name, kind, 1) for name in ["abs", "neg"] for kind in SIGNED)
    yield from (alike(name, "s32", 2) for name in ["add.sat", "sub.sat", "min.relu", "max.relu"])
    yield from (alike(name, "s32", 3) for name in ["mad.hi.sat", "mad24.hi.sat"])
    yield from (alike(name, "s16x2", 2) for name in ["min.relu", "max.relu"])
    yield from (alike(n, kind, 2) for n in ["add", "min", "max"] for kind in ["u16x2", "s16x2"])
    for kind, part in product(["u32", "s32"], ["lo", "hi"]):
        yield alike(f"mul24.{part}", kind, 2)
        yield alike(f"mad24.{part}", kind, 3)
    for name, a, b in product(["dp4a", "dp2a.lo", "dp2a.hi"], ["u32", "s32"], ["u32", "s32"]):
        yield plain(f"{name}.{a}.{b}", "u32", a, b, "u32")
    for types, summed in product(["u32.u32.u32", "s32.s32.s32"], ["", ".add"]):
        yield plain(f"vabsdiff4.{types}{summed}", "u32", "u32", "u32", "u32")
    for kind in WORDS:
        chains = [("add.cc", "addc", ""), ("sub.cc", "subc", "")]
        chains += [("add.cc", f"madc.{part}", ", x") for part in ["lo", "hi"]]
        for first, second, more in chains:
            last = "subc" if first == "sub.cc" else "addc"
            text = (
                f"{first}.{kind} d, c, x; {second}.cc.{kind} d, a, b{more}; {last}.{kind} e, 0, 0;"
            )
            yield Form(text, [kind] * 2, [kind] * 4)
        for part in ["lo", "hi"]:
            yield Form(
                f"mad.{part}.cc.{kind} d, a, b, c; addc.{kind} e, 0, 0;", [kind] * 2, [kind] * 3
            )


def bit_forms():
    for kind in [*BITS, "pred"]:
        yield from (alike(name, kind, 2) for name in ["and", "or", "xor"])
        yield from (alike(name, kind, 1) for name in ["not", "mov"])
    yield from (alike("cnot", kind, 1) for kind in BITS)
    yield from (plain(f"shl.{kind}", kind, kind, "amount") for kind in BITS)
    yield from (plain(f"shr.{kind}", kind, kind, "amount") for kind in BITS + INTEGERS)
    for kind in ["b32", "b64"]:
        yield from (plain(f"{name}.{kind}", "u32", kind) for name in ["popc", "clz"])
        yield alike("brev", kind, 1)
        yield plain(f"bfi.{kind}", kind, kind, kind, "byte", "byte")
    for kind in WORDS:
        yield from (plain(f"{name}.{kind}", "u32", kind) for name in ["bfind", "bfind.shiftamt"])
        yield plain(f"bfe.{kind}", kind, kind, "byte", "byte")
    for mode in ["wrap", "clamp"]:
        yield from (plain(f"shf.{way}.{mode}.b32", "b32", "b32", "b32", "amount") for way in "lr")
        yield plain(f"bmsk.{mode}.b32", "b32", "amount", "amount")
        yield from (plain(f"szext.{mode}.{kind}", kind, kind, "amount") for kind in ["u32", "s32"])
    yield plain("fns.b32", "b32", "b32", "lane", "step")
    yield alike("prmt", "b32", 3)
    for table in [0x1A, 0x80, 0x96, 0xCA, 0xE8]:
        yield Form(f"lop3.b32 d, a, b, c, {table};", ["b32"], ["b32"] * 3)
    for whole, half in [("b32", "b16"), ("b64", "b32")]:
        yield Form(f"mov.{whole} d, {{a, b}};", [whole], [half] * 2)
        yield Form(f"mov.{whole} {{d, e}}, a;", [half] * 2, [whole])
    yield Form("mov.b64 d, {a, b, c, x};", ["b64"], ["b16"] * 4)
    yield Form("mov.b64 {_, d, _, e}, a;", ["b16"] * 2, ["b64"])


def float_forms():
    counts = {"add": 2, "sub": 2, "mul": 2, "fma": 3, "mad": 3, "div": 2, "rcp": 1, "sqrt": 1}
    for (name, count), rounding in product(counts.items(), ROUNDINGS):
        yield alike(name + rounding, "f64", count)
        for flush, limit in product(FTZ, [""] if name in ("div", "rcp", "sqrt") else SAT):
            yield alike(name + rounding + flush + limit, "f32", count)
    for kind in ["f32", "f64", *HALVES, *BRAINS]:
        for flush in FTZ if kind in ["f32", *HALVES] else [""]:
            yield from (alike(name + flush, kind, 1) for name in ["abs", "neg"])
            for name, nan in product(["min", "max"], [""] if kind == "f64" else ["", ".NaN"]):
                yield alike(name + flush + nan, kind, 2)
    for name in ["add", "sub", "mul", "fma"]:
        for kind, flush, limit in product(HALVES, FTZ, SAT):
            yield alike(f"{name}.rn{flush}{limit}", kind, counts[name])
        yield from (alike(f"{name}.rn", kind, counts[name]) for kind in BRAINS)
    yield from (alike("fma.rn.relu", kind, 3) for kind in HALVES + BRAINS)
    for kind in ["f32", "f64"]:
        yield alike("copysign", kind, 2)
        for test in ["finite", "infinite", "number", "notanumber", "normal", "subnormal"]:
            yield plain(f"testp.{test}.{kind}", "pred", kind)


def approximate_forms():
    """Each bound is the manual's, plus the half place that our own rounding may take."""
    tiny = 2**-148  # two places of a subnormal
    for flush in FTZ:
        yield alike(f"div.full{flush}", "f32", 2, (2.5 * ULP, tiny))
        yield alike(f"div.approx{flush}", "f32", 2, (2.5 * ULP, tiny))
        for name, places in [("rcp", 1.5), ("sqrt", 1.5), ("rsqrt", 1.6), ("ex2", 2.5)]:
            yield alike(f"{name}.approx{flush}", "f32", 1, (places * ULP, tiny))
        yield alike(f"lg2.approx{flush}", "f32", 1, (2.5 * ULP, 2**-22))
        for name in ["sin", "cos"]:
            yield plain(f"{name}.approx{flush}.f32", "f32", "angle", error=(0.5 * ULP, 2**-20.5))
    yield alike("tanh.approx", "f32", 1, (2**-11, tiny))
    yield alike("rsqrt.approx", "f64", 1, (2**-51, 0))
    yield from (alike(f"{name}.approx.ftz", "f64", 1, (2**-19, 0)) for name in ["rcp", "rsqrt"])
    for kind in HALVES:
        yield alike("ex2.approx", kind, 1, (2**-9.9 + 2**-11, 2**-24))
        yield alike("tanh.approx", kind, 1, (2**-11, 2**-10.987))
    for kind in BRAINS:
        yield alike("ex2.approx.ftz", kind, 1, (2**-7 + 2**-8, 0))
        yield alike("tanh.approx", kind, 1, (2**-8, 2**-8))


def comparison_forms():
    relations = dict.fromkeys(BITS, ORDERED[:2]) | dict.fromkeys(SIGNED, ORDERED)
    relations |= dict.fromkeys(INTEGERS[:3], [*ORDERED, "lo", "ls", "hi", "hs"])
    relations |= dict.fromkeys(["f32", "f64", "f16", "bf16"], RELATIONS)
    for kind, names in relations.items():
        yield from (plain(f"setp.{name}.{kind}", "pred", kind, kind) for name in names)
    for name in ["eq", "ltu", "ge"]:
        yield from (plain(f"setp.{name}.ftz.{kind}", "pred", kind, kind) for kind in ["f32", "f16"])
        for kind in ["f16x2", "bf16x2"]:
            yield Form(f"setp.{name}.{kind} d|e, a, b;", ["pred"] * 2, [kind] * 2)
            yield from (plain(f"set.{name}.{to}.{kind}", "u32", kind, kind) for to in [kind, "u32"])
        for to, kind in [
            *product(["u32", "s32", "f32"], ["f32", "f64"]),
            ("f16", "f16"),
            ("bf16", "f32"),
        ]:
            yield plain(f"set.{name}.{to}.{kind}", to, kind, kind)
    for joiner, negation in product(["and", "or", "xor"], ["", "!"]):
        yield Form(
            f"setp.lt.{joiner}.s32 d|e, a, b, {negation}c;", ["pred"] * 2, ["s32", "s32", "pred"]
        )
    for kind in [*BITS, "f32", "f64"]:
        yield plain(f"selp.{kind}", kind, kind, kind, "pred")
        for flush, sign in [("", "s32"), ("", "f32"), (".ftz", "f32")]:
            yield plain(f"slct{flush}.{kind}.{sign}", kind, kind, kind, sign)


def holds(to, source):
    """Whether every integer of one type fits in another, in which case .sat is refused."""
    spare = int(to[1:]) - int(source[1:])
    return spare >= 0 if to[0] == source[0] else to[0] == "s" and spare > 0


def conversion_forms():
    def cvt(modifiers, to, source):
        return plain(f"cvt{modifiers}.{to}.{source}", to, source)

    integers = ["u8", "s8", *INTEGERS]
    for to, source in product(integers, integers):
        yield from (cvt(limit, to, source) for limit in ([""] if holds(to, source) else SAT))
    for kind, integer, rounding in product(["f16", "bf16", "f32", "f64"], integers, ROUNDINGS):
        if not (kind == "bf16" and integer.endswith("8")):
            yield from (cvt(rounding, kind, integer), cvt(f"{rounding}i", integer, kind))
    for rounding in ROUNDINGS:
        yield from (cvt(f"{rounding}i", kind, kind) for kind in ["f16", "bf16", "f32", "f64"])
        yield from (cvt(f"{rounding}i.ftz", to, "f32") for to in ["f32", "s32"])
        yield from (
            cvt(rounding, to, source) for to in ["f16", "bf16"] for source in ["f32", "f64"]
        )
        yield from (cvt(rounding + more, "f32", "f64") for more in ["", ".ftz", ".sat"])
    yield from (cvt("", to, source) for to in ["f32", "f64"] for source in ["f16", "bf16"])
    yield from (cvt(flush, "f64", "f32") for flush in FTZ)
    yield from (cvt(more, "f32", "f32") for more in [".ftz", ".sat", ".ftz.sat"])
    yield from (cvt(".sat", "f64", "f64"), cvt(".rn.sat", "f32", "s32"))
    for rounding, relu in product([".rn", ".rz"], ["", ".relu"]):
        for pair in ["f16x2", "bf16x2"]:
            yield plain(f"cvt{rounding}{relu}.{pair}.f32", pair, "f32", "f32")


def memory_forms():
    for space in ["global", "shared", "local"]:
        at = f"[{space}_at]"
        for kind, wide in product(["u8", "s8", "u16", "s16", "u32", "s32"], ["b32", "b64"]):
            yield Form(
                f"st.{space}.b64 {at}, a; ld.{space}.{kind} d, [{space}_at+4];", [wide], ["b64"]
            )
        for kind in ["b8", "b16", "b32"]:
            text = f"st.{space}.b64 {at}, a; st.{space}.{kind} {at}, b; ld.{space}.b64 d, {at};"
            yield Form(text, ["b64"], ["b64"] * 2)
        for kind in ["b8", "b16", "b32"]:
            stored = f"st.{space}.v4.{kind} {at}, {{a, b, c, x}};"
            yield Form(
                f"{stored} ld.{space}.v4.{kind} {{_, e, _, d}}, {at};", ["b32"] * 2, ["b32"] * 4
            )
        text = f"st.{space}.v2.b64 {at}, {{a, b}}; cvta.{space}.u64 d, {space}_at;"
        yield Form(f"{text} isspacep.{space} e, d; ld.b64 d, [d+8];", ["b64", "pred"], ["b64"] * 2)
    updates = [("add", kind) for kind in ["u32", "s32", "u64", "f32", "f64"]]
    updates += [("add.noftz", kind) for kind in HALVES + BRAINS] + [("inc", "u32"), ("dec", "u32")]
    updates += [*product(["min", "max"], WORDS), *product(["and", "or", "xor", "exch"], BITS[1:])]
    for space, (name, kind) in product(["global", "shared"], [*updates, *product(["cas"], BITS)]):
        # Against the manual, CUDA 13.0 leaves the upper half of these unchanged on an H100.
        if space == "shared" and kind.endswith("x2"):
            continue
        at, word = f"[{space}_at]", f"{space}.b{32 if 'x2' in kind else kind[-2:]}"
        update = f"{space}.{name}.{kind}"
        texts = [f"atom.{update} d, {at}, b{', c' if name == 'cas' else ''};"]
        texts += [] if name in ("exch", "cas") else [f"red.{update} {at}, b; ld.{word} d, {at};"]
        for text in texts:
            yield Form(f"st.{word} {at}, a; {text} ld.{word} e, {at};", [kind] * 2, [kind] * 3)


def collective_forms():
    for mode in ["up", "down", "bfly", "idx"]:
        text = f"shfl.sync.{mode}.b32 d|e, a, b, c, -1;"
        yield Form(text, ["b32", "pred"], ["b32", "amount", "segment"])
    for mode in ["all.pred", "any.pred", "uni.pred", "ballot.b32"]:
        result = mode.split(".")[1]
        yield from (
            Form(f"vote.sync.{mode} d, {sign}a, -1;", [result], ["vote"]) for sign in ["", "!"]
        )
    for bits in [32, 64]:
        yield Form(f"match.any.sync.b{bits} d, a, -1;", ["b32"], [f"few{bits}"])
        yield Form(f"match.all.sync.b{bits} d|e, a, -1;", ["b32", "pred"], [f"few{bits}"])
    for name, kind in [
        *product(["add", "min", "max"], WORDS[:2]),
        *product(["and", "or", "xor"], ["b32"]),
    ]:
        yield Form(f"redux.sync.{name}.{kind} d, a, -1;", [kind], [kind])
    yield Form("elect.sync d|e, -1;", ["b32", "pred"], [])
    masks = [f"lanemask_{name}" for name in ["eq", "lt", "le", "gt", "ge"]]
    for name in ["laneid", "tid.x", "ntid.x", "ctaid.x", "nctaid.x", "nctaid.z", *masks]:
        yield Form(f"mov.u32 d, %{name};", ["u32"], [])


def all_forms():
    families = [integer_forms, bit_forms, float_forms, approximate_forms, comparison_forms]
    families += [conversion_forms, memory_forms, collective_forms]
    return [form for family in families for form in family()]
