#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "ainode/base/log.h"
#include "ainode/base/paths.h"
#include "ainode/base/process.h"
#include "ainode/cli/commands.h"
#include "ainode/cli/config.h"
#include "ainode/cli/log_file.h"
#include "ainode/iotdb/model_ids.h"
#include "ainode/iotdb/service.h"
#include "ainode/service/announcement.h"
#include "ainode/service/server.h"

namespace ainode {
namespace {

// SIGTERM, SIGINT and SIGHUP as events of the main thread. Make it before any other thread.
class StopSignals {
 public:
  StopSignals() {
    sigemptyset(&signals_);
    sigaddset(&signals_, SIGTERM);
    sigaddset(&signals_, SIGINT);
    // A blocked signal arrives even under nohup.
    struct sigaction hang_up{};
    sigaction(SIGHUP, nullptr, &hang_up);
    if (hang_up.sa_handler != SIG_IGN) sigaddset(&signals_, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
    std::signal(SIGPIPE, SIG_IGN);
  }

  bool arrives_within(Milliseconds wait) const {
    const timespec timeout{wait.count() / 1000, wait.count() % 1000 * 1'000'000};
    return sigtimedwait(&signals_, nullptr, &timeout) > 0;
  }

 private:
  sigset_t signals_{};
};

void stop_this_process() { kill(getpid(), SIGTERM); }

Sources sources_for(const Config& config) {
  Sources sources = Sources::from_environment();
  if (config.iotdb) sources.spare_folders = iotdb::built_in_folders(config.iotdb->models_dir);
  return sources;
}

// The parts of a node, wired together. Each uses only those declared before it.
class Node {
 public:
  Node(const StopSignals& signals, Config config)
      : signals_(signals),
        config_(with_metrics(std::move(config))),
        pools_(loop_, config_.pools),
        registry_(sources_for(config_), {[this](const LocalModel& model) { pools_.provide(model); },
                                         [this](const std::string& id, const Error& error) {
                                           pools_.withhold(id, error);
                                         }}),
        jobs_(config_.jobs, loop_, registry_, pools_),
        models_(config_.models, registry_, pools_, jobs_),
        server_(
            {jobs_, models_, pools_, metrics_, config_.jobs.limits, config_.auth, stop_this_process,
             [this] { return iotdb_ ? std::optional(iotdb_->describe()) : std::nullopt; },
             [this] { return announcer_ ? std::optional(announcer_->status()) : std::nullopt; }}) {}

  Server& server() { return server_; }

  void serve_own_user_too() {
    if (const std::optional<std::string> obstacle = take_own_socket()) {
      AINODE_LOG(WARNING) << *obstacle
                          << (config_.listen.is_own_node()
                                  ? ""
                                  : "; to use this node, set AINODE_ADDRESS=" +
                                        config_.listen.to_string());
    }
  }

  // Call it before any other listener reads iotdb_.
  void serve_iotdb(const iotdb::Options& options) {
    iotdb_ = std::make_unique<iotdb::Service>(
        options, iotdb::NodeParts{jobs_, models_, pools_, registry_.sources(), config_.jobs.limits,
                                  stop_this_process});
    // Only a Unix socket can be another node's.
    std::ignore =
        server_.listen_for_frames({options.listen}, [this](const Stream& stream, CallRoom& room) {
          return iotdb_->open_session(stream, room);
        });
    if (!options.listen.is_local()) {
      AINODE_LOG(WARNING) << "IoTDB's protocol has no login; let only the cluster's machines reach "
                          << options.listen.to_string();
    }
  }

  // Call it before any listener reads announcer_.
  void prepare_to_join(const cluster::Membership& membership) {
    announcer_ = std::make_unique<cluster::Announcer>(
        membership,
        Announcement(jobs_, models_, pools_, config_.pools, config_.jobs.default_model));
  }

  // Throws an Error if IoTDB's cluster rejects the node.
  void run(const std::optional<LogFile>& log, bool leaves_when_idle) {
    AINODE_LOG(INFO) << "ainode " << AINODE_VERSION << " is serving as process " << getpid();
    if (iotdb_) iotdb_->start_joining();
    if (announcer_) announcer_->start();
    for (const PoolOptions& pool : config_.pools.pools)
      registry_.fetch(registry_.catalogue().find(pool.model));
    Clock::time_point last_retry = Clock::now();
    while (!signals_.arrives_within(Milliseconds(500))) {
      if (log) log->rotate_if_full();
      if (iotdb_ && iotdb_->rejection()) break;
      if (awaits_own_socket_) take_own_socket();
      if (seconds_since(last_retry) > kRetrySeconds) {
        retry_failed_pools();
        last_retry = Clock::now();
      }
      if (leaves_when_idle && !registry_.is_busy() &&
          jobs_.drain_if_idle(config_.idle_exit_seconds)) {
        break;
      }
    }
    drain();
    if (const auto rejection = iotdb_ ? iotdb_->rejection() : std::nullopt) throw Error(*rejection);
  }

