#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>

#include "ainode/common/etcd/options.h"
#include "ainode/common/net/dialer.h"
#include "ainode/common/net/http.h"

namespace ainode::cluster {

// Calls to etcd 3.4 or later through its JSON gateway, one at a time. It logs in when it must, and
// tries each member. Only looking up a host name can take it past a deadline.
class Etcd {
 public:
  struct Reply {
    // Of a range, by key.
    std::map<std::string, std::string> values;
    std::map<std::string, std::string> leases;
    // Of a grant or a renewal. Empty if it has run out.
    std::string lease;
  };

  // What another object may go on with, since a login or a dead member takes a while.
  struct Standing {
    std::string token;
    size_t member = 0;
  };

  explicit Etcd(Options options) : options_(std::move(options)) {}

  // Each of these begins a call, and gives up the one before.
  void read_range(std::string_view prefix);
  void put(std::string_view key, std::string_view value, const std::string& lease);
  void grant_lease(int64_t seconds);
  void renew_lease(const std::string& lease);
  void revoke_lease(const std::string& lease);

  // Nothing if it has not come by `deadline`. Throws an Error, of kUnavailable if no member
  // answers.
  std::optional<Reply> reply_by(Clock::time_point deadline);
  pollfd awaited() const { return dialer_ ? dialer_->awaited() : pollfd{.fd = -1}; }

  const Options& options() const { return options_; }
  Standing& standing() { return standing_; }

 private:
  void begin(std::string_view path, const nlohmann::json& body);
  bool must_log_in() const { return !options_.access.user.empty() && standing_.token.empty(); }
  void connect();
  std::optional<http::Response> response_by(Clock::time_point deadline);
  // Nothing if another request must follow.
  std::optional<Reply> understand(const http::Response& response);
  void on_refusal(int64_t status, const std::string& reason);
  // False once all have been tried.
  bool turn_to_next_member();
  void try_next_member(std::string_view cause);

  const Options options_;
  std::optional<TlsContext> tls_;
  Standing standing_;

  // Of the call under way.
  std::string path_;
  std::string body_;
  size_t members_tried_ = 0;
  bool has_logged_in_ = false;

  // Of its request under way, which has a connection of its own.
  std::optional<Dialer> dialer_;
  Clock::time_point give_up_;
  std::string outgoing_;
  std::optional<http::ResponseReader> reader_;
};

}  // namespace ainode::cluster
