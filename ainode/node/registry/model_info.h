#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ainode/node/registry/sources.h"

namespace ainode {

// One row of `ainode model list`: a catalogue entry and its state on this machine. ModelInfo in
// thrift/ainode.thrift explains the fields.
struct ModelInfo {
  CatalogueEntry entry;
  std::string state;
  bool is_built_in = false;
  std::string note;
  // Null unless its files are on this machine.
  std::shared_ptr<const ModelSpec> spec;
  std::optional<Progress> progress;
};

// Every model of the catalogue, the damaged ones too. It reads no weights.
std::vector<ModelInfo> describe_models(const Sources& sources);

}  // namespace ainode
