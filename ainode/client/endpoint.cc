#include "ainode/client/endpoint.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cstdio>

#include "ainode/common/os/paths.h"
#include "ainode/common/os/process.h"
#include "gen/ainode_constants.h"

namespace ainode {
namespace {

constexpr double kStartSeconds = 20;
constexpr std::string_view kCaSetting = "AINODE_CA_FILE";

std::string read_to_end(const Fd& pipe, Clock::time_point deadline) {
  std::string text;
  std::array<char, 4096> chunk{};
  pollfd polled{.fd = pipe.get(), .events = POLLIN};
  while (TEMP_FAILURE_RETRY(poll(&polled, 1, poll_timeout_ms(deadline))) > 0) {
    const ssize_t bytes = TEMP_FAILURE_RETRY(read(pipe.get(), chunk.data(), chunk.size()));
    if (bytes <= 0) break;
    text.append(chunk.data(), bytes);
  }
  return text;
}

// Returns what the node printed before it let go of standard error, which it does once it listens.
std::string start_own_node() {
  std::string program = installed_file("bin/ainode");
  // A plugin may have been copied away from its installation.
  if (!file_size(program)) program = "ainode";

  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_errno("cannot start the node");
  const Fd reading(ends[0]);
  Fd writing(ends[1]);
  const File nothing("/dev/null", O_RDWR);
  try {
    const ChildProcess launcher({.arguments = {program, "serve", "--on-demand"},
                                 .descriptors = {{nothing.fd(), STDIN_FILENO},
                                                 {nothing.fd(), STDOUT_FILENO},
                                                 {writing.get(), STDERR_FILENO}},
                                 .own_process_group = true});
    writing = Fd();
    return read_to_end(reading, seconds_from_now(kStartSeconds));
  } catch (const Error& error) {
    fail(error.code(),
         "{}; put ainode on the PATH, or run `ainode serve` yourself and set AINODE_ADDRESS",
         error.what());
  }
}

void require_trusted(const Peer& peer, const Address& address, const std::string& node_user) {
  // `ainode` is the user of conf/ainode.service.
  if (!peer.is_on_this_machine || peer.is_own_user() || peer.is_one_of("ainode," + node_user))
    return;
  if (!peer.user) {
    fail(ErrorCode::kUnauthenticated,
         "the system does not say which user listens at {}, so nothing was sent; use a Unix socket "
         "or TLS, or if you trust every user of this machine, set AINODE_NODE_USER to '*'",
         address.to_string());
  }
  fail(ErrorCode::kUnauthenticated,
       "the program at {} runs as the user '{}', so nothing was sent; if that is your node, set "
       "AINODE_NODE_USER to '{}'",
       address.to_string(), peer.user_name(), peer.user_name());
}

}  // namespace

Endpoint Endpoint::at(std::string_view text, cluster::EtcdAccess access) {
  Endpoint endpoint{.cluster = cluster::Options::parse(text, std::move(access))};
  if (endpoint.cluster) return endpoint;
  try {
    endpoint.address = Address::parse(text);
  } catch (const Error& error) {
    fail_invalid("{}, or for a cluster etcd://host:port/NAME", error.what());
  }
  return endpoint;
}

Endpoint Endpoint::from_environment() {
  const std::optional<std::string> text = environment("AINODE_ADDRESS");
  const std::string node_user = environment("AINODE_NODE_USER").value_or("");
  if (!text) return {.address = Address::own_node(), .is_own = true, .node_user = node_user};
  const auto for_etcd = [](const char* name) {
    return environment(formatted("AINODE_ETCD_{}", name).c_str()).value_or("");
  };
  try {
    Endpoint endpoint = at(*text, {for_etcd("USER"), for_etcd("PASSWORD"), for_etcd("CA_FILE"),
                                   for_etcd("CERTIFICATE"), for_etcd("KEY")});
    endpoint.node_user = node_user;
    endpoint.token = trim(environment("AINODE_TOKEN").value_or(""));
    endpoint.ca_file = environment("AINODE_CA_FILE").value_or(trusted_authorities_file());
    return endpoint;
  } catch (const Error& error) {
    fail_invalid("AINODE_ADDRESS: {}", error.what());
  }
}

Endpoint Endpoint::of_node(std::string_view node) {
  const Address where = Address::parse(node);
  if (where.uses_tls && !trust) trust = TlsContext::for_client(ca_file, kCaSetting);
  Endpoint one = *this;
  one.address = where;
  one.cluster.reset();
  one.remedy = "see `ainode cluster`, and that this machine can reach what the node advertises";
  return one;
}

Connection Endpoint::connect_if_running() const {
  if (cluster) {
    fail_invalid(
        "{} is a cluster, and this is for one node; give one of the addresses that `ainode "
        "cluster` lists",
        cluster->to_string());
  }
  std::optional<TlsSession> tls;
  if (address.uses_tls)
    tls = (trust ? *trust : TlsContext::for_client(ca_file, kCaSetting)).connect(address.host);
  Dialer::CheckPeer check_peer;
  if (!address.uses_tls) {
    check_peer = [where = address, users = node_user](const Peer& peer) {
      require_trusted(peer, where, users);
    };
  }
  Connection connection(address, std::move(tls), std::move(check_peer));
  api::HandshakeRequest request;
  request.__set_api_version(api::g_ainode_constants.API_VERSION);
  if (!token.empty()) request.__set_token(token);
  connection.send([&](auto& stubs) { stubs.forecaster.send_handshake(request); });
  return connection;
}

Connection Endpoint::connect() const {
  try {
    return connect_if_running();
  } catch (const ConnectionLost&) {
    if (!is_own) throw;
  }
  const std::string complaint = start_own_node();
  try {
    Connection connection = connect_if_running();
    // A node that starts says at most one line, about a GPU that it cannot use.
    std::fputs(complaint.c_str(), stderr);
    return connection;
  } catch (const ConnectionLost&) {
    if (complaint.empty()) throw;
    fail(ErrorCode::kUnavailable, "the node cannot start: {}", trim(complaint));
  }
}

void Endpoint::fail_unreachable(std::string_view cause) const {
  fail(ErrorCode::kUnavailable, "no answer from the node at {} ({}); {}", address.to_string(),
       cause, is_own ? formatted("see {}", in_ainode_home("node.log")) : remedy);
}

Error from_node(std::string_view address, const Error& error) {
  if (std::string_view(error.what()).find(address) != std::string_view::npos) return error;
  return {error.code(), formatted("{}: {}", address, error.what())};
}

}  // namespace ainode
