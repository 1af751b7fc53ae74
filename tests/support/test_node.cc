#include "tests/support/test_node.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "ainode/common/base/units.h"
#include "ainode/common/os/paths.h"

namespace ainode::test {
namespace {

std::vector<std::string> with_program(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), installed_file("bin/ainode"));
  return arguments;
}

}  // namespace

RunningCommand::RunningCommand(std::vector<std::string> arguments,
                               std::vector<std::string> variables, const std::string& input)
    : in_(input, O_RDONLY),
      out_(folder_ / "out", O_WRONLY | O_CREAT),
      err_(folder_ / "err", O_WRONLY | O_CREAT),
      process_(
          {with_program(std::move(arguments)),
           std::move(variables),
           {{in_.fd(), STDIN_FILENO}, {out_.fd(), STDOUT_FILENO}, {err_.fd(), STDERR_FILENO}}}) {}

Outcome RunningCommand::wait() {
  const ExitStatus status = process_.wait();
  return {status.signal != 0 ? 128 + status.signal : status.code,
          read_file(folder_ / "out", size_t{1} << 26), err()};
}

RunningNode::~RunningNode() {
  EXPECT_TRUE(eventually([&] { return !is_alive(pid()); })) << "the node did not exit";
}

Outcome run_ainode(std::vector<std::string> arguments, std::vector<std::string> variables) {
  return RunningCommand(std::move(arguments), std::move(variables)).wait();
}

std::string run_on_terminal(std::vector<std::string> arguments) {
  const File terminal("/dev/ptmx", O_RDWR | O_NOCTTY);
  if (unlockpt(terminal.fd()) != 0) fail_errno("cannot open a terminal");
  std::optional<File> screen(std::in_place, ptsname(terminal.fd()), O_RDWR | O_NOCTTY);
  const ChildProcess process({.arguments = with_program(std::move(arguments)),
                              .descriptors = {{screen->fd(), 1}, {screen->fd(), 2}}});
  screen.reset();
  std::string shown;
  for (char byte = 0; read(terminal.fd(), &byte, 1) == 1;) shown += byte;
  return shown;
}

TestHome::TestHome(std::string_view config) {
  if (!config.empty()) folder_.write("ainode.toml", config);
  setenv("AINODE_HOME", (folder_ / "").c_str(), 1);
  unsetenv("AINODE_ADDRESS");
  endpoint_ = Endpoint::from_environment();
}

TestHome::~TestHome() {
  if (testing::Test::HasFailure() && file_size(folder_ / "node.log")) std::cerr << log();
  EXPECT_EQ(run_ainode({"stop"}, {"AINODE_ADDRESS="}).exit_code, 0);
}

int64_t peak_resident_bytes(int pid) {
  const std::string status = read_file(formatted("/proc/{}/status", pid));
  return std::stoll(status.substr(status.find("VmHWM:") + 6)) * kKiB;
}

bool is_alive(int pid) {
  std::string stat;
  std::getline(std::ifstream(formatted("/proc/{}/stat", pid)), stat);
  return !stat.empty() && stat.at(stat.rfind(')') + 2) != 'Z';
}

}  // namespace ainode::test
