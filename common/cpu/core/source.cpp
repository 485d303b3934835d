#include "cpu/core/source.h"

#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <fstream>

#include "base/symbols.h"

namespace cudacpu {
namespace {

constexpr int longest_signature = 12;  // in lines

bool is_in_name(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

std::string without_comments(std::string text) {
  for (const auto& [open, close] : {std::pair("/*", "*/"), std::pair("//", "\n")}) {
    for (std::size_t at = text.find(open); at != std::string::npos; at = text.find(open, at)) {
      const std::size_t end = text.find(close, at);
      text.erase(at, end == std::string::npos ? end : end + std::string(close).size() - at);
    }
  }
  return text;
}

}  // namespace

std::string relative(const std::string& place) {
  char folder[4096];
  if (getcwd(folder, sizeof folder) == nullptr) return place;
  const std::string here = std::string(folder) + "/";
  std::string direct = place;
  // A build in a folder of its own names its sources by way of that folder.
  if (const std::size_t climb = place.rfind("/../"); climb != std::string::npos) {
    if (realpath(place.substr(0, climb + 3).c_str(), folder) != nullptr)
      direct = folder + place.substr(climb + 3);
  }
  return direct.rfind(here, 0) == 0 ? direct.substr(here.size()) : direct;
}

std::string file_of(const std::string& place) { return place.substr(0, place.rfind(':')); }

int line_number(const std::string& place) {
  return static_cast<int>(std::strtol(place.c_str() + place.rfind(':') + 1, nullptr, 10));
}

std::string line_text(const std::string* place, const std::string* beside) {
  if (file_of(*place) != file_of(*beside)) return relative(*place);
  return "line " + std::to_string(line_number(*place));
}

std::string source_at(const std::string& place, int lines) {
  std::ifstream file(file_of(place));
  const int first = line_number(place);
  std::string text;
  std::string line;
  for (int number = 1; number < first + lines && std::getline(file, line); ++number) {
    if (number >= first) text += line + "\n";
  }
  return text;
}

bool may_return_at(const std::string& place) {
  constexpr int longest_statement = 400;  // in lines
  const std::string text = without_comments(source_at(place, longest_statement));
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text.compare(at, 6, "return") == 0) return true;
    const char c = text[at];
    depth = std::max(0, depth + (c == '(' || c == '{' ? 1 : c == ')' || c == '}' ? -1 : 0));
    if (depth != 0 || (c != ';' && c != '}') || at < text.find('\n') - 1) continue;
    const std::size_t next = text.find_first_not_of(" \t\r\n", at + 1);
    if (next == std::string::npos || text.compare(next, 4, "else") != 0) return false;
  }
  return true;
}

std::vector<std::string> names_at(const std::string& place) {
  std::vector<std::string> names(1);
  for (const char c : source_at(place, 1)) {
    if (is_in_name(c)) {
      names.back() += c;
    } else if (!names.back().empty()) {
      names.emplace_back();
    }
  }
  return names;
}

std::string parameter_name(const std::string& place, const std::string& function,
                           std::size_t position) {
  const std::string text = without_comments(source_at(place, longest_signature));
  std::size_t open = std::string::npos;
  for (const char* bracket : {"(", " ("}) open = std::min(open, text.find(function + bracket));
  if (open == std::string::npos) return "";
  const std::string list =
      course::split_outside_brackets(text.substr(text.find('(', open) + 1), ")")[0];
  const std::vector<std::string> parameters = course::split_outside_brackets(list, ",");
  if (position >= parameters.size()) return "";
  std::string declaration =
      parameters[position].substr(0, parameters[position].find_first_of("[="));
  while (!declaration.empty() && !is_in_name(declaration.back())) declaration.pop_back();
  std::size_t start = declaration.size();
  while (start > 0 && is_in_name(declaration[start - 1])) --start;
  return declaration.substr(start);
}

}  // namespace cudacpu
