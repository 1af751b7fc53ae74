#pragma once

#include <string>
#include <string_view>

namespace ainode::cluster {

// A node's proof that it knows `token`: the HMAC-SHA-256 of its key in etcd, in hexadecimal. The
// key holds the cluster's name and the node's address, so a copy under another address proves
// nothing.
std::string sign(std::string_view key, std::string_view token);

}  // namespace ainode::cluster
