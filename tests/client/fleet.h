#pragma once

#include <fcntl.h>

#include <csignal>

#include "ainode/common/os/machine.h"
#include "ainode/common/os/paths.h"
#include "tests/support/forecasts.h"
#include "tests/support/loopback.h"

// Real etcd and node processes, on the loopback interface.
namespace ainode::test {

inline std::string etcd_programs() { return environment("AINODE_TEST_ETCD").value_or(""); }

class TestEtcd {
 public:
  // With a certificate it has TLS, and takes only clients that show the same one.
  explicit TestEtcd(std::string certificate = "", std::string key = "")
      : certificate_(std::move(certificate)), key_(std::move(key)) {
    start();
  }

  const std::string& address() const { return address_; }
  void kill() { process_.reset(); }
  void wipe() { data_ += "-new"; }

  void start() {
    const std::string peer = "http://" + peer_address_;
    std::vector<std::string> arguments = {etcd_programs() + "/etcd",
                                          "--data-dir=" + folder_ / data_,
                                          "--listen-client-urls=" + url(),
                                          "--advertise-client-urls=" + url(),
                                          "--listen-peer-urls=" + peer,
                                          "--initial-advertise-peer-urls=" + peer,
                                          "--initial-cluster=default=" + peer,
                                          "--heartbeat-interval=20",
                                          "--election-timeout=200",
                                          "--bcrypt-cost=4",
                                          "--unsafe-no-fsync"};
    if (!certificate_.empty()) {
      arguments.insert(arguments.end(),
                       {"--cert-file=" + certificate_, "--key-file=" + key_,
                        "--trusted-ca-file=" + certificate_, "--client-cert-auth"});
    }
    process_.emplace(logged(arguments));
    EXPECT_TRUE(eventually([&] { return control({"endpoint", "health"}, "1s"); }))
        << read_file(folder_ / "log");
  }

  // Runs etcdctl, and says whether it succeeded.
  bool control(std::vector<std::string> arguments, const std::string& timeout = "30s") const {
    arguments.insert(arguments.begin(),
                     {etcd_programs() + "/etcdctl", "--endpoints=" + url(),
                      "--dial-timeout=" + timeout, "--command-timeout=" + timeout});
    if (!certificate_.empty()) {
      arguments.insert(arguments.end(),
                       {"--cacert=" + certificate_, "--cert=" + certificate_, "--key=" + key_});
    }
    return ChildProcess(logged(arguments)).wait().code == 0;
  }

 private:
  std::string url() const {
    return formatted("{}{}", certificate_.empty() ? "http://" : "https://", address_);
  }
  Command logged(const std::vector<std::string>& arguments) const {
    return {.arguments = arguments, .descriptors = {{log_.fd(), 1}, {log_.fd(), 2}}};
  }

  std::string certificate_;
  std::string key_;
  TempFolder folder_;
  File log_{folder_ / "log", O_WRONLY | O_CREAT | O_APPEND};
  std::string data_ = "data";
  std::string address_ = reserve_address();
  std::string peer_address_ = reserve_address();
  std::optional<ChildProcess> process_;
};

class FleetNode {
 public:
  // `cluster` goes on under [cluster]. Each node has one core.
  explicit FleetNode(const std::string& cluster, size_t number = 0) {
    const std::vector<int> cores = allowed_cores();
    home_.write(
        "ainode.toml",
        formatted("{}listen = '{}'\n[[device]]\ncores = '{}'\n[cluster]\nlease_seconds = 3\n{}",
                  kSmallModelConfig, address, cores[number % cores.size()], cluster));
    start();
  }
  ~FleetNode() {
    if (testing::Test::HasFailure() && process_) std::cerr << address << ":\n" << process_->err();
  }

  void start() {
    process_.emplace(std::vector<std::string>{"serve"}, std::vector{"AINODE_HOME=" + home_ / ""});
  }
  void signal(int number) const { ::kill(process_.value().pid(), number); }
  bool is_running() const { return is_alive(process_.value().pid()); }
  std::string log() const { return process_.value().err(); }
  Endpoint endpoint() const { return {Address::parse(address)}; }

  // In all its jobs. 0 while it does not listen.
  int64_t answered() const {
    int64_t count = 0;
    error_of([&] {
      for (const api::JobStatus& job : list_jobs(endpoint())) count += job.answered;
    });
    return count;
  }

  const std::string address = reserve_address();

 private:
  TempFolder home_;
  std::optional<RunningCommand> process_;
};

// "none" if it is not listed.
inline std::string state_of(const FleetNode& node, const Endpoint& fleet) {
  for (const cluster::NodeRecord& record : view_of(fleet.cluster.value()).nodes) {
    if (record.address == node.address) return record.state;
  }
  return "none";
}

}  // namespace ainode::test
