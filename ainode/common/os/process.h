#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace ainode {

// A program to start as a child process.
struct Command {
  // The first is the program; without a slash it is looked up in PATH.
  std::vector<std::string> arguments;
  // "NAME=value", on top of this process's environment.
  std::vector<std::string> environment;
  // {descriptor here, its number in the child}
  std::vector<std::pair<int, int>> descriptors;
  // Keeps the terminal's Ctrl-C from reaching the child.
  bool own_process_group = false;
};

// How a child process ended.
struct ExitStatus {
  int code = 0;    // When it exited by itself.
  int signal = 0;  // When a signal ended it.
  std::string to_string() const;
};

// A child process, which is killed when its owner goes, and reaped unless it is stuck.
class ChildProcess {
 public:
  explicit ChildProcess(const Command& command);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  int pid() const { return pid_; }
  ExitStatus wait();
  // Kills the child and returns its status, which is its own if it had already ended. Nothing if it
  // is still there after `patience_seconds`, as when it is stuck in a driver.
  std::optional<ExitStatus> kill(double patience_seconds);

 private:
  void reap(int options);

  int pid_ = 0;
  std::optional<ExitStatus> status_;
};

void close_descriptors_above(int last_kept);

// LLVM's OpenMP makes a file in /dev/shm for each process, and removes it only at a regular exit.
void remove_openmp_file(int pid);

// Runs the program at the path `arguments[0]` in place of this one, or throws an Error.
[[noreturn]] void replace_process(const std::vector<std::string>& arguments);

}  // namespace ainode
