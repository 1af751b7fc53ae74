#include "ainode/common/os/address.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/un.h>

#include "ainode/common/base/error.h"
#include "ainode/common/os/paths.h"

namespace ainode {

Address Address::parse(std::string_view text) {
  constexpr std::string_view kUnix = "unix:";
  if (text.starts_with(kUnix) && text.size() > kUnix.size()) {
    return {.socket_path = absolute_path(std::string(text.substr(kUnix.size())))};
  }
  std::string_view rest = text;
  const bool uses_tls = take_prefix(rest, {"tls://"});
  const size_t colon = rest.rfind(':');
  std::string_view host = rest.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const int64_t port =
      colon == std::string_view::npos ? 0 : parse_integer(rest.substr(colon + 1)).value_or(0);
  if (host.empty() || host.find('/') != std::string_view::npos || port < 1 || port > 65535) {
    fail_invalid("'{}' is not an address; write host:port, tls://host:port or unix:PATH", text);
  }
  return {.host = std::string(host), .port = static_cast<int>(port), .uses_tls = uses_tls};
}

bool Address::is_own_node() const {
  try {
    return *this == own_node();
  } catch (const Error&) {
    return false;  // The user has no home folder.
  }
}

Address Address::own_node() { return {.socket_path = in_ainode_home("node.sock")}; }

bool Address::is_local() const {
  if (is_unix() || host == "localhost" || host == "::1") return true;
  in_addr address{};
  return inet_pton(AF_INET, host.c_str(), &address) == 1 &&
         ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

std::string Address::to_string() const {
  if (is_unix()) return "unix:" + socket_path;
  return formatted("{}{}:{}", uses_tls ? "tls://" : "",
                   host.find(':') == std::string::npos ? host : formatted("[{}]", host), port);
}

ShortSocketPath::ShortSocketPath(const std::string& path) : path_(path) {
  constexpr size_t kLimit = sizeof(sockaddr_un::sun_path);
  if (path.size() < kLimit) return;
  folder_ = Fd(open(parent_folder(path).c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!folder_) fail_errno(formatted("cannot open the folder of {}", path));
  path_ = formatted("/proc/self/fd/{}{}", folder_.get(), path.substr(path.rfind('/')));
  if (path_.size() >= kLimit) fail_invalid("the socket's name is too long: {}", path);
}

}  // namespace ainode
