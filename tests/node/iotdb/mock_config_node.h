#pragma once

#include <deque>
#include <mutex>

#include "ainode/common/net/acceptor.h"
#include "ainode/common/net/frames.h"
#include "ainode/node/iotdb/message.h"
#include "gen/ConfigNode.h"
#include "tests/node/iotdb/iotdb_node.h"

namespace ainode::test {

// A ConfigNode that keeps one AINode's registration by IoTDB's rules.
class MockConfigNode final : public wire::ConfigNodeIf {
 public:
  struct State {
    std::optional<wire::Location> registered;
    int32_t next_id = 2;
    std::vector<Address> config_nodes;
    // Given to the next attempts to join, in place of a judgement.
    std::deque<wire::Status> statuses;
    // Sent as they are, before all else.
    std::deque<std::string> replies;
    // "register", "restart ID" or "locate".
    std::vector<std::string> calls;
    std::vector<std::string> frames;
  };

  MockConfigNode() : MockConfigNode(Address::parse(reserve_address()), {}) {}
  MockConfigNode(Address own, State initial)
      : address(std::move(own)), state_(std::move(initial)) {}

  // Holds the lock until the end of the expression.
  std::shared_ptr<State> state() {
    mutex_.lock();
    return {&state_, [this](State* /*state*/) { mutex_.unlock(); }};
  }

  static wire::Location location_of(int32_t id, const Address& at) {
    wire::Location location;
    location.id = id;
    location.end_point.ip = at.host;
    location.end_point.port = at.port;
    return location;
  }

  std::string answer(std::string_view frame) {
    const std::scoped_lock lock(mutex_);
    state_.frames.emplace_back(frame);
    if (!state_.replies.empty()) return pop(state_.replies);
    const iotdb::Message reply(iotdb::Message::is_compact(frame));
    wire::ConfigNodeProcessor({this, [](auto* /*not_owned*/) {}})
        .process(iotdb::Message(frame).protocol(), reply.protocol(), nullptr);
    return reply.take_written();
  }

  void registerAINode(wire::JoinReply& reply, const wire::JoinRequest& request) override {
    state_.calls.emplace_back("register");
    if (!admits(reply, request)) return;
    if (state_.registered) {
      reply.status.code =
          state_.registered->end_point == request.node.location.end_point ? 1002 : 1501;
      return;
    }
    reply.__set_ainode_id(state_.next_id++);
    state_.registered.emplace(request.node.location).id = reply.ainode_id;
  }

  void restartAINode(wire::JoinReply& reply, const wire::JoinRequest& request) override {
    state_.calls.push_back(formatted("restart {}", request.node.location.id));
    if (!admits(reply, request)) return;
    if (state_.registered && state_.registered->id == request.node.location.id) {
      state_.registered = request.node.location;
    } else {
      reply.status.code = 1002;
    }
  }

  void getAINodeLocation(wire::LocationReply& reply) override {
    state_.calls.emplace_back("locate");
    reply.status.code = state_.registered ? 200 : 1500;
    if (state_.registered) reply.__set_location(*state_.registered);
  }

  const Address address;

 private:
  struct Session final : FrameHandler {
    explicit Session(MockConfigNode& served) : node(served) {}
    std::string answer(std::string_view frame) override { return node.answer(frame); }
    std::string refusal(std::string_view /*head*/, const Error& error) override { throw error; }

    MockConfigNode& node;
  };

  template <typename Item>
  static Item pop(std::deque<Item>& items) {
    Item first = std::move(items.front());
    items.pop_front();
    return first;
  }

  bool admits(wire::JoinReply& reply, const wire::JoinRequest& request) {
    for (const Address& other : state_.config_nodes)
      reply.config_nodes.push_back(location_of(0, other));
    reply.status.code = request.cluster_name == "defaultCluster" ? 200 : 1002;
    if (reply.status.code != 200)
      reply.status.__set_message("Another ClusterName. Possible solutions:\n1.");
    if (!state_.statuses.empty()) reply.status = pop(state_.statuses);
    return reply.status.code == 200;
  }

  std::mutex mutex_;
  State state_;
  MemoryBudget room_{kMiB};
  Acceptor acceptor_{{.address = address, .max_connections = 8},
                     [this](Stream& stream, const std::optional<Error>& refused) {
                       CallMemory room(room_);
                       Session session(*this);
                       serve_frames(stream, refused, kMiB, room, session);
                     }};
};

}  // namespace ainode::test
