#pragma once

#include <functional>
#include <string>

#include "ainode/node/registry/hub_cache.h"

namespace ainode {

inline constexpr std::string_view kHubScheme = "hf://";

// An entry, not yet pinned, for hf://owner/name[@revision]. Throws an Error for other text.
CatalogueEntry parse_hub_source(const std::string& id, std::string_view source);

// Pins `entry`, which names a repository and a branch, tag or commit: gives it the commit, licence,
// traits and files. No weights are downloaded. Where the hub is out of reach, the cache's copy of
// that revision will do. Throws an Error if it holds no adapter, and no model that can be run. See
// HttpRequest for `on_tick`.
CatalogueEntry pin_on_hub(CatalogueEntry entry, const HubOptions& options,
                          const std::function<void()>& on_tick);

// Whether pin_on_hub found an adapter. Such an entry has no traits, and is no model of its own.
bool is_adapter(const CatalogueEntry& entry);

// The licence that the model card in `folder` names, or else empty.
std::string read_licence(const std::string& folder);

}  // namespace ainode
