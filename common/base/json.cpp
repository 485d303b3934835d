#include "base/json.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>

namespace course {
namespace {

// The length of the well-formed UTF-8 character at `at`, or 0. Programs print anything.
std::size_t utf8_length(const std::string& text, std::size_t at) {
  const auto byte = [&](std::size_t i) {
    return at + i < text.size() ? static_cast<unsigned char>(text[at + i]) : 0;
  };
  const int lead = byte(0);
  if (lead < 0x80) return 1;
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const int low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  const int high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  const std::size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  for (std::size_t i = 2; i < length; ++i) {
    if ((byte(i) & 0xC0) != 0x80) return 0;
  }
  return byte(1) >= low && byte(1) <= high ? length : 0;
}

std::string json_string(const std::string& text) {
  std::string out = "\"";
  for (std::size_t at = 0; at < text.size();) {
    const char c = text[at];
    const std::size_t length = utf8_length(text, at);
    if (length == 0) {
      out += "\xEF\xBF\xBD";
    } else if (c == '"' || c == '\\') {
      out += {'\\', c};
    } else if (static_cast<unsigned char>(c) < 0x20) {
      char escape[8];
      std::snprintf(escape, sizeof escape, "\\u%04x", c);
      out += c == '\n' ? "\\n" : escape;
    } else {
      out.append(text, at, length);
    }
    at += std::max<std::size_t>(length, 1);
  }
  return out + '"';
}

class JsonParser {
 public:
  explicit JsonParser(const std::string& text) : text_(text) {}

  Json document() {
    accept("\xEF\xBB\xBF");  // a byte order mark
    Json root = value(0);
    skip_spaces();
    if (at_ < text_.size()) fail("the end of the file");
    return root;
  }

 private:
  [[noreturn]] void fail(const std::string& wanted) const {
    const std::string before = text_.substr(0, at_);
    const auto line = 1 + std::count(before.begin(), before.end(), '\n');
    throw std::runtime_error("not valid JSON: line " + std::to_string(line) +
                             (at_ < text_.size() ? " lacks " : " is cut off before ") + wanted);
  }

  void skip_spaces() { at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size()); }

  bool accept(const char* word) {
    skip_spaces();
    if (text_.compare(at_, std::strlen(word), word) != 0) return false;
    at_ += std::strlen(word);
    return true;
  }

  void demand(const char* word) {
    if (!accept(word)) fail(std::string("a ") + word);
  }

  Json value(int depth) {
    constexpr int deepest = 64;
    if (depth > deepest) fail("an end to its nesting");
    if (accept("{")) return container(Json::Type::object, "}", depth);
    if (accept("[")) return container(Json::Type::array, "]", depth);
    if (accept("\"")) return {Json::Type::string, 0, rest_of_string()};
    if (accept("true")) return {Json::Type::boolean, 1};
    if (accept("false")) return {Json::Type::boolean, 0};
    if (accept("null")) return {};
    char* end = nullptr;
    const double number = std::strtod(text_.c_str() + at_, &end);
    if (end == text_.c_str() + at_ || !std::isfinite(number)) fail("a value");
    at_ = end - text_.c_str();
    return {Json::Type::number, number};
  }

  Json container(Json::Type type, const char* closer, int depth) {
    Json result{type};
    if (accept(closer)) return result;
    do {
      if (type == Json::Type::object) {
        demand("\"");
        result.keys.push_back(rest_of_string());
        demand(":");
      }
      result.items.push_back(value(depth + 1));
    } while (accept(","));
    demand(closer);
    return result;
  }

  char next() {
    if (at_ >= text_.size()) fail("a closing quote");
    return text_[at_++];
  }

  unsigned long hex4() {
    const char digits[] = {next(), next(), next(), next(), '\0'};
    return std::strtoul(digits, nullptr, 16);
  }

  std::string escaped_character() {
    unsigned long code = hex4();
    if (code >= 0xD800 && code < 0xDC00 && accept("\\u")) {
      code = 0x10000 + ((code - 0xD800) << 10) + (hex4() & 0x3FF);
    }
    const int extra = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    constexpr unsigned leads[] = {0, 0xC0, 0xE0, 0xF0};
    std::string bytes(1, static_cast<char>(leads[extra] | code >> (6 * extra)));
    for (int i = extra - 1; i >= 0; --i)
      bytes += static_cast<char>(0x80 | (code >> (6 * i) & 0x3F));
    return bytes;
  }

  std::string rest_of_string() {
    const std::string letters = "bfnrt";
    std::string out;
    for (char c = next(); c != '"'; c = next()) {
      if (c != '\\') {
        out += c;
        continue;
      }
      c = next();
      if (c == 'u') {
        out += escaped_character();
      } else {
        out += letters.find(c) == std::string::npos ? c : "\b\f\n\r\t"[letters.find(c)];
      }
    }
    return out;
  }

  const std::string& text_;
  std::size_t at_ = 0;
};

}  // namespace

const Json* Json::find(const std::string& key) const {
  const auto found = std::find(keys.begin(), keys.end(), key);
  return found == keys.end() ? nullptr : &items[found - keys.begin()];
}

void Json::set(const std::string& key, Json value) {
  keys.push_back(key);
  items.push_back(std::move(value));
}

std::string Json::dump() const {
  if (type == Type::string) return json_string(string);
  if (type == Type::boolean) return number != 0 ? "true" : "false";
  if (type == Type::null || !std::isfinite(number)) return "null";
  if (type == Type::number) {
    char digits[32];
    std::snprintf(digits, sizeof digits, number == std::floor(number) ? "%.17g" : "%.7g", number);
    return digits;
  }
  std::string out;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (i > 0) out += ", ";
    out += (type == Type::object ? json_string(keys[i]) + ": " : "") + items[i].dump();
  }
  return type == Type::object ? "{" + out + "}" : "[" + out + "]";
}

Json Json::parse(const std::string& text) { return JsonParser(text).document(); }

}  // namespace course
