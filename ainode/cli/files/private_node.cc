#include "ainode/cli/files/private_node.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "ainode/common/base/error.h"
#include "ainode/common/os/file.h"
#include "ainode/common/os/paths.h"

namespace ainode {
namespace {

// Empty if the writer ends before the line does.
std::string read_line_from(const Fd& pipe) {
  std::string line;
  for (char next = 0; TEMP_FAILURE_RETRY(read(pipe.get(), &next, 1)) == 1; line += next) {
    if (next == '\n') return line;
  }
  return "";
}

}  // namespace

PrivateNode::PrivateNode(const std::string& config) {
  const File settings = File::temporary();
  // Once this process is gone, nobody waits for the node's jobs.
  settings.write_at(0, "[node]\ndrain_seconds = 0\n" + config);
  const File log = File::temporary();
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_errno("cannot start a node");
  const Fd reading(ends[0]);
  Fd writing(ends[1]);
  process_ = std::make_unique<ChildProcess>(
      Command{.arguments = {installed_file("bin/ainode"), "serve", "--private"},
              .descriptors = {{settings.fd(), STDIN_FILENO},
                              {writing.get(), STDOUT_FILENO},
                              {log.fd(), STDERR_FILENO}},
              .own_process_group = true});
  writing = Fd();
  const std::string address = read_line_from(reading);
  if (address.empty()) {
    const ExitStatus status = process_->wait();
    std::string complaint(log.size(), '\0');
    log.read_at(0, complaint.data(), complaint.size());
    std::string_view reason = trim(complaint);
    take_prefix(reason, {"ainode: "});
    fail(ErrorCode::kUnavailable, "a node cannot start: {}",
         reason.empty() ? status.to_string() : std::string(reason));
  }
  setenv("AINODE_ADDRESS", address.c_str(), 1);
}

PrivateNode::~PrivateNode() {
  unsetenv("AINODE_ADDRESS");
  kill(process_->pid(), SIGTERM);
  process_->wait();
}

}  // namespace ainode
