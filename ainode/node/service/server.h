#pragma once

#include <memory>
#include <vector>

#include "ainode/common/net/acceptor.h"
#include "ainode/common/net/frames.h"
#include "ainode/node/service/services.h"

namespace ainode {

// The node's listening sockets. Listening returns false if another node has that Unix socket, and
// throws an Error for any other obstacle.
class Server {
 public:
  using OpenSession = std::function<std::unique_ptr<FrameHandler>(const Stream&, CallMemory&)>;

  explicit Server(NodeAccess services);
  // Closes every connection and waits for the calls under way, so end the jobs first.
  ~Server();

  // For thrift/ainode.thrift. The socket of the user's own node needs no token. Where none is
  // needed, only the node's own user and root are admins.
  [[nodiscard]] bool listen(const Address& address, const std::optional<TlsContext>& tls = {});
  // For another framed protocol, within the same limits.
  [[nodiscard]] bool listen_for_frames(ListenOptions options, OpenSession open);
  // For /metrics, /healthz and /readyz.
  [[nodiscard]] bool listen_for_monitors(const Address& address,
                                         const std::optional<TlsContext>& tls);

 private:
  class Listener;
  bool add_listener(ListenOptions options, Acceptor::Serve serve);

  const NodeAccess services_;
  MemoryBudget call_memory_;
  // Of each listener. Worked out once, since that may warn and a listener is tried again and again.
  int64_t max_connections_ = 0;
  std::vector<std::unique_ptr<Listener>> listeners_;
};

}  // namespace ainode
