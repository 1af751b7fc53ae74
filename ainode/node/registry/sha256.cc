#include "ainode/node/registry/sha256.h"

#include <fcntl.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <memory>

#include "ainode/common/base/error.h"
#include "ainode/common/base/units.h"
#include "ainode/common/os/file.h"

namespace ainode {
namespace {

// Looked up once: OpenSSL fills its table of names on first use, by means that ThreadSanitizer
// cannot see. Null if there is none.
const EVP_MD* algorithm() {
  static const EVP_MD* const found = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  return found;
}

class Sha256 {
 public:
  Sha256() {
    if (!context_ || EVP_DigestInit_ex(context_.get(), algorithm(), nullptr) != 1) {
      fail(ErrorCode::kInternal, "OpenSSL offers no SHA-256; check OPENSSL_CONF");
    }
  }

  void add(std::string_view bytes) { EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()); }
  std::string finish() {
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
    EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr);
    return to_hex({reinterpret_cast<const char*>(digest.data()), digest.size()});
  }

 private:
  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context_{EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free};
};

}  // namespace

std::string sha256_of(std::string_view bytes) {
  Sha256 hash;
  hash.add(bytes);
  return hash.finish();
}

ModelFile describe_file(const std::string& path, const std::stop_token& stop) {
  const File file(path, O_RDONLY);
  const int64_t size_bytes = file.size();
  Sha256 hash;
  std::string piece;
  for (int64_t offset = 0; offset < size_bytes; offset += std::ssize(piece)) {
    if (stop.stop_requested()) fail(ErrorCode::kCancelled, "the check was cancelled");
    piece.resize(std::min(256 * kKiB, size_bytes - offset));
    file.read_at(offset, piece.data(), piece.size());
    hash.add(piece);
  }
  return {path.substr(path.rfind('/') + 1), size_bytes, hash.finish()};
}

std::string digest_of(const std::vector<ModelFile>& files) {
  std::string digests;
  for (const ModelFile& file : files) digests += file.sha256;
  return sha256_of(digests);
}

bool has_size(const std::string& path, const ModelFile& file) {
  return file_size(path) == file.size_bytes;
}

bool holds(const std::string& path, const ModelFile& file) {
  return has_size(path, file) && describe_file(path).sha256 == file.sha256;
}

std::optional<std::string> first_mismatch(const std::string& folder,
                                          const std::vector<ModelFile>& files,
                                          decltype(&holds) matches) {
  for (const ModelFile& file : files) {
    std::string path = formatted("{}/{}", folder, file.name);
    if (!matches(path, file)) return path;
  }
  return std::nullopt;
}

}  // namespace ainode
