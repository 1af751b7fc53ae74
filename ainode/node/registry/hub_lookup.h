#pragma once

#include <functional>
#include <string>

#include "ainode/node/registry/hub_cache.h"

namespace ainode {

// Pins `entry`, which names a repository and a branch, tag or commit: gives it the commit, licence,
// traits and files. No weights are downloaded. Where the hub is out of reach, the cache's copy of
// that revision will do. Throws an Error if it holds no model that can be run. See HttpRequest for
// `on_tick`.
CatalogueEntry pin_on_hub(CatalogueEntry entry, const HubOptions& options,
                          const std::function<void()>& on_tick);

// The licence that the model card in `folder` names, or else empty.
std::string read_licence(const std::string& folder);

}  // namespace ainode
