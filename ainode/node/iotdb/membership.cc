#include "ainode/node/iotdb/membership.h"

#include <algorithm>
#include <set>
#include <thread>

#include "ainode/common/base/log.h"
#include "ainode/common/net/bounded_input.h"
#include "ainode/common/net/link.h"
#include "ainode/common/os/machine.h"
#include "ainode/node/iotdb/message.h"
#include "ainode/node/iotdb/status.h"

namespace ainode::iotdb {
namespace {

constexpr double kCallSeconds = 10;
constexpr double kPauseSeconds = 1;
// How soon a stop is seen.
constexpr double kGlanceSeconds = 0.05;

bool has_code(const wire::Status& status, Code code) {
  return status.code == static_cast<int>(code);
}

bool is_rejection(const wire::Status& status) {
  return has_code(status, Code::kStartRejected) || has_code(status, Code::kAnotherAiNode);
}

Address address_of(const wire::EndPoint& end_point) {
  return {.host = end_point.ip, .port = end_point.port};
}

// The ConfigNodes that are known, to be asked in turn.
class ConfigNodeRotation {
 public:
  // Returns its place.
  size_t add(const Address& address) {
    const size_t place = std::ranges::find(addresses_, address) - addresses_.begin();
    if (place == addresses_.size()) addresses_.push_back(address);
    return place;
  }
  void prefer(const Address& address) { next_ = add(address); }
  Address take() { return addresses_[next_++ % addresses_.size()]; }

