#include "ainode/common/etcd/etcd.h"

#include <boost/beast/core/detail/base64.hpp>
#include <nlohmann/json.hpp>

#include "ainode/common/base/units.h"
#include "ainode/common/etcd/shallow_json.h"
#include "ainode/common/os/paths.h"

namespace ainode::cluster {
namespace {

namespace base64 = boost::beast::detail::base64;
using nlohmann::json;

constexpr double kMemberSeconds = 3;
constexpr int64_t kMostResponseBytes = 64 * kMiB;

std::string to_base64(std::string_view bytes) {
  std::string text(base64::encoded_size(bytes.size()), '\0');
  base64::encode(text.data(), bytes.data(), bytes.size());
  return text;
}

std::string from_base64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  bytes.resize(base64::decode(bytes.data(), text.data(), text.size()).first);
  return bytes;
}

// etcd leaves out whatever is zero or empty.
Etcd::Reply read_reply(const json& body) {
  Etcd::Reply reply;
  for (const json& pair : body.value("kvs", json::array())) {
    const std::string key = from_base64(pair.value("key", ""));
    reply.values[key] = from_base64(pair.value("value", ""));
    reply.leases[key] = pair.value("lease", "");
  }
  const json& lease = body.contains("result") ? body["result"] : body;
  if (lease.contains("TTL")) reply.lease = lease.value("ID", "");
  return reply;
}

}  // namespace

void Etcd::begin(std::string_view path, const json& body) {
  path_ = path;
  body_ = body.dump();
  members_tried_ = 0;
  has_logged_in_ = false;
  dialer_.reset();
}

void Etcd::read_range(std::string_view prefix) {
  std::string end(prefix);
  ++end.back();
  // Any member can answer a serializable read, also one that has lost its quorum.
  begin("kv/range",
        {{"key", to_base64(prefix)}, {"range_end", to_base64(end)}, {"serializable", true}});
}

void Etcd::put(std::string_view key, std::string_view value, const std::string& lease) {
  begin("kv/put", {{"key", to_base64(key)}, {"value", to_base64(value)}, {"lease", lease}});
}

void Etcd::grant_lease(int64_t seconds) { begin("lease/grant", {{"TTL", seconds}}); }

void Etcd::renew_lease(const std::string& lease) { begin("lease/keepalive", {{"ID", lease}}); }

void Etcd::revoke_lease(const std::string& lease) { begin("lease/revoke", {{"ID", lease}}); }

std::optional<Etcd::Reply> Etcd::reply_by(Clock::time_point deadline) {
  while (true) {
    try {
      const std::optional<http::Response> response = response_by(deadline);
      if (!response) return std::nullopt;
      dialer_.reset();
      if (std::optional<Reply> reply = understand(*response)) return reply;
    } catch (const ConnectionLost& error) {
      try_next_member(error.what());
    } catch (const json::exception&) {
      try_next_member("its reply is not etcd's");
    } catch (const TlsFailure& failure) {
      if (turn_to_next_member()) continue;
      fail(failure.code(),
           "TLS to etcd at {} failed: {}; set {} to its authority, and if it checks its clients, "
           "{} and {}",
           options_.members_text(), failure.cause(), options_.setting("ca_file"),
           options_.setting("certificate"), options_.setting("key"));
    }
  }
}

void Etcd::connect() {
  const Address& member = options_.members[standing_.member];
  const EtcdAccess& access = options_.access;
  if (member.uses_tls && !tls_) {
    TlsContext tls =
        TlsContext::for_client(access.ca_file.empty() ? trusted_authorities_file() : access.ca_file,
                               options_.setting("ca_file"));
    if (!access.certificate.empty()) tls.present(access.certificate, access.key);
    tls_ = std::move(tls);
  }
  http::Request request{
      "POST", "/v3/" + path_, {{"Host", Address{member.host, member.port}.to_string()}}, body_};
  if (must_log_in()) {
    request.target = "/v3/auth/authenticate";
    request.body = json{{"name", access.user}, {"password", access.password}}.dump(
        -1, ' ', false, json::error_handler_t::replace);
  }
  if (!standing_.token.empty()) request.headers["Authorization"] = standing_.token;
  outgoing_ = http::format(request);
  reader_.emplace(kMostResponseBytes);
  give_up_ = seconds_from_now(kMemberSeconds);
  dialer_.emplace(member, tls_ ? std::optional(tls_->connect(member.host)) : std::nullopt);
}

