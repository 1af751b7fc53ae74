#pragma once

#include <string_view>

#include "ainode/client/connection.h"
#include "ainode/common/etcd/options.h"

namespace ainode {

// The node or the cluster that a client talks to.
struct Endpoint {
  Address address;
  // The user's own node, which is started on demand.
  bool is_own = false;
  std::string token;
  // The authorities to trust under TLS.
  std::string ca_file;
  // For a node at an address that does not answer.
  std::string_view remedy =
      "start it with `ainode serve`, or unset AINODE_ADDRESS to use a node of your own";
  // If set, it is asked every few milliseconds while a call of admin.h waits, and ends the wait.
  bool (*is_interrupted)() = nullptr;
  // In place of `address`.
  std::optional<cluster::Options> cluster;
  // Of `ca_file`, which is slow to read for each of many nodes.
  std::optional<TlsContext> trust;
  // Any user can listen on a free port of this machine. So without TLS a node here must run as the
  // client's own user, root, `ainode` or one of these: names or numbers with commas between, or
  // "*".
  std::string node_user;

  // Reads the address of a node or a cluster.
  static Endpoint at(std::string_view text, cluster::EtcdAccess access = {});
  // AINODE_ADDRESS and the variables that go with it, or else the user's own node.
  static Endpoint from_environment();
  // Of a cluster: one of its nodes.
  Endpoint of_node(std::string_view node);

  // Begins to connect, with a handshake queued whose reply is the first to receive. Throws
  // ConnectionLost.
  Connection connect_if_running() const;
  // The same, having started the user's own node if it was not there. Also throws an Error with the
  // reason why that node cannot start.
  Connection connect() const;

  // Throws an Error that gives `cause` and what to do about it.
  [[noreturn]] void fail_unreachable(std::string_view cause) const;
};

// `error`, naming the cluster's node that it came from.
Error from_node(std::string_view address, const Error& error);

}  // namespace ainode
