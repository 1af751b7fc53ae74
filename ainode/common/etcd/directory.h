#pragma once

#include "ainode/common/etcd/etcd.h"
#include "ainode/common/etcd/record.h"

namespace ainode::cluster {

// A cluster's nodes, as one read of etcd listed them.
struct View {
  // Sorted by address.
  std::vector<NodeRecord> nodes;
  // For each record that was skipped, its key and what is wrong with it.
  std::vector<std::string> malformed;
};

// Whether a client with `token`, which may be empty, can send that token and its series to `node`.
// Being listed in etcd proves nothing, so the node must have signed with the token. A node that has
// no [auth] serves its own machine only.
bool is_trusted(const NodeRecord& node, const Options& options, std::string_view token);
// Drops the nodes that are not trusted. Throws an Error if there were nodes and none is left.
View trusted_part(View view, const Options& options, std::string_view token);

// A cluster's nodes, read from etcd every second. While etcd is down it keeps the last view that
// this process has had.
class Directory {
 public:
  explicit Directory(Options options) : etcd_(std::move(options)) {}

  // Returns a view when there is a new one. Throws an Error only if there has never been one.
  std::optional<View> poll(Clock::time_point deadline);
  pollfd awaited() const { return is_reading_ ? etcd_.awaited() : pollfd{.fd = -1}; }

 private:
  Etcd etcd_;
  bool has_view_ = false;
  bool is_reading_ = false;
  Clock::time_point next_read_;
};

}  // namespace ainode::cluster
