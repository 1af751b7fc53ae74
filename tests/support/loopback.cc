#include "tests/support/loopback.h"
#include <arpa/inet.h>
#include <sys/socket.h>
#include "ainode/common/base/error.h"

namespace ainode::test {
namespace {

// Returns the port.
int bind_to_free_port(int fd) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof(address);
  const int on = 1;
  if (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) != 0 ||
      bind(fd, generic, size) != 0 || getsockname(fd, generic, &size) != 0) {
    fail_errno("cannot bind to the loopback interface");
  }
  return ntohs(address.sin_port);
}

}  // namespace

LoopbackSocket::LoopbackSocket()
    : fd(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)), port(bind_to_free_port(fd.get())) {
  if (listen(fd.get(), 8) != 0) fail_errno("cannot listen on the loopback interface");
}

std::string LoopbackSocket::address() const { return formatted("127.0.0.1:{}", port); }

std::string reserve_address() {
  // The socket is never closed. Linux does not pick a port that is bound, but it lets a server
  // that names the port listen there, as long as both sockets have SO_REUSEADDR.
  return formatted("127.0.0.1:{}",
                   bind_to_free_port(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)));
}

}  // namespace ainode::test
