#include "ainode/common/net/peer.h"

#include <ifaddrs.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pwd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

#include "ainode/common/base/text.h"
#include "ainode/common/os/file.h"

namespace ainode {
namespace {

// One end of a TCP connection, in network byte order. An IPv4 address is in its first word, also
// where the socket has it in IPv6's form.
struct TcpEnd {
  explicit TcpEnd(const sockaddr& name) {
    if (name.sa_family == AF_INET) {
      const auto& v4 = reinterpret_cast<const sockaddr_in&>(name);
      port = v4.sin_port;
      address[0] = v4.sin_addr.s_addr;
      return;
    }
    const auto& v6 = reinterpret_cast<const sockaddr_in6&>(name);
    port = v6.sin6_port;
    std::memcpy(address.data(), &v6.sin6_addr, sizeof(address));
    if (IN6_IS_ADDR_V4MAPPED(&v6.sin6_addr)) {
      address = {address[3]};
    } else {
      family = AF_INET6;
    }
  }

  uint8_t family = AF_INET;
  std::array<uint32_t, 4> address{};
  uint16_t port = 0;
};

bool is_this_machines(const TcpEnd& end) {
  if (end.family == AF_INET && ntohl(end.address[0]) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET)
    return true;
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return false;
  const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> owner(first, freeifaddrs);
  for (const ifaddrs* each = first; each != nullptr; each = each->ifa_next) {
    const sockaddr* name = each->ifa_addr;
    if (name != nullptr && name->sa_family == end.family && TcpEnd(*name).address == end.address)
      return true;
  }
  return false;
}

// This machine's socket from `source` to `destination`, or else the one that listens at `source`.
// sock_diag(7) has the protocol.
std::optional<inet_diag_msg> find_socket(const TcpEnd& source, const TcpEnd& destination) {
  struct {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } request{{.nlmsg_len = sizeof(request),
             .nlmsg_type = SOCK_DIAG_BY_FAMILY,
             .nlmsg_flags = NLM_F_REQUEST},
            {.sdiag_family = source.family,
             .sdiag_protocol = IPPROTO_TCP,
             .idiag_states = ~0U,
             .id = {.idiag_sport = source.port,
                    .idiag_dport = destination.port,
                    .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}}};
  std::ranges::copy(source.address, request.body.id.idiag_src);
  std::ranges::copy(destination.address, request.body.id.idiag_dst);
  struct {
    nlmsghdr header;
    inet_diag_msg body;
  } reply{};
  // The kernel has answered by the time that send returns.
  const Fd kernel(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  if (!kernel || send(kernel.get(), &request, sizeof(request), 0) < 0 ||
      recv(kernel.get(), &reply, sizeof(reply), MSG_DONTWAIT) != sizeof(reply) ||
      reply.header.nlmsg_type != SOCK_DIAG_BY_FAMILY) {
    return std::nullopt;
  }
  return reply.body;
}

Peer tcp_peer(const TcpEnd& own, const TcpEnd& other) {
  if (other.address != own.address && !is_this_machines(other))
    return {.is_on_this_machine = false};
  // A connection that has not been accepted belongs to the user of its listener. The listener is
  // looked up before the connection, which would be gone had another listener taken the port since.
  TcpEnd nowhere = own;
  nowhere.port = 0;
  const std::optional<inet_diag_msg> listener = find_socket(other, nowhere);
  const std::optional<inet_diag_msg> found = find_socket(other, own);
  Peer peer;
  if (!found) return peer;
  // A socket that no process holds shows as root's. It is either closed, or not yet accepted.
  if (found->idiag_inode != 0) {
    peer.user = found->idiag_uid;
  } else if (listener &&
             (found->idiag_state == TCP_ESTABLISHED || found->idiag_state == TCP_SYN_RECV)) {
    peer.user = listener->idiag_uid;
  }
  return peer;
}

}  // namespace

Peer Peer::of(int socket) {
  sockaddr_storage own{};
  sockaddr_storage other{};
  socklen_t own_bytes = sizeof(own);
  socklen_t other_bytes = sizeof(other);
  if (getsockname(socket, reinterpret_cast<sockaddr*>(&own), &own_bytes) != 0 ||
      getpeername(socket, reinterpret_cast<sockaddr*>(&other), &other_bytes) != 0) {
    return {};
  }
  if (own.ss_family != AF_UNIX)
    return tcp_peer(TcpEnd(reinterpret_cast<sockaddr&>(own)),
                    TcpEnd(reinterpret_cast<sockaddr&>(other)));
  ucred credentials{};
  socklen_t bytes = sizeof(credentials);
  if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &credentials, &bytes) != 0) return {};
  return {.user = credentials.uid};
}

bool Peer::is_own_user() const { return user == geteuid() || user == uid_t{0}; }

bool Peer::is_one_of(std::string_view users) const {
  const std::string name = user_name();
  return std::ranges::any_of(split(users, ','), [&](std::string_view each) {
    return trim(each) == "*" ||
           (user && (trim(each) == name || trim(each) == std::to_string(*user)));
  });
}

std::string Peer::user_name() const {
  if (!user) return "";
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> texts{};
  getpwuid_r(*user, &entry, texts.data(), texts.size(), &found);
  return found != nullptr ? found->pw_name : std::to_string(*user);
}

}  // namespace ainode
