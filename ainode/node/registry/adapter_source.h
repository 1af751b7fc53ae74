#pragma once

#include <string>

#include "ainode/node/registry/base_model.h"

namespace ainode {

// Turns a LoRA adapter into a whole checkpoint: finds its base model, and writes config.json and
// the merged weights into the empty folder `to`. Returns the licence, which is the adapter's or
// else the base model's.
std::string merge_adapter(const Sources& sources, const Sources::Addition& addition,
                          const CheckpointFolder& adapter, const std::string& to,
                          const Sources::OnProgress& on_progress);

}  // namespace ainode
