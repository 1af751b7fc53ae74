#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ainode/common/model_info/model_spec.h"

namespace ainode {

// One file of a model's checkpoint, and what it must hold.
struct ModelFile {
  std::string name;
  int64_t size_bytes = 0;
  std::string sha256;
};

// The facts about a model that are known without downloading it.
struct ModelTraits {
  static ModelTraits of(const ModelSpec& spec);

  std::string family;
  Output output = Output::kQuantiles;
  int64_t context_limit = 0;
  bool takes_covariates = false;
  // As float32.
  int64_t weight_bytes = 0;
};

// One model of the catalogue: its id, where it comes from, and which files it has.
struct CatalogueEntry {
  enum class Kind : uint8_t {
    kBaseline,  // Computed in the node, with no worker.
    kAuto,      // It stands for several other models.
    kClassical,
    kHub,     // Its files are in the Hugging Face cache, or can be downloaded.
    kStored,  // Its files are in the catalogue.
  };

  // id@revision
  std::string label() const { return id + "@" + revision; }
  // The total size of its files.
  int64_t size_bytes() const;
  // False for a built-in model whose revision is settled by its first download.
  bool is_pinned() const { return kind != Kind::kHub || !files.empty(); }

  std::string id;
  Kind kind = Kind::kHub;
  // "owner/name" on the hub, or the folder that it was copied from.
  std::string origin;
  std::string revision;
  // Empty if it is not known.
  std::string licence;
  ModelTraits traits;
  std::vector<ModelFile> files;
};

// The text of an added model's entry.json. docs/models.md gives the format.
std::string format_entry(const CatalogueEntry& entry);
// Throws an Error that names `path` if the text is damaged, or of a later format.
CatalogueEntry parse_entry(std::string id, std::string_view text, const std::string& path);

// Whether it is "owner/name".
bool is_repository_name(std::string_view text);
// Whether it is that many hexadecimal digits.
bool is_digest(std::string_view text, size_t digits);

}  // namespace ainode
