#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <mutex>

#include "ainode/common/base/error.h"
#include "ainode/node/iotdb/identity.h"
#include "ainode/node/iotdb/options.h"
#include "gen/ConfigNode.h"

namespace ainode::iotdb {

// Joins the cluster on a thread of its own, and keeps trying until a ConfigNode accepts or rejects
// the node. Thread-safe.
class Membership {
 public:
  // `options` outlive it. Throws an Error if the stored identity is damaged.
  explicit Membership(const Options& options);
  ~Membership();

  // Call it once, when the node's port is open. Without a seed it does nothing.
  void start_joining();
  // Why joining failed for good, if it has.
  std::optional<Error> rejection() const;
  // How far joining has got, for people.
  std::string describe() const;
  // Lets the next start register anew.
  void note_removal();

 private:
  using UseStub = std::function<void(wire::ConfigNodeClient&)>;

  void keep_trying();
  // Returns the ConfigNode's answer, or throws ConnectionLost.
  wire::JoinReply introduce(const Address& config_node, std::optional<int32_t> id) const;
  wire::JoinReply ask(const Address& config_node, const Identity& identity) const;
  std::optional<int32_t> id_at_own_address(const Address& config_node) const;
  void call(const Address& config_node, const UseStub& send, const UseStub& receive) const;
  void accept(const wire::JoinReply& reply);
  [[noreturn]] void fail_rejected(const wire::Status& status) const;

  const Options& options_;
  mutable std::mutex mutex_;
  Identity identity_;                             // Guarded by mutex_.
  std::string state_ = "is joining the cluster";  // Guarded by mutex_.
  std::atomic<bool> is_stopping_ = false;
  std::shared_future<void> joined_;
};

}  // namespace ainode::iotdb
