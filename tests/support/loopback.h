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

}  // namespace ainode::test
