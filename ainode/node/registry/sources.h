#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ainode/node/registry/catalogue.h"
#include "ainode/node/registry/hub_cache.h"

namespace ainode {

// How far a download or a copy has come. It mirrors Progress in thrift/ainode.thrift.
struct Progress {
  std::string activity;
  int64_t done_bytes = 0;
  int64_t total_bytes = 0;
};

// Brings models' files from the hub or a folder, and checks them. Its calls wait for that, and
// throw an Error with the cause and the remedy.
struct Sources {
  // Called at least once a second while files move, with nothing until their size is known. It
  // throws to cancel.
  using OnProgress = std::function<void(const std::optional<Progress>&)>;

  // The folders that files may be read from. Nothing means any.
  using Folders = std::optional<std::vector<std::string>>;

  // What `ainode model add` asks for.
  struct Addition {
    std::string id;
    // hf://owner/name[@revision], or a folder, whose files are copied. If it holds a LoRA adapter,
    // that is merged into a copy of its base model.
    std::string source;
    // For an adapter: a model's id or a source, in place of the base model that it names.
    std::string base;
    Folders allowed_folders;
  };

  static Sources from_environment() { return {Catalogue::own(), HubOptions::from_environment()}; }

  // Returns the model with its files verified, downloading them if need be. An entry with no
  // revision yet is pinned to one in the catalogue. Baselines have no files, and must not be
  // passed.
  LocalModel bring(const CatalogueEntry& entry, const OnProgress& on_progress) const;

  // A quick look-up that hashes nothing: a folder whose files have the sizes that a kHub entry
  // lists, or its spare folder if it lists none yet.
  std::optional<std::string> glance_at(const CatalogueEntry& entry) const;

  // Text that changes whenever the entry's files on this machine do.
  std::string stamp(const CatalogueEntry& entry) const;

  // Adding the same model again only repairs its files.
  CatalogueEntry add(const Addition& addition, const OnProgress& on_progress) const;

  // As pin_on_hub and fetch_from_hub. Neither changes the catalogue.
  CatalogueEntry pin(const CatalogueEntry& entry, const OnProgress& on_progress) const;
  std::string download(const CatalogueEntry& entry, const OnProgress& on_progress) const;

  Catalogue catalogue;
  HubOptions hub;
  // By id: where another program may have downloaded a built-in model already.
  std::map<std::string, std::string> spare_folders;
};

}  // namespace ainode
