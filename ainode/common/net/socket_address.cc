#include "ainode/common/net/socket_address.h"
#include <netdb.h>
#include <sys/un.h>

namespace ainode {

std::vector<std::string> socket_addresses(const Address& address, const ShortSocketPath& path) {
  if (address.is_unix()) {
    sockaddr_un name{.sun_family = AF_UNIX};
    path.get().copy(name.sun_path, sizeof(name.sun_path) - 1);
    return {std::string(reinterpret_cast<const char*>(&name), sizeof(name))};
  }
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  const int error =
      getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &first);
  if (error != 0) throw ConnectionLost(gai_strerror(error));
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(first, freeaddrinfo);
  std::vector<std::string> found;
  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    found.emplace(found.begin(), reinterpret_cast<const char*>(entry->ai_addr), entry->ai_addrlen);
  }
  return found;
}

}  // namespace ainode