std::optional<http::Response> Etcd::response_by(Clock::time_point deadline) {
  if (!dialer_) connect();
  AINODE_ASSERT(dialer_.has_value() && reader_.has_value());
  deadline = std::min(deadline, give_up_);
  if (Stream* const stream = dialer_->stream_by(deadline)) {
    stream->queue(std::exchange(outgoing_, {}));
    if (std::optional<http::Response> response = reader_->read(*stream, deadline)) return response;
  }
  if (Clock::now() < give_up_) return std::nullopt;
  throw ConnectionLost(formatted("silent for {} seconds", kMemberSeconds));
}

std::optional<Etcd::Reply> Etcd::understand(const http::Response& response) {
  const json body = parse_shallow_json(response.body, /*allows_exceptions=*/false);
  if (!body.is_object()) {
    throw ConnectionLost(
        formatted("HTTP {}: {}", response.status, shorten(trim(response.body), 200)));
  }
  if (response.status != 200 || body.contains("error")) {
    // A renewal is a stream, whose errors are one level down.
    const bool is_nested = body.contains("error") && body["error"].is_object();
    on_refusal(response.status, (is_nested ? body["error"] : body).value("message", "no reason"));
    return std::nullopt;
  }
  if (!must_log_in()) return read_reply(body);
  standing_.token = body.value("token", "");
  if (standing_.token.empty()) throw ConnectionLost("its login gave no token");
  has_logged_in_ = true;
  return std::nullopt;
}

void Etcd::on_refusal(int64_t status, const std::string& reason) {
  // A token runs out, and does not outlive a restart or a change of rights.
  if (!standing_.token.empty() && !has_logged_in_) {
    standing_.token.clear();
    return;
  }
  const std::string refusal =
      formatted("etcd at {} refuses ({}); ", options_.members_text(), shorten(reason, 200));
  const auto says = [&](std::string_view words) { return reason.find(words) != std::string::npos; };
  const bool is_denied = says("permission denied");
  if (is_denied && !options_.access.user.empty()) {
    fail(ErrorCode::kPermissionDenied,
         "{}grant a role of the user '{}' the prefix {}, to read and for a node also to write",
         refusal, options_.access.user, options_.key_prefix());
  }
  if (says("authentication is not enabled")) {
    fail(ErrorCode::kUnauthenticated, "{}unset {}", refusal, options_.setting("user"));
  }
  if (status == 401 || is_denied || says("authentication failed") || says("user name is empty")) {
    fail(ErrorCode::kUnauthenticated, "{}set {} and {} to those of one of its users", refusal,
         options_.setting("user"), options_.setting("password"));
  }
  throw ConnectionLost(shorten(reason, 200));
}

bool Etcd::turn_to_next_member() {
  dialer_.reset();
  standing_.member = (standing_.member + 1) % options_.members.size();
  return ++members_tried_ < options_.members.size();
}

void Etcd::try_next_member(std::string_view cause) {
  if (turn_to_next_member()) return;
  const std::string_view scheme = options_.is_from_config ? "tls://" : "etcd+tls://";
  fail(ErrorCode::kUnavailable,
       "no answer from etcd at {} ({}); start it, or correct that address, which begins with {} if "
       "etcd has TLS",
       options_.members_text(), cause, scheme);
}

}  // namespace ainode::cluster
