// Floating-point arithmetic. What a GPU only approximates is computed in full here, which is inside
// the manual's error and may differ from a GPU in the last bits.
#include "cpu/engine/instructions/elements.h"
#include "cpu/engine/instructions/families.h"
#include "cpu/engine/instructions/float_formats.h"
#include "cpu/engine/instructions/operations.h"

namespace cudacpu {
namespace {

template <class T>
T float_sum(T a, T b) {
  return canonical(a + b);
}
template <class T>
T float_difference(T a, T b) {
  return canonical(a - b);
}
template <class T>
T float_product(T a, T b) {
  return canonical(a * b);
}
template <class T>
T float_quotient(T a, T b) {
  return canonical(a / b);
}
template <class T>
T fused(T a, T b, T c) {
  return canonical(std::fma(a, b, c));
}
template <class T>
T negated(T a) {
  return canonical(-a);
}
template <class T>
T magnitude(T a) {
  return canonical(std::fabs(a));
}
template <class T>
T with_sign(T sign, T a) {
  return std::copysign(a, sign);
}
template <class T>
T reciprocal(T a) {
  return canonical(1 / a);
}
template <class T>
T root(T a) {
  return canonical(std::sqrt(a));
}
template <class T>
T reciprocal_root(T a) {
  return canonical(static_cast<T>(1 / std::sqrt(double{a})));
}
template <class T>
T power_of_2(T a) {
  return canonical(std::exp2(a));
}
// Every expf comes to this, so it is written to vectorise. The series is exact to 11 digits.
template <>
float power_of_2(float a) {
  constexpr double shifter = 0x1.8p52;  // beside it, a number has no room for a fraction
  constexpr double ln_2 = 0.6931471805599453;
  const u32 is_huge = to_lane(std::fabs(a) > 200);
  const double x = same_bits<float>((same_bits<u32>(a) & (~is_huge | 1U << 31)) |
                                    (same_bits<u32>(200.0F) & is_huge));
  const double shifted = x + shifter;
  const double rest = (x - (shifted - shifter)) * ln_2;
  constexpr auto coefficients = [] {
    std::array<double, 10> each = {1};
    for (std::size_t i = 1; i < each.size(); ++i) each[i] = each[i - 1] / static_cast<double>(i);
    return each;
  }();
  double series = 0;
#pragma GCC unroll 10
  for (int i = 9; i >= 0; --i) series = std::fma(series, rest, coefficients[i]);
  const auto whole_power = same_bits<double>((same_bits<u64>(shifted) + 1023) << 52);
  return canonical(static_cast<float>(series * whole_power));
}

template <class T>
T logarithm(T a) {
  return canonical(std::log2(a));
}
template <class T>
T sine(T a) {
  return canonical(std::sin(a));
}
template <class T>
T cosine(T a) {
  return canonical(std::cos(a));
}
template <class T>
T hyperbolic_tangent(T a) {
  return canonical(std::tanh(a));
}

// A number beats a NaN, and -0 is less than 0.
template <class T>
T float_smaller(T a, T b) {
  return canonical(std::isnan(a) || b < a || (b == a && std::signbit(b)) ? b : a);
}

template <class T>
T float_larger(T a, T b) {
  return canonical(std::isnan(a) || b > a || (b == a && std::signbit(a)) ? b : a);
}

template <class T>
T unless_nan(T result, T a, T b) {
  return std::isunordered(a, b) ? canonical(a + b) : result;
}

// The product of two halves is exact in a double.
double fused_halves(double a, double b, double c) { return sum_rounded_to_odd(a * b, c); }

// It multiplies by the reciprocal, which is 0 for the largest divisors.
float quick_quotient(float a, float b) {
  return canonical(std::fabs(b) > 0x1p126F ? a * std::copysign(0.0F, b) : a / b);
}

double flush_subnormal_double(double a) { return zero_below(a, 0x1p-1022); }

// A double's first guess has, and is made from, only the upper 32 bits.
double upper_word(double a) {
  return flush_subnormal_double(same_bits<double>(same_bits<u64>(a) >> 32 << 32));
}

// A GPU flushes a result that would be subnormal if exponents had no limit, even where it rounds up
// to the smallest normal number. The same result at a larger scale shows which those are.
constexpr float scale = 0x1p64F;
float scaled(float a) { return a * scale; }
float unless_tiny(float result, float larger_result) {
  return std::fabs(larger_result) < 0x1p-126F * scale ? std::copysign(0.0F, result) : result;
}
double unless_tiny_half(double exact) { return zero_below(exact, 0x1.ffep-15); }

struct Operation {
  LaneFunction function = nullptr;
  int operands = 1;
};

Operation float_operation(std::string_view name, Type type, bool approximate) {
  if (name == "add") return {BY_FLOAT(type, float_sum), 2};
  if (name == "sub") return {BY_FLOAT(type, float_difference), 2};
  if (name == "mul") return {BY_FLOAT(type, float_product), 2};
  if (name == "fma" || name == "mad")
    return {type.bits == 16 ? lanewise<fused_halves> : BY_FLOAT(type, fused), 3};
  if (name == "div")
    return {
        approximate && type.bits == 32 ? lanewise<quick_quotient> : BY_FLOAT(type, float_quotient),
        2};
  if (name == "min") return {BY_FLOAT(type, float_smaller), 2};
  if (name == "max") return {BY_FLOAT(type, float_larger), 2};
  if (name == "copysign") return {BY_FLOAT(type, with_sign), 2};
  if (name == "neg") return {BY_FLOAT(type, negated)};
  if (name == "abs") return {BY_FLOAT(type, magnitude)};
  if (name == "rcp") return {BY_FLOAT(type, reciprocal)};
  if (name == "sqrt") return {BY_FLOAT(type, root)};
  if (name == "rsqrt") return {BY_FLOAT(type, reciprocal_root)};
  if (name == "ex2") return {BY_FLOAT(type, power_of_2)};
  if (name == "lg2") return {BY_FLOAT(type, logarithm)};
  if (name == "sin") return {BY_FLOAT(type, sine)};
  if (name == "cos") return {BY_FLOAT(type, cosine)};
  if (name == "tanh") return {BY_FLOAT(type, hyperbolic_tangent)};
  return {};
}

Slot flush_tiny(Emitter& e, Type type, Operation operation, std::array<Slot, 3> in, int rounding,
                Slot result) {
  if (type.bits == 16) return e.apply(lanewise<unless_tiny_half>, result);
  in[0] = e.apply(lanewise<scaled>, in[0]);
  if (operation.operands == 3) in[2] = e.apply(lanewise<scaled>, in[2]);
  return e.apply(lanewise<unless_tiny>, result,
                 e.round_by(rounding, e.apply(operation.function, in[0], in[1], in[2])));
}

}  // namespace

bool decode_floating(Emitter& e) {
  const Type type = e.take_type();
  const Operation operation =
      float_operation(e.opcode(), type, e.take_one({"full", "approx"}) == 1);
  if (operation.function == nullptr) return false;
  require(static_cast<int>(e.operand_count()) == 1 + operation.operands);
  const FloatRules rules(e);
  const bool keeps_nan = e.take("NaN");
  const bool first_guess = type.bits == 64 && rules.flushes;
  write_elements(e, type, [&](int element) {
    std::array<Slot, 3> in = {};
    for (int i = 0; i < operation.operands; ++i)
      in[i] = read_element(e, 1 + i, type, element, rules.flushes);
    if (first_guess) in[0] = e.apply(lanewise<upper_word>, in[0]);
    Slot result = e.round_by(rules.rounding, e.apply(operation.function, in[0], in[1], in[2]));
    if (first_guess) result = e.apply(lanewise<upper_word>, result);
    if (rules.flushes && type.kind == Type::floating && e.is({"mul", "fma", "mad", "div"})) {
      result = flush_tiny(e, type, operation, in, rules.rounding, result);
    }
    if (keeps_nan) result = e.apply(BY_FLOAT(type, unless_nan), result, in[0], in[1]);
    return finish_float(e, type, result, rules);
  });
  return true;
}

}  // namespace cudacpu
