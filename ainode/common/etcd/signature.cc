#include "ainode/common/etcd/signature.h"

#include <boost/hash2/sha2.hpp>

namespace ainode::cluster {

// Boost's, since a plugin links no OpenSSL.
std::string sign(std::string_view key, std::string_view token) {
  boost::hash2::hmac_sha2_256 hmac(token.data(), token.size());
  hmac.update(key.data(), key.size());
  return to_string(hmac.result());
}

}  // namespace ainode::cluster
