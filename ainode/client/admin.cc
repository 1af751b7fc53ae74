#include "ainode/client/admin.h"

#include <thread>

namespace ainode {
namespace {

constexpr double kReplySeconds = 10;

void await(Connection& connection, const Endpoint& endpoint,
           const Connection::UseStubs& read_reply) {
  if (connection.receive(seconds_from_now(kReplySeconds), read_reply)) return;
  endpoint.fail_unreachable(cat("silent for ", kReplySeconds, " seconds"));
}

}  // namespace

api::NodeStatus node_status(const Endpoint& endpoint) {
  const Clock::time_point give_up = seconds_from_now(kReplySeconds);
  while (true) {
    try {
      Connection connection = endpoint.connect();
      api::NodeStatus status;
      connection.send([](auto& stubs) { stubs.admin.send_status(); });
      await(connection, endpoint, [&](auto& stubs) { stubs.admin.recv_status(status); });
      return status;
    } catch (const ConnectionLost& error) {
      // The user's own node may be just leaving, or being started by another command.
      if (!endpoint.is_own || Clock::now() > give_up) endpoint.fail_unreachable(error.what());
      std::this_thread::sleep_for(Milliseconds(50));
    }
  }
}

bool stop_node(const Endpoint& endpoint) {
  bool was_reached = false;
  try {
    Connection connection(endpoint.address);
    was_reached = true;
    connection.send([](auto& stubs) { stubs.admin.send_stop(); });
    await(connection, endpoint, [](auto& stubs) { stubs.admin.recv_stop(); });
    connection.wait_for_end();
    return true;
  } catch (const ConnectionLost& error) {
    if (!endpoint.is_own) endpoint.fail_unreachable(error.what());
    return was_reached;
  }
}

}  // namespace ainode
