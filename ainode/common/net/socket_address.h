#pragma once

#include <string>
#include <vector>
#include "ainode/common/net/stream.h"
#include "ainode/common/os/address.h"

namespace ainode {

// The socket addresses that `address` stands for, the preferred one last. Throws ConnectionLost.
std::vector<std::string> socket_addresses(const Address& address, const ShortSocketPath& path);

}  // namespace ainode
