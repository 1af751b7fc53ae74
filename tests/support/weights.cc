#include "tests/support/weights.h"

#include <iostream>

#include "ainode/node/registry/built_in.h"
#include "ainode/node/registry/hub_cache.h"
#include "ainode/worker/models/families.h"

namespace ainode::test {

std::optional<LocalModel> find_weights(const std::string& model) {
  const CatalogueEntry& entry = built_in_model(model);
  std::string folder;
  try {
    folder = fetch_from_hub(entry, HubOptions::from_environment(), [](int64_t) {});
  } catch (const Error& error) {
    std::cerr << error.what() << '\n';
    return std::nullopt;
  }
  return LocalModel{model, folder, read_checked_model_spec(folder)};
}

}  // namespace ainode::test
