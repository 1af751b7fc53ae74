#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace ainode {

// Each includes those before it.
enum class Rights : uint8_t { kNone, kForecast, kAdmin };

// Both tokens are set, or neither.
struct AuthOptions {
  std::string token;
  std::string admin_token;

  bool is_on() const { return !token.empty(); }
  // It takes as long however much of a token is right.
  Rights rights_of(std::string_view offered) const;
};

}  // namespace ainode
