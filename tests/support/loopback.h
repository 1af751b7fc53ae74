#pragma once

#include <string>
#include "ainode/common/os/file.h"

namespace ainode::test {

// A socket that listens on a free port of the loopback interface.
struct LoopbackSocket {
  LoopbackSocket();
  std::string address() const;

  Fd fd;
  int port = 0;
};

// An address for a server that the test starts later. Until this process ends, no other caller or
// connection is given its port, also while the server restarts. Calls to it are refused meanwhile.
std::string reserve_address();

}  // namespace ainode::test
