#include "ainode/node/service/auth.h"

namespace ainode {
namespace {

bool matches(std::string_view offered, std::string_view secret) {
  size_t difference = offered.size() ^ secret.size();
  for (size_t i = 0; i < offered.size(); ++i) {
    difference |= static_cast<uint8_t>(offered[i] ^ secret[i % secret.size()]);
  }
  return difference == 0;
}

}  // namespace

Rights AuthOptions::rights_of(std::string_view offered) const {
  if (!is_on()) return Rights::kForecast;
  if (matches(offered, admin_token)) return Rights::kAdmin;
  return matches(offered, token) ? Rights::kForecast : Rights::kNone;
}

}  // namespace ainode
