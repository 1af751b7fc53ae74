#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <iostream>

#include "ainode/cli/commands.h"
#include "ainode/common/base/log.h"
#include "ainode/common/os/paths.h"
#include "ainode/common/os/process.h"
#include "ainode/node/node.h"

namespace ainode {
namespace {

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
  fail(ErrorCode::kUnavailable,
       "another node is listening on {}; stop it, or change that address under [node]",
       address.to_string());
}

void warn_if_secrets_are_readable(const Config& config) {
  namespace fs = std::filesystem;
  const bool has_secrets =
      config.auth.is_on() || (config.cluster && !config.cluster->cluster.access.password.empty());
  const auto lets_others = [](const std::string& path, fs::perms right) {
    std::error_code absent;
    return (fs::status(path, absent).permissions() & right) != fs::perms::none;
  };
  if (has_secrets && lets_others(config.source, fs::perms::others_read) &&
      lets_others(parent_folder(config.source), fs::perms::others_exec)) {
    AINODE_LOG(WARNING) << "every user can read the secrets in " << config.source
                        << "; run chmod o-r on it";
  }
}

// A new folder in $TMPDIR that only this user can open. It is removed with its scope.
class SocketFolder {
 public:
  SocketFolder() {
    const std::string parent = absolute_path(environment("TMPDIR").value_or("/tmp"));
    path_ = parent + "/ainode-XXXXXX";
    if (mkdtemp(path_.data()) == nullptr)
      fail_errno(formatted("cannot create a folder in {} (TMPDIR chooses another)", parent));
  }
  SocketFolder(const SocketFolder&) = delete;
  SocketFolder& operator=(const SocketFolder&) = delete;
  ~SocketFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  Address address() const { return {.socket_path = path_ + "/node.sock"}; }

 private:
  std::string path_;
};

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
  warn_if_secrets_are_readable(config);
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
  create_private_folder(parent_folder(in_ainode_home("node.log")));
  const std::optional<LogFile> log(std::in_place, in_ainode_home("node.log"), config.max_log_bytes);
  Node node(signals, config);
  // Until the node listens, errors go to whoever started it, and nothing else may.
  start_logging("ainode");
  FLAGS_minloglevel = google::GLOG_FATAL;
  if (!node.server().listen(Address::own_node())) return;
  // The client that started the node shows this to its user.
  if (!config.pools.gpu_note.empty()) std::cerr << "ainode: " << config.pools.gpu_note << '\n';
  log->capture_standard_error();
  FLAGS_minloglevel = google::GLOG_INFO;
  std::filesystem::current_path("/");
  node.run(log, /*leaves_when_idle=*/true);
}

void serve_privately() {
  const StopSignals signals;
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  const Config config = load_config("/dev/stdin");
  const SocketFolder folder;
  Node node(signals, config);
  start_logging("ainode");
  require_listening(node.server().listen(folder.address()), folder.address());
  // The write fails if the parent ended too early for that signal to be sent.
  if (!(std::cout << folder.address().to_string() << '\n' << std::flush)) return;
  node.run(std::nullopt, /*leaves_when_idle=*/false);
}

}  // namespace ainode
