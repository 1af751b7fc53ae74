#pragma once

#include <map>
#include <string>
#include <string_view>

namespace ainode::iotdb {

struct Property {
  std::string value;
  // From 1.
  int line = 0;
};

// The key=value lines of a file, as IoTDB's own AINode reads them: without blanks, double quotes
// and Java's escapes. The last of a key counts, and other lines are passed over.
std::map<std::string, Property> parse_properties(std::string_view text);

// `text` with `key` set, or taken out if `value` is empty, and all else as it was.
std::string with_property(std::string_view text, const std::string& key, std::string_view value);

}  // namespace ainode::iotdb
