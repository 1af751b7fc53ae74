#include "tests/support/loopback.h"
#include <arpa/inet.h>
#include <sys/socket.h>
#include "ainode/common/base/error.h"

namespace ainode::test {

LoopbackSocket::LoopbackSocket() : fd(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof(address);
  if (bind(fd.get(), generic, size) != 0 || listen(fd.get(), 8) != 0 ||
      getsockname(fd.get(), generic, &size) != 0) {
    fail_errno("cannot listen on the loopback interface");
  }
  port = ntohs(address.sin_port);
}

std::string LoopbackSocket::address() const { return formatted("127.0.0.1:{}", port); }

}  // namespace ainode::test