 private:
  static constexpr double kRetrySeconds = 30;

  Config with_metrics(Config config) {
    config.pools.events = metrics_.pool_events();
    config.jobs.on_closed = [this](const JobStatus& job) { metrics_.count_job(job); };
    return config;
  }

  // Returns why not. A service may have no home folder, or one that it cannot write to.
  std::optional<std::string> take_own_socket() {
    awaits_own_socket_ = false;
    try {
      if (server_.listen(Address::own_node())) return std::nullopt;
    } catch (const Error& error) {
      return error.what();
    }
    awaits_own_socket_ = true;
    return "a node of your own is already running, and commands go to that one until it stops";
  }

  // A job would make them try again, but none is sent to a node that is not ready.
  void retry_failed_pools() {
    for (const PoolStatus& pool : pools_.status().pools) {
      if (pool.state != "failed" || !pool.is_configured) continue;
      try {
        const std::shared_ptr<const ModelFetch> fetch =
            registry_.fetch(registry_.catalogue().find(pool.model));
        if (const LocalModel* model = fetch->wait_until({})) pools_.provide(*model);
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the fetch has logged it.
      }
    }
  }

  // A second signal cuts it short.
  void drain() {
    jobs_.drain();
    AINODE_LOG(INFO) << "draining " << jobs_.count() << " jobs";
    const Clock::time_point deadline = seconds_from_now(config_.drain_seconds);
    while (jobs_.count() > 0 && Clock::now() < deadline) {
      if (signals_.arrives_within(Milliseconds(20))) break;
    }
    jobs_.abort_all({ErrorCode::kUnavailable, "the node was stopped; run the query again"});
    if (announcer_) announcer_->stop();
    pools_.stop();
    AINODE_LOG(INFO) << "stopped";
  }

  const StopSignals& signals_;
  Metrics metrics_;
  const Config config_;
  EventLoop loop_;
  Pools pools_;
  Registry registry_;
  Jobs jobs_;
  ModelAdmin models_;
  std::unique_ptr<iotdb::Service> iotdb_;
  std::unique_ptr<cluster::Announcer> announcer_;
  Server server_;
  bool awaits_own_socket_ = false;
};

// Leaves the caller's session and descriptors, so that the node neither dies with a shell nor holds
// a database's files open. Returns false in the parent.
bool detach() {
  const pid_t child = fork();
  if (child < 0) fail_errno("cannot start the node");
  if (child > 0) return false;
  setsid();
  close_descriptors_above(STDERR_FILENO);
  return true;
}

void require_listening(bool is_listening, const Address& address) {
  if (is_listening) return;
  fail(ErrorCode::kUnavailable, "another node is listening on ", address.to_string(),
       "; stop it, or change that address under [node]");
}

}  // namespace

void serve(const std::optional<std::string>& config_path) {
  const StopSignals signals;
  const Config config = load_config(config_path);
  std::optional<LogFile> log;
  if (!config.log_file.empty()) log.emplace(config.log_file, config.max_log_bytes);
  start_logging("ainode");
  Node node(signals, config);
  if (config.cluster) node.prepare_to_join(*config.cluster);
  if (config.iotdb) node.serve_iotdb(*config.iotdb);
  // IoTDB can be served without the user's own socket.
  const bool needs_listen = !config.iotdb || !config.listen.is_own_node();
  if (needs_listen)
    require_listening(node.server().listen(config.listen, config.tls.context), config.listen);
  if (const std::optional<Address>& address = config.metrics_listen) {
    require_listening(node.server().listen_for_monitors(*address, config.tls.context), *address);
  }
  if (config.iotdb || !config.listen.is_own_node()) node.serve_own_user_too();
  if (!config.listen.is_local() && !config.tls.context) {
    AINODE_LOG(WARNING) << "tokens and series cross the network unencrypted; [tls] prevents that";
  }
  const Fd terminal(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0));
  if (log) log->capture_standard_error();
  try {
    node.run(log, /*leaves_when_idle=*/false);
  } catch (const Error& error) {
    // Whoever started the node is told too.
    if (log) AINODE_LOG(ERROR) << error.what();
    dup2(terminal.get(), STDERR_FILENO);
    throw;
  }
}

void serve_on_demand() {
  if (!detach()) return;
  const StopSignals signals;
  const Config config = load_config(std::nullopt);
  const std::optional<LogFile> log(std::in_place, in_ainode_home("node.log"), config.max_log_bytes);
  Node node(signals, config);
  // Until the node listens, errors go to whoever started it, and nothing else may.
  start_logging("ainode");
  FLAGS_minloglevel = google::GLOG_FATAL;
  if (!node.server().listen(Address::own_node())) return;
  log->capture_standard_error();
  FLAGS_minloglevel = google::GLOG_INFO;
  std::filesystem::current_path("/");
  node.run(log, /*leaves_when_idle=*/true);
}

}  // namespace ainode
