#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ainode/common/base/error.h"

namespace ainode {

// One table of a TOML file. Every Error that it throws gives the file, the line and the key.
class ConfigTable {
 public:
  using Keys = std::vector<std::string_view>;

  // Each of these three refuses a key that is not among `keys`, and names the nearest that is.
  static ConfigTable parse(std::string_view text, std::string source, const Keys& keys);
  // [name]; empty when absent.
  ConfigTable table(std::string_view name, const Keys& keys) const;
  // [[name]]
  std::vector<ConfigTable> tables(std::string_view name, const Keys& keys) const;

  bool has(std::string_view key) const;
  std::optional<std::string> text(std::string_view key) const;
  std::vector<std::string> texts(std::string_view key) const;
  // Absolute, or empty when absent.
  std::string path(std::string_view key) const;
  // A relative path starts at the file's folder.
  std::string beside_file(std::string_view path) const;
  // Text that no error quotes.
  std::optional<std::string> secret(std::string_view key) const;
  std::optional<bool> boolean(std::string_view key) const;
  std::optional<int64_t> integer(std::string_view key, int64_t lowest, int64_t highest) const;
  std::optional<double> number(std::string_view key, double lowest, double highest) const;
  // "2GiB", or "60%" of `whole_bytes`.
  std::optional<int64_t> bytes(std::string_view key, int64_t whole_bytes) const;

  // The text of `key` through `parse`, whose Error is given the line.
  template <typename Parse>
  auto parsed(std::string_view key, const Parse& parse_text) const {
    using Result = std::optional<decltype(parse_text(std::string()))>;
    const std::optional<std::string> value = text(key);
    try {
      return value ? Result(parse_text(*value)) : std::nullopt;
    } catch (const Error& error) {
      reject(key, formatted("{}: {}", key, error.what()));
    }
  }

  // At the line of `key`, or of the table if it has no such key.
  [[noreturn]] void reject(std::string_view key, std::string_view message) const;

 private:
  struct Place;
  ConfigTable(std::shared_ptr<const Place> place, const Keys& keys);
  [[noreturn]] void reject_value(std::string_view key, std::string_view expected) const;

  std::shared_ptr<const Place> place_;
};

}  // namespace ainode
