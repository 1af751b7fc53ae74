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
  // The parts of etcd's answer that callers use.
  struct Reply {
    // From read_range: each key's value and lease.
    std::map<std::string, std::string> values;
    std::map<std::string, std::string> leases;
    // From grant_lease or renew_lease: the lease's id, or empty if it has expired.
    std::string lease;
  };

  // The login token, and the member that last answered. Copy it to a new Etcd to save logging in
  // and waiting for dead members again.
  struct Standing {
    std::string token;
    size_t member = 0;
  };

  explicit Etcd(Options options) : options_(std::move(options)) {}

  // Each of these begins a call, and abandons any unfinished one.
  void read_range(std::string_view prefix);
  void put(std::string_view key, std::string_view value, const std::string& lease);
  void grant_lease(int64_t seconds);
  void renew_lease(const std::string& lease);
  void revoke_lease(const std::string& lease);

  // The reply to the current call, or nothing if it has not come by `deadline`. Throws an Error, of
  // kUnavailable if no member answers.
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
  // False once all members have been tried.
  bool turn_to_next_member();
  void try_next_member(std::string_view cause);

  const Options options_;
  std::optional<TlsContext> tls_;
  Standing standing_;

  // The current call.
  std::string path_;
  std::string body_;
  size_t members_tried_ = 0;
  bool has_logged_in_ = false;

  // The call's current HTTP request, which has a connection of its own.
  std::optional<Dialer> dialer_;
  Clock::time_point give_up_;
  std::string outgoing_;
  std::optional<http::ResponseReader> reader_;
};

}  // namespace ainode::cluster
