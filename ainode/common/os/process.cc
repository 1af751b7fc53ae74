#include "ainode/common/os/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <thread>

#include "ainode/common/base/clock.h"
#include "ainode/common/base/error.h"
#include "ainode/common/os/file.h"

namespace ainode {
namespace {

std::vector<std::string> merged_environment(const std::vector<std::string>& overrides) {
  std::vector<std::string> merged = overrides;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string_view inherited = *entry;
    const std::string_view name = inherited.substr(0, inherited.find('=') + 1);
    const auto has_name = [&](const std::string& other) { return other.starts_with(name); };
    if (std::ranges::none_of(overrides, has_name)) merged.emplace_back(inherited);
  }
  return merged;
}

// As exec(3) takes them, pointing into `strings`.
std::vector<char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

void close_descriptors_above(int last_kept) {
  std::vector<int> open;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    open.push_back(std::stoi(entry.path().filename()));
  }
  for (const int fd : open) {
    if (fd > last_kept) close(fd);
  }
}

void remove_openmp_file(int pid) {
  unlink(formatted("/dev/shm/__KMP_REGISTERED_LIB_{}_{}", pid, getuid()).c_str());
}

void replace_process(const std::vector<std::string>& arguments) {
  execv(arguments.front().c_str(), c_strings(arguments).data());
  fail_errno(formatted("cannot start {}", arguments.front()));
}

std::string ExitStatus::to_string() const {
  return signal != 0 ? formatted("signal {} ({})", signal, strsignal(signal))
                     : formatted("exit status {}", code);
}

ChildProcess::ChildProcess(const Command& command) {
  const std::vector<std::string> variables = merged_environment(command.environment);
  const std::vector<char*> argv = c_strings(command.arguments);
  const std::vector<char*> envp = c_strings(variables);

  // Copies above the numbers being assigned, lest one assignment overwrite the next one's source.
  constexpr int kFirstFree = 16;
  std::vector<Fd> sources;
  for (const auto& [here, there] : command.descriptors) {
    if (!sources.emplace_back(fcntl(here, F_DUPFD_CLOEXEC, kFirstFree))) {
      fail_errno(formatted("cannot start {}", command.arguments.front()));
    }
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (size_t i = 0; i < sources.size(); ++i) {
    posix_spawn_file_actions_adddup2(&actions, sources[i].get(), command.descriptors[i].second);
  }

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  constexpr int kFreshSignals = POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF;
  posix_spawnattr_setflags(&attributes, command.own_process_group
                                            ? kFreshSignals | POSIX_SPAWN_SETPGROUP
                                            : kFreshSignals);

  const int error = posix_spawnp(&pid_, argv[0], &actions, &attributes, argv.data(), envp.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    errno = error;
    fail_errno(formatted("cannot start {}", command.arguments.front()));
  }
}

ChildProcess::~ChildProcess() { kill(/*patience_seconds=*/2); }

void ChildProcess::reap(int options) {
  int status = 0;
  if (status_ || TEMP_FAILURE_RETRY(waitpid(pid_, &status, options)) == 0) return;
  status_ = WIFSIGNALED(status) ? ExitStatus{.signal = WTERMSIG(status)}
                                : ExitStatus{.code = WEXITSTATUS(status)};
}

ExitStatus ChildProcess::wait() {
  reap(0);
  return status_.value_or(ExitStatus());
}

std::optional<ExitStatus> ChildProcess::kill(double patience_seconds) {
  if (!status_) ::kill(pid_, SIGKILL);
  const Clock::time_point deadline = seconds_from_now(patience_seconds);
  for (reap(WNOHANG); !status_ && Clock::now() < deadline; reap(WNOHANG)) {
    std::this_thread::sleep_for(Milliseconds(1));
  }
  return status_;
}

}  // namespace ainode