 private:
  std::vector<Address> addresses_;
  size_t next_ = 0;
};

}  // namespace

Membership::Membership(const Options& options)
    : options_(options),
      identity_(options.seed_config_node ? Identity::read(options.system_dir) : Identity()) {}

Membership::~Membership() {
  is_stopping_ = true;
  if (joined_.valid()) joined_.wait();
}

void Membership::start_joining() {
  if (options_.seed_config_node)
    joined_ = std::async(std::launch::async, [this] { keep_trying(); });
}

std::optional<Error> Membership::rejection() const try {
  if (joined_.valid() && joined_.wait_for(Milliseconds(0)) == std::future_status::ready)
    joined_.get();
  return std::nullopt;
} catch (const std::exception& error) {
  return as_error(error);
}

std::string Membership::describe() const {
  const std::scoped_lock lock(mutex_);
  return options_.seed_config_node ? state_ : "joins no cluster";
}

void Membership::note_removal() {
  const std::scoped_lock lock(mutex_);
  identity_.is_removed = true;
  if (identity_.id) identity_.write(options_.system_dir);
}

void Membership::keep_trying() {
  std::unique_lock lock(mutex_);
  const Identity stored = identity_;
  lock.unlock();
  ConfigNodeRotation candidates;
  candidates.add(options_.seed_config_node.value_or(Address()));
  for (const Address& address : stored.config_nodes) candidates.add(address);

  std::set<std::string> logged;
  while (!is_stopping_) {
    const Address config_node = candidates.take();
    std::string obstacle;
    try {
      const wire::JoinReply reply = ask(config_node, stored);
      if (is_rejection(reply.status)) fail_rejected(reply.status);
      if (has_code(reply.status, Code::kSuccess)) {
        accept(reply);
        return;
      }
      for (const wire::Location& other : reply.config_nodes)
        candidates.add(address_of(other.end_point));
      if (reply.status.__isset.redirect) candidates.prefer(address_of(reply.status.redirect));
      obstacle = has_code(reply.status, Code::kNotTheLeader)
                     ? "it is not the leader"
                     : formatted("{}: {}", reply.status.code, shorten(reply.status.message, 200));
    } catch (const ConnectionLost& error) {
      obstacle = error.what();
      // Which is all that a ConfigNode does about a call in the other protocol.
      if (obstacle.find("closed") != std::string::npos)
        obstacle += "; check that ain_thrift_compression_enabled, or compact, is as in the cluster";
    }
    const std::string line =
        formatted("cannot join through the ConfigNode at {} yet ({}); the node keeps trying",
                  config_node.to_string(), obstacle);
    lock.lock();
    state_ = line;
    lock.unlock();
    if (!is_stopping_ && logged.size() < 100 && logged.insert(line).second)
      AINODE_LOG(WARNING) << line;
    for (const Clock::time_point end = seconds_from_now(kPauseSeconds);
         !is_stopping_ && Clock::now() < end;)
      std::this_thread::sleep_for(Seconds(kGlanceSeconds));
  }
}

wire::JoinReply Membership::ask(const Address& config_node, const Identity& identity) const {
  if (identity.id) {
    wire::JoinReply reply = introduce(config_node, identity.id);
    if (!identity.is_removed || !is_rejection(reply.status)) return reply;
  }
  wire::JoinReply reply = introduce(config_node, std::nullopt);
  if (!is_rejection(reply.status)) return reply;
  // This node holds the port, so whoever registered it is gone, or was this node, whose reply was
  // lost.
  const std::optional<int32_t> id = id_at_own_address(config_node);
  return id ? introduce(config_node, id) : reply;
}

wire::JoinReply Membership::introduce(const Address& config_node, std::optional<int32_t> id) const {
  wire::JoinRequest request;
  request.cluster_name = options_.cluster_name;
  request.node.location.id = id.value_or(0);
  request.node.location.end_point.ip = options_.listen.host;
  request.node.location.end_point.port = options_.listen.port;
  request.node.resources.cores = static_cast<int32_t>(allowed_cores().size());
  request.node.resources.memory_bytes = machine_memory_bytes();
  request.version.version = AINODE_VERSION;
  request.version.build = "ainode";
  wire::JoinReply reply;
  call(
      config_node,
      [&](wire::ConfigNodeClient& stub) {
        id ? stub.send_restartAINode(request) : stub.send_registerAINode(request);
      },
      [&](wire::ConfigNodeClient& stub) {
        id ? stub.recv_restartAINode(reply) : stub.recv_registerAINode(reply);
      });
  if (id) reply.__set_ainode_id(*id);
  if (has_code(reply.status, Code::kSuccess) && !reply.__isset.ainode_id)
    throw ConnectionLost("its reply has no id");
  return reply;
}

std::optional<int32_t> Membership::id_at_own_address(const Address& config_node) const {
  wire::LocationReply reply;
  call(
      config_node, [](wire::ConfigNodeClient& stub) { stub.send_getAINodeLocation(); },
      [&](wire::ConfigNodeClient& stub) { stub.recv_getAINodeLocation(reply); });
  if (!reply.__isset.location || address_of(reply.location.end_point) != options_.listen)
    return std::nullopt;
  return reply.location.id;
}

void Membership::call(const Address& config_node, const UseStub& send,
                      const UseStub& receive) const {
  Link link(config_node, std::nullopt, kMiB);
  const Message request(options_.compact);
  wire::ConfigNodeClient sender(request.protocol());
  send(sender);
  link.queue(request.take_written());
  const Clock::time_point deadline = seconds_from_now(kCallSeconds);
  std::optional<std::string> reply;
  while (!reply) {
    if (is_stopping_ || Clock::now() > deadline) throw ConnectionLost("it does not answer");
    reply = link.receive(seconds_from_now(kGlanceSeconds));
  }
  try {
    MemoryBudget budget(kGiB);
    CallMemory room(budget);
    wire::ConfigNodeClient receiver(
        std::make_shared<BoundedInput>(Message(*reply).protocol(), std::ssize(*reply), room));
    receive(receiver);
  } catch (const apache::thrift::TException& error) {
    throw ConnectionLost(
        formatted("its reply is not a ConfigNode's: {}", shorten(error.what(), 200)));
  }
}

void Membership::accept(const wire::JoinReply& reply) {
  Identity joined{.id = reply.ainode_id};
  for (const wire::Location& node : reply.config_nodes)
    joined.config_nodes.push_back(address_of(node.end_point));
  const std::scoped_lock lock(mutex_);
  const bool knew_id = std::exchange(identity_, joined).id == joined.id;
  try {
    identity_.write(options_.system_dir);
  } catch (const Error& error) {
    if (!knew_id) throw;
    AINODE_LOG(WARNING) << error.what() << "; the next start will know only the seed ConfigNode";
  }
  state_ =
      formatted("joined the IoTDB cluster {} as node {}", options_.cluster_name, reply.ainode_id);
  AINODE_LOG(INFO) << state_;
}

void Membership::fail_rejected(const wire::Status& status) const {
  const std::string path = Identity::path_in(options_.system_dir);
  // The ConfigNode's own remedies name the files of other kinds of node.
  const std::string_view cause =
      trim(std::string_view(status.message).substr(0, status.message.find("Possible solutions")));
  std::string remedy = "Check the node's address, and what SHOW AINODES lists";
  if (has_code(status, Code::kAnotherAiNode)) {
    remedy = formatted(
        "A cluster has one AINode: stop the other and copy its system.properties to {}, or run "
        "REMOVE AINODE",
        path);
  } else if (cause.find("ClusterName") != std::string_view::npos) {
    remedy = formatted("Change cluster_name from '{}' to the cluster's", options_.cluster_name);
  } else if (file_size(path)) {
    remedy = formatted("If this node was removed, or the cluster is a new one, delete {}", path);
  }
  fail(ErrorCode::kPermissionDenied, "IoTDB's ConfigNode rejected the node with {} ({}). {}",
       status.code, shorten(cause, 400), remedy);
}

}  // namespace ainode::iotdb
