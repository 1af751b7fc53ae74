#include "ainode/registry/sha256.h"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "ainode/base/error.h"
#include "ainode/base/units.h"

namespace ainode {

std::string sha256_of(const File& file) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(),
                                                                        EVP_MD_CTX_free);
  if (!context || EVP_DigestInit_ex(context.get(), EVP_sha256(), nullptr) != 1) {
    fail(ErrorCode::kInternal, "OpenSSL offers no SHA-256; check OPENSSL_CONF");
  }
  std::vector<char> chunk(256 * kKiB);
  const int64_t size = file.size();
  for (int64_t offset = 0; offset < size; offset += std::ssize(chunk)) {
    const int64_t bytes = std::min(std::ssize(chunk), size - offset);
    file.read_at(offset, chunk.data(), bytes);
    EVP_DigestUpdate(context.get(), chunk.data(), bytes);
  }
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  EVP_DigestFinal_ex(context.get(), digest.data(), nullptr);
  return to_hex({reinterpret_cast<const char*>(digest.data()), digest.size()});
}

}  // namespace ainode
