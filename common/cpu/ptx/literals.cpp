#include "cpu/ptx/literals.h"

#include <charconv>
#include <cstdlib>

#include "base/bits.h"

namespace cudacpu::ptx {
namespace {

using course::same_bits;

Term unsigned_number(Lexer& lexer) {
  std::string_view digits = lexer.expect(Lexer::number);
  if (digits.find('.') != std::string_view::npos) {
    const double value = std::strtod(std::string(digits).c_str(), nullptr);
    return {Term::f64, 0, same_bits<std::uint64_t>(value)};
  }
  if (digits.back() == 'U') digits.remove_suffix(1);
  Term number;
  int base = digits[0] == '0' ? 8 : 10;
  if (const int letter = digits.size() > 2 && base == 8 ? digits[1] | ' ' : 0; letter >= 'a') {
    number.kind = letter == 'f' ? Term::f32 : letter == 'd' ? Term::f64 : Term::integer;
    base = letter == 'b' ? 2 : 16;
    digits.remove_prefix(2);
  }
  const char* end = digits.data() + digits.size();
  const std::from_chars_result read = std::from_chars(end - digits.size(), end, number.value, base);
  if (read.ec != std::errc() || read.ptr != end) lexer.fail("a number is malformed");
  return number;
}

}  // namespace

std::optional<Type> type_named(std::string_view name) {
  if (name == "pred") return Type{Type::predicate, 32};
  Type type;
  if (name.size() > 2 && name.substr(name.size() - 2) == "x2") {
    type.count = 2;
    name.remove_suffix(2);
  }
  if (name == "bf16") return Type{Type::brain_float, 16, type.count};
  const std::size_t kind = name.empty() ? 4 : std::string_view("busf").find(name[0]);
  if (kind >= 4) return std::nullopt;
  type.kind = static_cast<Type::Kind>(kind);
  name.remove_prefix(1);
  type.bits = name == "8" ? 8 : name == "16" ? 16 : name == "32" ? 32 : name == "64" ? 64 : 0;
  if (name == "128" && type.kind == Type::untyped) type.bits = 128;
  const bool exists =
      type.bits >= (type.is_float() ? 16 : 8) && (type.count == 1 || type.bits == 16);
  return exists ? std::optional(type) : std::nullopt;
}

Term read_number(Lexer& lexer) {
  const bool negative = lexer.accept("-");
  Term number = unsigned_number(lexer);
  if (negative && number.kind == Term::integer) {
    number.value = -number.value;
  } else if (negative) {
    number.value ^= std::uint64_t{1} << (number.kind == Term::f32 ? 31 : 63);
  }
  return number;
}

std::size_t read_count(Lexer& lexer, std::size_t most) {
  const Term number = unsigned_number(lexer);
  if (number.kind != Term::integer || number.value > most) lexer.fail("a count is out of range");
  return number.value;
}

std::uint64_t read_offset(Lexer& lexer) {
  std::uint64_t sum = 0;
  while (lexer.accept("+") || lexer.peek() == "-") sum += read_number(lexer).value;
  return sum;
}

std::string read_string(Lexer& lexer) {
  const std::string_view quoted = lexer.expect(Lexer::string);
  const char* last = &quoted.back();
  std::string text;
  for (const char* at = quoted.data() + 1; at < last; ++at) {
    unsigned octal = 0;
    const bool escaped = *at == '\\';
    if (escaped) ++at;
    if (escaped && last - at >= 3 && std::from_chars(at, at + 3, octal, 8).ptr == at + 3) {
      text += static_cast<char>(octal);
      at += 2;
    } else {
      text += *at;
    }
  }
  return text;
}

std::uint64_t bits_as(const Term& number, Type type) {
  if (type.kind == Type::predicate) return number.value == 0 ? 0 : ~0U;
  if (type.kind != Type::floating || type.bits == 16 || number.kind == Term::integer ||
      (number.kind == Term::f32) == (type.bits == 32)) {
    return number.value;
  }
  if (type.bits == 64) {
    return same_bits<std::uint64_t, double>(same_bits<float, std::uint32_t>(number.value));
  }
  return same_bits<std::uint32_t>(static_cast<float>(same_bits<double>(number.value)));
}

}  // namespace cudacpu::ptx
