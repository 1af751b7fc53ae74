#pragma once

#include <memory>
#include <optional>
#include "ainode/common/etcd/announcer.h"
#include "ainode/node/config/config.h"
#include "ainode/node/iotdb/service.h"
#include "ainode/node/log_file.h"
#include "ainode/node/service/server.h"
#include "ainode/node/stop_signals.h"

namespace ainode {

// The parts of a node, wired together. Each uses only those declared before it.
class Node {
 public:
  Node(const StopSignals& signals, Config config);

  Server& server() { return server_; }

  void serve_own_user_too();
  // Call it before any other listener reads iotdb_.
  void serve_iotdb(const iotdb::Options& options);
  // Call it before any listener reads announcer_.
  void prepare_to_join(const cluster::Membership& membership);
  // Throws an Error if IoTDB's cluster rejects the node.
  void run(const std::optional<LogFile>& log, bool leaves_when_idle);

 private:
  Config with_metrics(Config config);
  // Returns why not. A service may have no home folder, or one that it cannot write to.
  std::optional<std::string> take_own_socket();
  // Takes up files that have changed, and with `retries` lets failed downloads and pools try again.
  // A job would do both, but none is sent to a node that is not ready.
  void refresh_configured_models(bool retries);
  // A second signal cuts it short.
  void drain();

  const StopSignals& signals_;
  Metrics metrics_;
  const Config config_;
  EventLoop loop_;
  PoolManager pools_;
  Registry registry_;
  JobTable jobs_;
  ModelAdmin models_;
  std::unique_ptr<iotdb::Service> iotdb_;
  std::unique_ptr<cluster::Announcer> announcer_;
  Server server_;
  bool awaits_own_socket_ = false;
};

}  // namespace ainode
