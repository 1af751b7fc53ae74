#include "ainode/common/etcd/directory.h"

#include <algorithm>
#include <functional>
#include <mutex>

#include "ainode/common/etcd/signature.h"

namespace ainode::cluster {
namespace {

constexpr double kRefreshSeconds = 1;

// What a process keeps from one query to the next.
struct Memory {
  Etcd::Standing standing;
  std::optional<View> view;
};

void use_memory(const Options& options, const std::function<void(Memory&)>& use) {
  static std::mutex mutex;
  static std::map<std::vector<std::string>, Memory> memories;
  const EtcdAccess& access = options.access;
  const std::scoped_lock lock(mutex);
  use(memories[{options.to_string(), access.user, access.password, access.ca_file,
                access.certificate, access.key}]);
}

View read_view(const Etcd::Reply& reply, const std::string& prefix) {
  View view;
  for (const auto& [key, value] : reply.values) {
    try {
      view.nodes.push_back(parse_record(key.substr(std::min(key.size(), prefix.size())), value));
    } catch (const Error& error) {
      view.malformed.push_back(formatted("{} ({})", key, error.what()));
    }
  }
  return view;
}

}  // namespace

bool is_trusted(const NodeRecord& node, const Options& options, std::string_view token) {
  if (token.empty()) return node.signatures.empty() && Address::parse(node.address).is_local();
  return std::ranges::count(node.signatures, sign(options.key_prefix() + node.address, token)) > 0;
}

View trusted_part(View view, const Options& options, std::string_view token) {
  const std::string example = view.nodes.empty() ? "" : view.nodes.front().address;
  const size_t untrusted = std::erase_if(
      view.nodes, [&](const NodeRecord& node) { return !is_trusted(node, options, token); });
  if (untrusted == 0 || !view.nodes.empty()) return view;
  const std::string nodes =
      formatted("the nodes of {}, such as {}, ", options.to_string(), example);
  if (token.empty()) {
    fail(ErrorCode::kUnauthenticated, "{}need a token; set AINODE_TOKEN to one under their [auth]",
         nodes);
  }
  fail(ErrorCode::kUnauthenticated,
       "{}have not signed their records with this token; set AINODE_TOKEN to one under their "
       "[auth], or to nothing if they have none, and upgrade any of version 0.1",
       nodes);
}

std::optional<View> Directory::poll(Clock::time_point deadline) {
  const Options& options = etcd_.options();
  if (!is_reading_) {
    if (Clock::now() < next_read_) return std::nullopt;
    use_memory(options, [&](const Memory& memory) { etcd_.standing() = memory.standing; });
    etcd_.read_range(options.key_prefix());
    is_reading_ = true;
  }
  std::optional<View> view;
  try {
    const std::optional<Etcd::Reply> reply = etcd_.reply_by(deadline);
    if (!reply) return std::nullopt;
    view = read_view(*reply, options.key_prefix());
    use_memory(options, [&](Memory& memory) { memory = {etcd_.standing(), view}; });
  } catch (const Error& error) {
    if (!has_view_ && error.code() == ErrorCode::kUnavailable) {
      use_memory(options, [&](const Memory& memory) { view = memory.view; });
    }
    if (!has_view_ && !view) throw;
  }
  has_view_ = true;
  is_reading_ = false;
  next_read_ = seconds_from_now(kRefreshSeconds);
  return view;
}

}  // namespace ainode::cluster
