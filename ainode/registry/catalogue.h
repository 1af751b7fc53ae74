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

inline constexpr std::string_view kNaive = "naive";
inline constexpr std::string_view kSeasonalNaive = "seasonal-naive";

// A model on the Hugging Face hub, pinned to a revision and to the content of its files; or a
// baseline, which has no files and is worked out in the node.
struct CatalogueEntry {
  std::string id;
  std::string repository;
  std::string revision;
  std::vector<HubFile> files;

  bool is_baseline() const { return files.empty(); }
  // id@revision
  std::string label() const { return id + "@" + revision; }
  int64_t size_bytes() const;
};

// Looks up "id", or "id@revision" with at least seven digits of the revision. Throws an Error of
// kUnknownModel that lists the models there are.
const CatalogueEntry& find_model(std::string_view name);

}  // namespace ainode
