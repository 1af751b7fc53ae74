#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "ainode/common/net/peer.h"

namespace ainode {

// Each includes those before it.
enum class Rights : uint8_t {
  kNone,
  kForecast,
  // Another user of this machine, on a node without [auth]. They may also see the node's status and
  // their own jobs.
  kGuest,
  kAdmin
};

// Who is on a connection.
struct Caller {
  // On an address that asks for no token.
  static Caller of(const Peer& peer) {
    return {peer.is_own_user() ? Rights::kAdmin : Rights::kGuest, peer.user};
  }
  // A token's holder is kept from others' jobs by not being able to list their ids.
  bool may_use_job_of(std::optional<uid_t> opener) const {
    return rights != Rights::kGuest || opener == user;
  }

  Rights rights = Rights::kNone;
  std::optional<uid_t> user;
};

// Both tokens are set, or neither.
struct AuthOptions {
  std::string token;
  std::string admin_token;

  bool is_on() const { return !token.empty(); }
  // Without [auth], any token allows forecasts only. It takes as long however much of a token is
  // right.
  Rights rights_of(std::string_view offered) const;
};

}  // namespace ainode
