#include "model/card.h"

#include <cerrno>
#include <cmath>
#include <cstring>
#include <fstream>

namespace course::model {

// The text of a file in model/cards, or null. The build writes this function.
extern "C" const char* labs_shipped_card(const char* name);

namespace {

constexpr std::size_t most_card_bytes = 1 << 20;

std::string read_card_file(const std::string& path) {
  std::string content(most_card_bytes + 1, '\0');
  std::ifstream file(path);
  if (!file) {
    throw std::runtime_error(std::string("it is neither h100 nor h200, and as a file: ") +
                             std::strerror(errno));
  }
  content.resize(file.read(content.data(), most_card_bytes + 1).gcount());
  if (content.size() > most_card_bytes) throw std::runtime_error("a card file has at most 1 MiB");
  return content;
}

bool is_curve(const Curve& curve) {
  const auto& [bytes, values] = curve;
  return !bytes.empty() && bytes.size() == values.size() && bytes[0] > 0 &&
         std::adjacent_find(bytes.begin(), bytes.end(), std::greater_equal<>()) == bytes.end() &&
         std::all_of(values.begin(), values.end(), [](double v) { return v >= 0 && v < 1e15; });
}

template <class T>
void require_complete(const T& value, const std::string& name) {
  if constexpr (std::is_same_v<T, Curve>) {
    if (!is_curve(value))
      throw std::runtime_error(name + " should list rising bytes, and a value for each");
  } else if constexpr (std::is_same_v<T, double>) {
    if (!(value > 0 && value < 1e15))
      throw std::runtime_error(name + " should be a number above 0");
  } else if constexpr (std::is_class_v<T> && !std::is_same_v<T, std::string>) {
    value.each_member([&](const char* key, const auto& member) {
      require_complete(member, name.empty() ? key : name + "." + key);
    });
  }
}

}  // namespace

Card load_card(const std::string& choice) {
  const char* shipped = labs_shipped_card(choice.c_str());
  const Json json = Json::parse(shipped != nullptr ? shipped : read_card_file(choice));
  if (json.find("chip") == nullptr)
    throw std::runtime_error("this is not a card file; scripts/lab calibrate writes one");
  Card card;
  from_json(json, card);
  if (card.schema > card_schema) {
    throw std::runtime_error("it has format version " + std::to_string(card.schema) +
                             ", which is newer than this program: update the labs");
  }
  require_complete(card, "");
  return card;
}

}  // namespace course::model
