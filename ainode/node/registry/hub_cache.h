#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "ainode/node/registry/download.h"
#include "ainode/node/registry/entry.h"

namespace ainode {

// How to reach the Hugging Face hub, and where its cache is on this machine.
struct HubOptions {
  std::string endpoint;
  std::string token;
  // Read for each request if there is no `token`, since `hf auth login` rewrites it.
  std::string token_file;
  std::string cache_folder;
  std::string ca_file;
  bool offline = false;

  // From the HF_ variables, as Hugging Face's own tools read them; and from SSL_CERT_FILE,
  // CURL_CA_BUNDLE or the system's certificates.
  static HubOptions from_environment();

  HttpTarget target(std::string url) const;
  std::string file_url(const CatalogueEntry& model, const std::string& name) const;
  // The model's folder in the cache.
  std::string repository_folder(const CatalogueEntry& model) const;
  // Throws an Error that says how else to get the model.
  [[noreturn]] void fail_download(const CatalogueEntry& model, std::string_view cause) const;
};

// Returns a folder of the Hugging Face cache whose files have the entry's SHA-256, downloading what
// is missing. The layout and locks are the cache's own, so Python shares the files. Throws an Error
// as fail_download does.
std::string fetch_from_hub(const CatalogueEntry& model, const HubOptions& options,
                           const OnBytes& on_bytes);

// A quick look-up that hashes nothing: a folder of the cache whose files have the entry's sizes.
std::optional<std::string> glance_at_cache(const CatalogueEntry& model, const HubOptions& options);

}  // namespace ainode
