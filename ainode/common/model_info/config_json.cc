#include "ainode/common/model_info/config_json.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "ainode/common/base/error.h"

namespace ainode {

using Json = nlohmann::json;

namespace {

// Printing and copying recurse. The parser's own callback would take quadratic time.
void check_depth(std::string_view text, const std::string& source) {
  constexpr int kDeepest = 32;
  int depth = 0;
  bool is_in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"') is_in_string = !is_in_string;
    if (text[i] == '\\') ++i;
    if (is_in_string || i == text.size()) continue;
    if (text[i] == '[' || text[i] == '{') ++depth;
    if (text[i] == ']' || text[i] == '}') --depth;
    if (depth > kDeepest) fail_invalid("{} is nested over {} deep", source, kDeepest);
  }
}

}  // namespace

ConfigJson ConfigJson::parse(std::string_view text, std::string source) {
  check_depth(text, source);
  auto object = std::make_shared<Json>();
  try {
    *object = Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string_view detail = error.what();
    fail_invalid("{} is not valid JSON:{}", source, detail.substr(detail.find(']') + 1));
  }
  if (!object->is_object())
    fail_invalid("{} must be a JSON object, such as {{\"key\": 1}}", source);
  return {std::move(object), std::move(source)};
}

std::vector<std::string> ConfigJson::keys() const {
  std::vector<std::string> names;
  for (const auto& item : object_->items()) names.push_back(item.key());
  return names;
}

bool ConfigJson::has(const std::string& key) const {
  return object_->contains(key) && !object_->at(key).is_null();
}

const Json& ConfigJson::at(const std::string& key) const {
  if (!has(key)) fail_invalid("{} has no '{}'", source_, key);
  return object_->at(key);
}

std::string ConfigJson::json_text(const std::string& key) const {
  return at(key).dump(-1, ' ', /*ensure_ascii=*/true);
}

void ConfigJson::reject(const std::string& key, std::string_view expected) const {
  constexpr size_t kLongestShown = 80;
  fail_invalid("{}: '{}' must be {}, but it is {}", source_, key, expected,
               json_text(key).substr(0, kLongestShown));
}

ConfigJson ConfigJson::object(const std::string& key) const {
  if (!at(key).is_object()) reject(key, "an object");
  return {{object_, &at(key)}, formatted("{}, under '{}'", source_, key)};
}

std::vector<ConfigJson> ConfigJson::objects(const std::string& key) const {
  std::vector<ConfigJson> items;
  for (const Json& item : at(key)) {
    if (!item.is_object()) reject(key, "a list of objects");
    items.push_back({{object_, &item}, formatted("{}, under '{}'", source_, key)});
  }
  return items;
}

bool ConfigJson::boolean(const std::string& key) const {
  if (!at(key).is_boolean()) reject(key, "true or false");
  return at(key);
}

std::string ConfigJson::text(const std::string& key) const {
  if (!at(key).is_string()) reject(key, "a string");
  return at(key);
}

int64_t ConfigJson::integer(const std::string& key, int64_t lowest, int64_t highest) const {
  const Json& value = at(key);
  if (!value.is_number_integer() || value.get<int64_t>() < lowest ||
      value.get<int64_t>() > highest) {
    reject(key, formatted("a whole number from {} to {}", lowest, highest));
  }
  return value;
}

double ConfigJson::number(const std::string& key, double lowest, double highest) const {
  const Json& value = at(key);
  if (!value.is_number() || value.get<double>() < lowest || value.get<double>() > highest) {
    reject(key, formatted("a number from {:.12g} to {:.12g}", lowest, highest));
  }
  return value;
}

template <typename Item, typename Check>
std::vector<Item> ConfigJson::list(const std::string& key, std::string_view expected,
                                   Check is_item) const {
  const Json& value = at(key);
  if (!value.is_array() || !std::all_of(value.begin(), value.end(), is_item)) reject(key, expected);
  return value.get<std::vector<Item>>();
}

std::vector<std::string> ConfigJson::texts(const std::string& key) const {
  return list<std::string>(key, "a list of strings",
                           [](const Json& item) { return item.is_string(); });
}

std::vector<int64_t> ConfigJson::sizes(const std::string& key) const {
  return list<int64_t>(key, "a list of sizes", [](const Json& item) {
    return item.is_number_integer() && item.get<int64_t>() >= 0;
  });
}

std::vector<double> ConfigJson::numbers(const std::string& key) const {
  return list<double>(key, "a list of numbers", [](const Json& item) { return item.is_number(); });
}

}  // namespace ainode
