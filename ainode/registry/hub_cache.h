#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "ainode/registry/catalogue.h"

namespace ainode {

struct HubOptions {
  std::string endpoint;
  std::string token;
  std::string cache_folder;
  std::string ca_file;
  bool offline = false;

  // From HF_ENDPOINT, HF_TOKEN, HF_HUB_CACHE, HF_HOME and HF_HUB_OFFLINE, as Hugging Face's own
  // tools read them; and from SSL_CERT_FILE, CURL_CA_BUNDLE or the system's certificates.
  static HubOptions from_environment();
};

// Told how many of the model's bytes are here, during a download. Returning false cancels.
using OnDownloadProgress = std::function<bool(int64_t)>;

// Returns a folder of the Hugging Face cache whose files have the entry's SHA-256, downloading what
// is missing. The layout and locks are the cache's own, so Python shares the files. Throws an Error
// that says how else to get the model.
std::string fetch_from_hub(const CatalogueEntry& model, const HubOptions& options,
                           const OnDownloadProgress& on_progress);

}  // namespace ainode
