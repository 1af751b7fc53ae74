#pragma once

#include <nlohmann/json.hpp>
#include <string_view>

namespace ainode::cluster {

// Parses JSON from etcd, and drops what is nested eight deep or more. Copying a value recurses, so
// deep nesting could overflow the stack.
inline nlohmann::json parse_shallow_json(std::string_view text, bool allows_exceptions) {
  const auto keeps = [](int depth, auto /*event*/, nlohmann::json& /*value*/) { return depth < 8; };
  return nlohmann::json::parse(text, keeps, allows_exceptions);
}

}  // namespace ainode::cluster
