#include "ainode/node/iotdb/properties.h"

#include "ainode/common/base/text.h"

namespace ainode::iotdb {
namespace {

std::string plain(std::string_view text) {
  text = trim(text);
  if (text.size() > 1 && text.starts_with('"') && text.ends_with('"'))
    text = text.substr(1, text.size() - 2);
  std::string out;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool is_escape = text[i] == '\\' && text.find_first_of(":=\\ #!", i + 1) == i + 1;
    out += text[is_escape ? ++i : i];
  }
  return out;
}

}  // namespace

std::map<std::string, Property> parse_properties(std::string_view text) {
  take_prefix(text, {"\xEF\xBB\xBF"});
  std::map<std::string, Property> properties;
  int number = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++number;
    const size_t equals = line.find('=');
    if (equals == std::string_view::npos || trim(line).starts_with('#')) continue;
    properties[plain(line.substr(0, equals))] = {plain(line.substr(equals + 1)), number};
  }
  return properties;
}

std::string with_property(std::string_view text, const std::string& key, std::string_view value) {
  std::string out;
  for (const std::string_view line : split(text, '\n')) {
    if (!line.empty() && !parse_properties(line).contains(key)) out += formatted("{}\n", line);
  }
  return value.empty() ? out : formatted("{}{}={}\n", out, key, value);
}

}  // namespace ainode::iotdb
