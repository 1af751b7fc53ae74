#include "ainode/client/admin.h"

#include <algorithm>
#include <thread>

namespace ainode {
namespace {

constexpr double kReplySeconds = 10;
constexpr double kSliceSeconds = 0.02;

void check_for_interrupt(const Endpoint& endpoint) {
  if (endpoint.is_interrupted != nullptr && endpoint.is_interrupted()) {
    fail(ErrorCode::kCancelled, "the call was interrupted");
  }
}

bool receive_within(double seconds, const Endpoint& endpoint, Connection& connection,
                    const Connection::StubCall& read) {
  const Clock::time_point start = Clock::now();
  while (!connection.receive(seconds_from_now(kSliceSeconds), read)) {
    check_for_interrupt(endpoint);
    if (seconds_since(start) >= seconds) return false;
  }
  return true;
}

void call_once(const Endpoint& endpoint, Connection& connection,
               const Connection::StubCall& write_call, const Connection::StubCall& read_reply,
               const OnWait& on_wait = {}) {
  const Connection::StubCall read_handshake = [](Connection::Stubs& stubs) {
    api::HandshakeReply ignored;
    stubs.forecaster.recv_handshake(ignored);
  };
  connection.send(write_call);
  for (const Connection::StubCall& read : {read_handshake, read_reply}) {
    while (!receive_within(on_wait ? 0.25 : kReplySeconds, endpoint, connection, read)) {
      if (!on_wait)
        endpoint.fail_unreachable(formatted("silent for {:.12g} seconds", kReplySeconds));
      on_wait();
    }
  }
}

void call(const Endpoint& endpoint, const Connection::StubCall& write_call,
          const Connection::StubCall& read_reply, const OnWait& on_wait = {}) {
  const Clock::time_point give_up = seconds_from_now(kReplySeconds);
  while (true) {
    try {
      Connection connection = endpoint.connect();
      call_once(endpoint, connection, write_call, read_reply, on_wait);
      return;
    } catch (const ConnectionLost& error) {
      // The user's own node may be just leaving, or being started by another command.
      if (!endpoint.is_own || Clock::now() > give_up) endpoint.fail_unreachable(error.what());
      std::this_thread::sleep_for(Milliseconds(50));
    }
  }
}

// A model that several nodes have is listed once, as it is where it is furthest along.
void add_or_improve(std::vector<api::ModelInfo>& all, const api::ModelInfo& model) {
  const auto same = std::ranges::find_if(all, [&](const api::ModelInfo& other) {
    return other.id == model.id && other.revision == model.revision;
  });
  if (same == all.end()) {
    all.push_back(model);
  } else if (model.state == "loaded" || (model.state == "ready" && same->state != "loaded")) {
    *same = model;
  }
}

// Of a cluster, it passes over a node that is gone or does not know the job, unless all are so.
void call_each(Endpoint endpoint, const Connection::StubCall& write_call,
               const std::function<void(Connection::Stubs&, const std::string& node)>& read_reply) {
  const auto call_one = [&](const Endpoint& node) {
    call(node, write_call, [&](auto& stubs) { read_reply(stubs, node.address.to_string()); });
  };
  if (!endpoint.cluster) {
    call_one(endpoint);
    return;
  }
  const cluster::View view =
      trusted_part(view_of(*endpoint.cluster, endpoint), *endpoint.cluster, endpoint.token);
  std::vector<Error> failures;
  for (const cluster::NodeRecord& node : view.nodes) {
    try {
      call_one(endpoint.of_node(node.address));
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kUnavailable && error.code() != ErrorCode::kUnknownJob)
        throw from_node(node.address, error);
      failures.push_back(error);
    }
  }
  if (failures.empty() || failures.size() < view.nodes.size()) return;
  // The job may be on a node that is gone.
  throw Error(std::ranges::max(
      failures, {}, [](const Error& each) { return each.code() == ErrorCode::kUnavailable; }));
}

}  // namespace

cluster::View view_of(const cluster::Options& where, const Endpoint& caller) {
  cluster::Directory directory(where);
  while (true) {
    if (std::optional<cluster::View> view = directory.poll(seconds_from_now(kSliceSeconds)))
      return std::move(*view);
    check_for_interrupt(caller);
  }
}

api::NodeStatus node_status(const Endpoint& endpoint) {
  api::NodeStatus status;
  call(
      endpoint, [](auto& stubs) { stubs.admin.send_status(); },
      [&](auto& stubs) { stubs.admin.recv_status(status); });
  return status;
}

