#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ainode {

struct HubFile {
  std::string name;
  int64_t size_bytes = 0;
  std::string sha256;
};

// A model on the Hugging Face hub, pinned to a revision and to the content of its files.
struct CatalogueEntry {
  std::string id;
  std::string repository;
  std::string revision;
  std::vector<HubFile> files;

  // id@revision
  std::string label() const { return id + "@" + revision; }
  int64_t size_bytes() const;
};

// Looks up "id", or "id@revision" with at least seven digits of the revision. Throws an Error of
// kUnknownModel that lists the models there are.
const CatalogueEntry& find_model(std::string_view name);

}  // namespace ainode
