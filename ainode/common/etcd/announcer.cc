#include "ainode/common/etcd/announcer.h"

#include <condition_variable>

#include "ainode/common/base/log.h"

namespace ainode::cluster {

void Announcer::stop() {
  thread_ = {};
  if (lease_.empty()) return;
  try {
    etcd_.revoke_lease(lease_);
    etcd_.reply_by(seconds_from_now(1));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the lease runs out.
  }
}

std::string Announcer::status() const {
  const std::scoped_lock lock(mutex_);
  return formatted("{} it is {}", membership_.cluster.to_string(), status_);
}

void Announcer::run(const std::stop_token& ending) {
  std::condition_variable_any sleeper;
  while (!ending.stop_requested()) {
    try {
      announce(ending);
    } catch (const std::exception& error) {
      if (ending.stop_requested()) return;
      // A renewal shows whether the lease has outlived the trouble.
      next_renewal_ = {};
      written_.clear();
      report(formatted("cut off: {}", error.what()), true);
    }
    std::unique_lock lock(mutex_);
    sleeper.wait_for(lock, ending, Milliseconds(500), [] { return false; });
  }
}

void Announcer::announce(const std::stop_token& ending) {
  const NodeRecord node = describe_();
  if (lease_.empty() || is_displaced_ || Clock::now() >= next_renewal_) renew(ending);
  const std::string address = membership_.advertise.to_string();
  if (is_displaced_) {
    report(formatted("not listed, since another node has announced itself as {}; give each its own "
                     "advertise under [cluster]",
                     address),
           true);
    return;
  }
  std::string record = format_record(node);
  if (record == written_) return;
  etcd_.put(membership_.key(), record, lease_);
  await(ending);
  written_ = std::move(record);
  report(formatted("{} as {}", node.state, address), false);
}

void Announcer::renew(const std::stop_token& ending) {
  next_renewal_ = seconds_from_now(static_cast<double>(membership_.lease_seconds) / 3);
  is_displaced_ = false;
  if (!lease_.empty()) {
    etcd_.renew_lease(lease_);
    lease_ = await(ending).lease;
  }
  if (lease_.empty()) {
    written_.clear();
    etcd_.grant_lease(membership_.lease_seconds);
    lease_ = await(ending).lease;
    // A record without one would never go.
    if (lease_.empty()) fail(ErrorCode::kUnavailable, "etcd grants no lease");
    return;
  }
  // The record may have been deleted or overwritten.
  etcd_.read_range(membership_.key());
  const std::string holder = await(ending).leases[membership_.key()];
  if (holder != lease_) written_.clear();
  is_displaced_ = holder != lease_ && !holder.empty();
}

Etcd::Reply Announcer::await(const std::stop_token& ending) {
  while (!ending.stop_requested()) {
    if (std::optional<Etcd::Reply> reply = etcd_.reply_by(seconds_from_now(0.1))) return *reply;
  }
  fail(ErrorCode::kCancelled, "the node was stopped");
}

void Announcer::report(std::string status, bool is_trouble) {
  const std::scoped_lock lock(mutex_);
  if (status == status_) return;
  status_ = std::move(status);
  const std::string line =
      formatted("in {} the node is {}", membership_.cluster.to_string(), status_);
  if (is_trouble) {
    AINODE_LOG(WARNING) << line;
  } else {
    AINODE_LOG(INFO) << line;
  }
}

}  // namespace ainode::cluster