std::vector<ListedPool> list_pools(const Endpoint& endpoint) {
  std::vector<ListedPool> all;
  call_each(
      endpoint, [](auto& stubs) { stubs.admin.send_status(); },
      [&](auto& stubs, const std::string& node) {
        api::NodeStatus status;
        stubs.admin.recv_status(status);
        for (const api::PoolStatus& pool : status.pools) all.emplace_back(pool, node);
      });
  return all;
}

std::vector<ListedJob> list_jobs(const Endpoint& endpoint) {
  std::vector<ListedJob> all;
  call_each(
      endpoint, [](auto& stubs) { stubs.admin.send_list_jobs(); },
      [&](auto& stubs, const std::string& node) {
        std::vector<api::JobStatus> jobs;
        stubs.admin.recv_list_jobs(jobs);
        for (const api::JobStatus& job : jobs) all.emplace_back(job, node);
      });
  return all;
}

api::JobStatus cancel_job(const Endpoint& endpoint, const std::string& job_id) {
  api::JobStatus status;
  call_each(
      endpoint, [&](auto& stubs) { stubs.admin.send_cancel_job(job_id); },
      [&](auto& stubs, const std::string& /*node*/) { stubs.admin.recv_cancel_job(status); });
  if (!status.__isset.job_id)
    fail(ErrorCode::kUnknownJob, "the cluster has no nodes; see `ainode cluster`");
  return status;
}

std::vector<api::ModelInfo> list_models(const Endpoint& endpoint) {
  std::vector<api::ModelInfo> all;
  call_each(
      endpoint, [](auto& stubs) { stubs.forecaster.send_list_models(); },
      [&](auto& stubs, const std::string& /*node*/) {
        std::vector<api::ModelInfo> models;
        stubs.forecaster.recv_list_models(models);
        for (const api::ModelInfo& model : models) add_or_improve(all, model);
      });
  return all;
}

void add_model(const Endpoint& endpoint, const std::string& id, const std::string& source,
               const OnWait& on_wait) {
  call(
      endpoint, [&](auto& stubs) { stubs.admin.send_add_model(id, source); },
      [](auto& stubs) { stubs.admin.recv_add_model(); }, on_wait);
}

void add_adapter(const Endpoint& endpoint, const std::string& id, const std::string& source,
                 const std::string& base, const OnWait& on_wait) {
  call(
      endpoint, [&](auto& stubs) { stubs.admin.send_add_adapter(id, source, base); },
      [](auto& stubs) { stubs.admin.recv_add_adapter(); }, on_wait);
}

void pull_model(const Endpoint& endpoint, const std::string& id, const OnWait& on_wait) {
  call(
      endpoint, [&](auto& stubs) { stubs.admin.send_pull_model(id); },
      [](auto& stubs) { stubs.admin.recv_pull_model(); }, on_wait);
}

void remove_model(const Endpoint& endpoint, const std::string& id, const OnWait& on_wait) {
  call(
      endpoint, [&](auto& stubs) { stubs.admin.send_remove_model(id); },
      [](auto& stubs) { stubs.admin.recv_remove_model(); }, on_wait);
}

void load_model(const Endpoint& endpoint, const std::string& id, const std::string& device,
                const OnWait& on_wait) {
  call(
      endpoint, [&](auto& stubs) { stubs.admin.send_load_model(id, device); },
      [](auto& stubs) { stubs.admin.recv_load_model(); }, on_wait);
}

void unload_model(const Endpoint& endpoint, const std::string& id, const OnWait& on_wait) {
  call(
      endpoint, [&](auto& stubs) { stubs.admin.send_unload_model(id); },
      [](auto& stubs) { stubs.admin.recv_unload_model(); }, on_wait);
}

bool is_running(const Endpoint& endpoint) {
  try {
    endpoint.connect_if_running();
    return true;
  } catch (const ConnectionLost&) {
    return false;
  }
}

bool stop_node(const Endpoint& endpoint) {
  bool was_reached = false;
  try {
    Connection connection = endpoint.connect_if_running();
    was_reached = true;
    call_once(
        endpoint, connection, [](auto& stubs) { stubs.admin.send_stop(); },
        [](auto& stubs) { stubs.admin.recv_stop(); });
    connection.wait_for_end();
    return true;
  } catch (const ConnectionLost& error) {
    if (!endpoint.is_own) endpoint.fail_unreachable(error.what());
    return was_reached;
  }
}

}  // namespace ainode
