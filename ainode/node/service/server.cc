#include "ainode/node/service/server.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>

#include "ainode/common/base/log.h"
#include "ainode/node/service/monitor.h"
#include "ainode/node/service/session.h"

namespace ainode {
namespace {

constexpr int64_t kMostMonitors = 128;

// As many of `wanted` on each address as leave descriptors for the other addresses, and for
// monitors, workers and files. So a full address never locks the owner out of their own socket.
int64_t affordable_connections(int64_t wanted) {
  constexpr int64_t kAddresses = 3;
  constexpr int64_t kSpare = 512;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 4 * wanted + kSpare));
  setrlimit(RLIMIT_NOFILE, &limit);
  const int64_t most =
      std::max<int64_t>((static_cast<int64_t>(limit.rlim_cur) - kSpare) / kAddresses, 16);
  if (most < wanted) {
    AINODE_LOG(WARNING) << "only " << most << " connections fit the limit of " << limit.rlim_cur
                        << " open files; raise that (ulimit -n) to reach max_connections";
  }
  return std::min(most, wanted);
}

}  // namespace

class Server::Listener {
 public:
  // `lock` makes a Unix socket's file this node's own.
  Listener(ListenOptions options, std::optional<File> lock, Acceptor::Serve serve)
      : socket_path_(options.address.socket_path),
        lock_(std::move(lock)),
        acceptor_(std::move(options), std::move(serve)) {}
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

  ~Listener() {
    // First, so that whoever sees a connection close can start the next node at once.
    if (lock_) unlink(socket_path_.c_str());
    lock_.reset();
  }

 private:
  std::string socket_path_;
  std::optional<File> lock_;
  Acceptor acceptor_;
};

Server::Server(NodeAccess services)
    : services_(std::move(services)), call_memory_(services_.limits.max_queued_bytes) {}

Server::~Server() = default;

bool Server::listen(const Address& address, const std::optional<TlsContext>& tls) {
  const bool needs_token = services_.auth.is_on() && !address.is_own_node();
  return listen_for_frames(
      {address, needs_token, tls}, [this, needs_token](const Stream& stream, CallMemory& room) {
        return open_session(stream, room, needs_token ? Caller() : Caller::of(stream.peer()),
                            services_);
      });
}

bool Server::listen_for_frames(ListenOptions options, OpenSession open) {
  if (max_connections_ == 0)
    max_connections_ = affordable_connections(services_.limits.max_connections);
  options.max_connections = max_connections_;
  return add_listener(std::move(options), [this, open = std::move(open)](
                                              Stream& stream, const std::optional<Error>& refusal) {
    const std::shared_ptr<void> counted = services_.metrics.count_connection();
    CallMemory room(call_memory_);
    serve_frames(stream, refusal, frame_limit_bytes(services_.limits), room, *open(stream, room));
  });
}

bool Server::listen_for_monitors(const Address& address, const std::optional<TlsContext>& tls) {
  // A probe sends its request at once and cannot wait, so the oldest silent connection gives way.
  return add_listener({address, services_.auth.is_on(), tls, kMostMonitors, /*idle_seconds=*/0},
                      [this](Stream& stream, const std::optional<Error>& refusal) {
                        serve_monitor(stream, refusal, services_);
                      });
}

bool Server::add_listener(ListenOptions options, Acceptor::Serve serve) {
  const Address address = options.address;
  std::optional<File> lock;
  if (address.is_unix()) {
    if (address.is_own_node()) create_private_folder(parent_folder(address.socket_path));
    create_folders(parent_folder(address.socket_path));
    // Private, or any user could hold the lock and keep the node from starting.
    if (!lock.emplace(address.socket_path + ".lock", O_RDWR | O_CREAT, kPrivateFileMode).try_lock())
      return false;
    // Left by a node that was killed.
    std::error_code absent;
    if (std::filesystem::is_socket(address.socket_path, absent))
      unlink(address.socket_path.c_str());
  }
  listeners_.push_back(
      std::make_unique<Listener>(std::move(options), std::move(lock), std::move(serve)));
  AINODE_LOG(INFO) << "listening on " << address.to_string();
  return true;
}

}  // namespace ainode
