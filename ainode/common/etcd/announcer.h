#pragma once

#include <functional>
#include <mutex>
#include <thread>

#include "ainode/common/etcd/etcd.h"
#include "ainode/common/etcd/record.h"

namespace ainode::cluster {

// A node's [cluster] settings: which cluster it joins, and under which address.
struct Membership {
  // The key of the node's record in etcd.
  std::string key() const { return cluster.key_prefix() + advertise.to_string(); }

  Options cluster;
  // Where clients reach this node.
  Address advertise;
  int64_t lease_seconds = 10;
};

// Keeps a node's record in etcd under a lease, from a thread of its own. Trouble with etcd is
// logged, and it tries again for ever. Thread-safe.
class Announcer {
 public:
  // `describe` is called on that thread, twice a second. The record is written when it has changed.
  Announcer(Membership membership, std::function<NodeRecord()> describe)
      : membership_(std::move(membership)),
        describe_(std::move(describe)),
        etcd_(membership_.cluster) {}

  // Call it only once the node listens. Otherwise it could overwrite the record of a running node
  // with the same address.
  void start() {
    thread_ = std::jthread([this](const std::stop_token& token) { run(token); });
  }
  // Removes the record, if etcd answers within a second.
  void stop();

  // For people: the cluster, and the node's state in it or why it is not listed.
  std::string status() const;

 private:
  void run(const std::stop_token& ending);
  void announce(const std::stop_token& ending);
  void renew(const std::stop_token& ending);
  Etcd::Reply await(const std::stop_token& ending);
  void report(std::string status, bool is_trouble);

  const Membership membership_;
  const std::function<NodeRecord()> describe_;

  // Used only on thread_.
  Etcd etcd_;
  std::string lease_;
  std::string written_;
  // Another node has written the same key. Writing it back would only make the two nodes take
  // turns.
  bool is_displaced_ = false;
  Clock::time_point next_renewal_;

  mutable std::mutex mutex_;
  std::string status_ = "not yet listed";  // Guarded by mutex_.
  std::jthread thread_;
};

}  // namespace ainode::cluster
