#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "ainode/base/file.h"

namespace ainode {

struct Download {
  std::string url;
  // Sent as a bearer token to the URL's own host, and to no host that it redirects to.
  std::string token;
  // The certificate authorities to trust; empty for libcurl's own.
  std::string ca_file;
  int64_t size_bytes = 0;
  // Told how many bytes the file has, at least once a second. Returning false cancels.
  std::function<bool(int64_t)> on_progress;
};

// Fills `file` up to the download's size, starting from what it already has. A broken transfer is
// resumed while that gains ground. Throws an Error otherwise, and keeps what arrived.
void download(const Download& source, const File& file);

}  // namespace ainode
