#pragma once

#include <nlohmann/json.hpp>
#include <string_view>

namespace ainode::cluster {

// Without what is nested deeply, since copying a value recurses.
inline nlohmann::json parse_shallow_json(std::string_view text, bool allows_exceptions) {
  const auto keeps = [](int depth, auto /*event*/, nlohmann::json& /*value*/) { return depth < 8; };
  return nlohmann::json::parse(text, keeps, allows_exceptions);
}

}  // namespace ainode::cluster
