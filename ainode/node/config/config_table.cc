#include "ainode/node/config/config_table.h"

#include <toml++/toml.h>
#include <algorithm>
#include <cmath>
#include <filesystem>
#include <sstream>

#include "ainode/common/base/units.h"
#include "ainode/common/os/file.h"
#include "ainode/common/os/paths.h"

namespace ainode {

struct ConfigTable::Place {
  // Shares the ownership of the whole document.
  std::shared_ptr<const toml::table> table;
  std::string source;
  // " under [node]"
  std::string heading;
};

ConfigTable::ConfigTable(std::shared_ptr<const Place> place, const Keys& keys)
    : place_(std::move(place)) {
  for (const auto& [key, value] : *place_->table) {
    if (std::ranges::count(keys, key.str()) > 0) continue;
    reject(key.str(), formatted("unknown key '{}'{}; the nearest is '{}' (of {})", key.str(),
                                place_->heading, nearest_name(key.str(), keys), join(keys)));
  }
}

ConfigTable ConfigTable::parse(std::string_view text, std::string source, const Keys& keys) {
  try {
    auto document = std::make_shared<const toml::table>(toml::parse(text));
    return {std::make_shared<Place>(Place{std::move(document), std::move(source)}), keys};
  } catch (const toml::parse_error& error) {
    fail_invalid(
        "{}:{}: not valid TOML: {}. Text needs quotes, as in memory = \"2GiB\", and the file must "
        "be UTF-8",
        source, error.source().begin.line, error.description());
  }
}

ConfigTable ConfigTable::table(std::string_view name, const Keys& keys) const {
  static const toml::table empty;
  const toml::table* found = has(name) ? place_->table->get_as<toml::table>(name) : &empty;
  if (found == nullptr) reject(name, formatted("{} must be a table; write [{}]", name, name));
  return {std::make_shared<Place>(
              Place{{place_->table, found}, place_->source, formatted(" under [{}]", name)}),
          keys};
}

std::vector<ConfigTable> ConfigTable::tables(std::string_view name, const Keys& keys) const {
  if (!has(name)) return {};
  const toml::array* array = place_->table->get_as<toml::array>(name);
  if (array == nullptr || (!array->empty() && !array->is_array_of_tables())) {
    reject(name, formatted("{} must be a list of tables; write [[{}]]", name, name));
  }
  std::vector<ConfigTable> found;
  for (const toml::node& item : *array) {
    found.push_back(
        {std::make_shared<Place>(Place{
             {place_->table, item.as_table()}, place_->source, formatted(" under [[{}]]", name)}),
         keys});
  }
  return found;
}

bool ConfigTable::has(std::string_view key) const { return place_->table->contains(key); }

std::optional<std::string> ConfigTable::text(std::string_view key) const {
  std::optional<std::string> value = (*place_->table)[key].value_exact<std::string>();
  if (has(key) && !value) reject_value(key, "text in quotes");
  return value;
}

std::string ConfigTable::path(std::string_view key) const {
  const std::string given = text(key).value_or("");
  return given.empty() ? "" : beside_file(given);
}

std::string ConfigTable::beside_file(std::string_view path) const {
  return absolute_path(std::filesystem::path(place_->source).parent_path() / path);
}

std::vector<std::string> ConfigTable::texts(std::string_view key) const {
  if (!has(key)) return {};
  const toml::array* array = place_->table->get_as<toml::array>(key);
  if (array == nullptr || (!array->empty() && !array->is_homogeneous<std::string>())) {
    reject_value(key, R"(a list of texts, as in ["a", "b"])");
  }
  std::vector<std::string> values;
  for (const toml::node& item : *array) values.push_back(item.value_or(std::string()));
  return values;
}

std::optional<std::string> ConfigTable::secret(std::string_view key) const {
  if (has(key) && !(*place_->table)[key].is_string())
    reject(key, formatted("{} must be text in quotes", key));
  return text(key);
}

std::optional<bool> ConfigTable::boolean(std::string_view key) const {
  const std::optional<bool> value = (*place_->table)[key].value_exact<bool>();
  if (has(key) && !value) reject_value(key, "true or false");
  return value;
}

std::optional<int64_t> ConfigTable::integer(std::string_view key, int64_t lowest,
                                            int64_t highest) const {
  const std::optional<int64_t> value = (*place_->table)[key].value_exact<int64_t>();
  if (has(key) && (!value || *value < lowest || *value > highest)) {
    reject_value(key, formatted("a whole number from {} to {}", lowest, highest));
  }
  return value;
}

std::optional<double> ConfigTable::number(std::string_view key, double lowest,
                                          double highest) const {
  const std::optional<double> value = (*place_->table)[key].value<double>();
  if (has(key) && (!value || std::isnan(*value) || *value < lowest || *value > highest)) {
    reject_value(key, formatted("a number from {:.12g} to {:.12g}", lowest, highest));
  }
  return value;
}

std::optional<int64_t> ConfigTable::bytes(std::string_view key, int64_t whole_bytes) const {
  if (!has(key)) return std::nullopt;
  const std::string written = (*place_->table)[key].value_exact<std::string>().value_or("");
  const std::string_view value = trim(written);
  if (const std::optional<int64_t> size = parse_bytes(value)) return size;
  const double percent =
      value.ends_with('%') ? parse_number(trim(value.substr(0, value.size() - 1))).value_or(0) : 0;
  if (percent > 0 && percent <= 100) {
    return std::llround(static_cast<double>(whole_bytes) * percent / 100) / kMiB * kMiB;
  }
  reject_value(key, R"(a size such as "2GiB", or a share such as "60%")");
}

void ConfigTable::reject(std::string_view key, std::string_view message) const {
  const toml::node* node = has(key) ? place_->table->get(key) : place_->table.get();
  fail_invalid("{}:{}: {}", place_->source, node->source().begin.line, message);
}

void ConfigTable::reject_value(std::string_view key, std::string_view expected) const {
  std::ostringstream value;
  value << (*place_->table)[key];
  reject(key, formatted("{} must be {}, but it is {}", key, expected, value.str()));
}

}  // namespace ainode
