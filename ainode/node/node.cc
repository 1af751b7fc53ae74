#include "ainode/node/node.h"
#include <unistd.h>
#include <filesystem>
#include "ainode/common/base/log.h"
#include "ainode/common/etcd/signature.h"
#include "ainode/common/os/machine.h"
#include "ainode/node/iotdb/model_ids.h"
#include "ainode/node/service/announcement.h"

namespace ainode {
namespace {

bool is_program_deleted() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored).string().ends_with(" (deleted)");
}

constexpr double kRetrySeconds = 30;

void stop_this_process() { kill(getpid(), SIGTERM); }

Sources sources_for(const Config& config) {
  Sources sources = Sources::from_environment();
  if (config.iotdb) sources.spare_folders = iotdb::built_in_folders(config.iotdb->models_dir);
  return sources;
}

}  // namespace

Node::Node(const StopSignals& signals, Config config)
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
          {jobs_, models_, pools_, config_.pools.pools, metrics_, config_.jobs.limits, config_.auth,
           stop_this_process,
           [this] { return iotdb_ ? std::optional(iotdb_->describe()) : std::nullopt; },
           [this] { return announcer_ ? std::optional(announcer_->status()) : std::nullopt; }}) {}

void Node::serve_own_user_too() {
  if (const std::optional<std::string> obstacle = take_own_socket()) {
    AINODE_LOG(WARNING) << *obstacle
                        << (config_.listen.is_own_node()
                                ? ""
                                : "; to use this node, set AINODE_ADDRESS=" +
                                      config_.listen.to_string());
  }
}

void Node::serve_iotdb(const iotdb::Options& options) {
  iotdb_ = std::make_unique<iotdb::Service>(
      options, iotdb::NodeParts{jobs_, models_, pools_, registry_.sources(), config_.jobs.limits,
                                stop_this_process});
  // Only a Unix socket can be another node's.
  std::ignore =
      server_.listen_for_frames({options.listen}, [this](const Stream& stream, CallMemory& room) {
        return iotdb_->open_session(stream, room);
      });
  if (!options.listen.is_local()) {
    AINODE_LOG(WARNING) << "IoTDB's protocol has no login; let only the cluster's machines reach "
                        << options.listen.to_string();
  }
}

void Node::prepare_to_join(const cluster::Membership& membership) {
  std::vector<std::string> signatures;
  if (config_.auth.is_on()) {
    signatures = {cluster::sign(membership.key(), config_.auth.token),
                  cluster::sign(membership.key(), config_.auth.admin_token)};
  }
  announcer_ = std::make_unique<cluster::Announcer>(
      membership,
      Announcement(jobs_, models_, pools_, config_.pools, config_.jobs.default_model, signatures));
}

void Node::run(const std::optional<LogFile>& log, bool leaves_when_idle) {
  AINODE_LOG(INFO) << "ainode " << AINODE_VERSION << " is serving as process " << getpid();
  if (!config_.pools.gpu_note.empty()) AINODE_LOG(WARNING) << config_.pools.gpu_note;
  if (!config_.pools.parts_note.empty()) AINODE_LOG(WARNING) << config_.pools.parts_note;
  if (iotdb_) iotdb_->start_joining();
  if (announcer_) announcer_->start();
  for (const PoolOptions& pool : config_.pools.pools)
    registry_.fetch(registry_.catalogue().find(pool.model));
  Clock::time_point last_retry = Clock::now();
  while (!signals_.arrives_within(Milliseconds(500))) {
    if (log) log->rotate_if_full();
    if (jobs_.count() == 0) return_freed_memory();
    if (iotdb_ && iotdb_->rejection()) break;
    if (awaits_own_socket_) take_own_socket();
    const bool retries = seconds_since(last_retry) > kRetrySeconds;
    if (retries) last_retry = Clock::now();
    refresh_configured_models(retries);
    // After an upgrade, or once its virtual environment is gone, this node cannot start its own
    // workers. It makes way for the one that the next query starts.
    const double idle_seconds = is_program_deleted() ? 0 : config_.idle_exit_seconds;
    if (leaves_when_idle && !registry_.is_busy() && jobs_.drain_if_idle(idle_seconds)) break;
  }
  drain();
  if (const auto rejection = iotdb_ ? iotdb_->rejection() : std::nullopt) throw Error(*rejection);
}

Config Node::with_metrics(Config config) {
  config.pools.events = metrics_.pool_events();
  config.jobs.on_closed = [this](const JobStatus& job) { metrics_.count_job(job); };
  config.jobs.on_series = [this](const std::string& model, SeriesStatus status) {
    metrics_.count_series(model, status);
  };
  for (const std::string& model : config.models.in_config) metrics_.add_model(model);
  return config;
}

std::optional<std::string> Node::take_own_socket() {
  awaits_own_socket_ = false;
  try {
    if (server_.listen(Address::own_node())) return std::nullopt;
  } catch (const Error& error) {
    return error.what();
  }
  awaits_own_socket_ = true;
  return "a node of your own is already running, and commands go to that one until it stops";
}

void Node::refresh_configured_models(bool retries) {
  for (const PoolOptions& pool : config_.pools.pools) {
    try {
      const CatalogueEntry entry = registry_.catalogue().find(pool.model);
      if (!retries && registry_.failure_of(entry)) continue;
      // A fetch that starts anew provides the model when it is done.
      const std::shared_ptr<const ModelFetch> fetch = registry_.fetch(entry);
      if (const LocalModel* model = retries ? fetch->wait_until({}) : nullptr)
        pools_.provide(*model);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the listing of models shows it.
    }
  }
}

void Node::drain() {
  jobs_.drain();
  AINODE_LOG(INFO) << "draining " << counted(jobs_.count(), "job");
  const Clock::time_point deadline = seconds_from_now(config_.drain_seconds);
  while (jobs_.count() > 0 && Clock::now() < deadline) {
    if (signals_.arrives_within(Milliseconds(20))) break;
  }
  jobs_.abort_all({ErrorCode::kUnavailable, "the node was stopped; run the query again"});
  if (announcer_) announcer_->stop();
  pools_.stop();
  AINODE_LOG(INFO) << "stopped";
}

}  // namespace ainode
