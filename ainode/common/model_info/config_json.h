#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace ainode {

// A JSON object from an untrusted file, such as a config.json. A value that is absent, of the wrong
// type or out of range throws an Error that names the source and the key.
class ConfigJson {
 public:
  static ConfigJson parse(std::string_view text, std::string source);

  std::vector<std::string> keys() const;
  bool has(const std::string& key) const;
  // The value as compact JSON, for a key that may have several types.
  std::string json_text(const std::string& key) const;

  ConfigJson object(const std::string& key) const;
  bool boolean(const std::string& key) const;
  bool boolean_or(const std::string& key, bool if_absent) const {
    return has(key) ? boolean(key) : if_absent;
  }
  std::string text(const std::string& key) const;
  int64_t integer(const std::string& key, int64_t lowest, int64_t highest) const;
  double number(const std::string& key, double lowest, double highest) const;
  std::vector<ConfigJson> objects(const std::string& key) const;
  std::vector<std::string> texts(const std::string& key) const;
  std::vector<int64_t> sizes(const std::string& key) const;
  std::vector<double> numbers(const std::string& key) const;

  // Throws "SOURCE: KEY must be `expected`, but it is VALUE".
  [[noreturn]] void reject(const std::string& key, std::string_view expected) const;

 private:
  ConfigJson(std::shared_ptr<const nlohmann::json> object, std::string source)
      : object_(std::move(object)), source_(std::move(source)) {}
  const nlohmann::json& at(const std::string& key) const;
  template <typename Item, typename Check>
  std::vector<Item> list(const std::string& key, std::string_view expected, Check is_item) const;

  std::shared_ptr<const nlohmann::json> object_;
  std::string source_;
};

}  // namespace ainode
