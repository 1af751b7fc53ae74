#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ainode/node/registry/sources.h"

namespace ainode {

// ModelInfo in thrift/ainode.thrift explains it.
struct ModelInfo {
  CatalogueEntry entry;
  std::string state;
  bool is_built_in = false;
  std::string note;
  // If its files are here.
  std::shared_ptr<const ModelSpec> spec;
  std::optional<Progress> progress;
};

// Every model of the catalogue, the damaged ones too. It reads no weights.
std::vector<ModelInfo> describe_models(const Sources& sources);

}  // namespace ainode
