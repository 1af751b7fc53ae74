#pragma once

#include <memory>
#include <vector>

#include "ainode/base/address.h"
#include "ainode/service/handlers.h"

namespace ainode {

// Serves thrift/ainode.thrift on any number of addresses, with a thread for each connection.
class Server {
 public:
  explicit Server(Services services);
  // Closes every connection and waits for the calls under way, so end the jobs first.
  ~Server();

  // Returns false if another node has that Unix socket, and throws an Error for any other obstacle.
  // The socket of the user's own node is open to that user only.
  [[nodiscard]] bool listen(const Address& address);

 private:
  class Listener;

  Services services_;
  std::vector<std::unique_ptr<Listener>> listeners_;
};

}  // namespace ainode
