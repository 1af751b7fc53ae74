#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ainode/client/admin.h"
#include "ainode/common/os/process.h"
#include "tests/support/weights.h"

namespace ainode::test {

struct Outcome {
  int exit_code = 0;
  std::string out;
  std::string err;
};

// A run of the built `ainode`, with its output going to files.
class RunningCommand {
 public:
  explicit RunningCommand(std::vector<std::string> arguments,
                          std::vector<std::string> variables = {},
                          const std::string& input = "/dev/null");

  int pid() const { return process_.pid(); }
  std::string err() const { return read_file(folder_ / "err"); }
  Outcome wait();

 private:
  TempFolder folder_;
  File in_;
  File out_;
  File err_;
  ChildProcess process_;
};

// An `ainode serve` that has been stopped by the end of its scope. It is left to exit, since
// LeakSanitizer begins a report if it is killed during its check.
struct RunningNode : RunningCommand {
  using RunningCommand::RunningCommand;
  ~RunningNode();
};

Outcome run_ainode(std::vector<std::string> arguments, std::vector<std::string> variables = {});

// What a terminal is sent, with standard output and error both on it.
std::string run_on_terminal(std::vector<std::string> arguments);

// A fresh $AINODE_HOME for this process and its children. Its node is stopped with its scope.
class TestHome {
 public:
  explicit TestHome(std::string_view config = "");
  TestHome(const TestHome&) = delete;
  TestHome& operator=(const TestHome&) = delete;
  ~TestHome();

  const TempFolder& folder() const { return folder_; }
  const Endpoint& endpoint() const { return endpoint_; }
  // Starts the node if need be.
  api::NodeStatus status() const { return node_status(endpoint_); }
  std::string log() const { return read_file(folder_ / "node.log"); }

 private:
  TempFolder folder_;
  Endpoint endpoint_;
};

// Quick to load and to run.
inline const std::string kSmallModel = "chronos-bolt-tiny";
inline const std::string kSmallModelConfig = "[node]\ndefault_model = \"" + kSmallModel + "\"\n";

// False for a zombie too.
bool is_alive(int pid);
int64_t peak_resident_bytes(int pid);

}  // namespace ainode::test
