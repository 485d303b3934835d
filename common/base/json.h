// Just enough JSON to write results and read them back.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace course {

struct Json {
  enum class Type { null, boolean, number, string, array, object };

  Type type = Type::null;
  double number = 0;  // also a boolean's 0 or 1
  std::string string = {};
  std::vector<std::string> keys = {};  // of an object, in step with items
  std::vector<Json> items = {};

  const Json* find(const std::string& key) const;
  void set(const std::string& key, Json value);
  std::string dump() const;

  // Throws std::runtime_error, naming the line.
  static Json parse(const std::string& text);
};

}  // namespace course
