#pragma once

#include <string>

#include "ainode/node/registry/lora_config.h"
#include "ainode/node/registry/sources.h"

namespace ainode {

// A folder of this machine that holds a model or an adapter.
struct CheckpointFolder {
  std::string path;
  // Empty if it is not known.
  std::string licence;
  // False for a folder of the catalogue or the Hugging Face cache, whose files have been verified.
  bool is_users = false;
};

// Finds the model that an adapter was trained on, and downloads it if need be. That is the one
// that `addition` names, or else the one that `config` does. Throws an Error that says how to name
// another.
CheckpointFolder find_base_model(const Sources& sources, const Sources::Addition& addition,
                                 const LoraConfig& config, const Sources::OnProgress& on_progress);

}  // namespace ainode
