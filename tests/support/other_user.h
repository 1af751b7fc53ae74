#pragma once

#include <fcntl.h>
#include <grp.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ainode/common/os/file.h"
#include "tests/support/files.h"

namespace ainode::test {

// The user `nobody`.
inline constexpr uid_t kOtherUser = 65534;

// What `action` returns or throws, in a child process that is that user's.
inline std::string as_other_user(const std::function<std::string()>& action) {
  const File outcome = File::temporary();
  const pid_t child = fork();
  if (child == 0) {
    if (setgroups(0, nullptr) != 0 || setgid(kOtherUser) != 0 || setuid(kOtherUser) != 0) _exit(1);
    try {
      outcome.write_at(0, action());
    } catch (const std::exception& error) {
      outcome.write_at(0, error.what());
    }
    _exit(0);
  }
  waitpid(child, nullptr, 0);
  std::string text(outcome.size(), '\0');
  outcome.read_at(0, text.data(), text.size());
  return text;
}

// Sockets that are made while it lives belong to that user.
struct OtherUsersScope {
  OtherUsersScope() { EXPECT_EQ(seteuid(kOtherUser), 0); }
  OtherUsersScope(const OtherUsersScope&) = delete;
  OtherUsersScope& operator=(const OtherUsersScope&) = delete;
  ~OtherUsersScope() { EXPECT_EQ(seteuid(0), 0); }
};

}  // namespace ainode::test

#define SKIP_WITHOUT_OTHER_USER() \
  if (geteuid() != 0) GTEST_SKIP() << "only root can become another user"
