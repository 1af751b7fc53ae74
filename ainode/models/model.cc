#include "ainode/models/model.h"

#include <algorithm>
#include <array>

#include "ainode/base/error.h"
#include "ainode/models/chronos/chronos.h"
#include "ainode/models/weights.h"
#include "ainode/spec/chronos.h"

namespace ainode {
namespace {

struct Loader {
  std::string_view family;
  std::unique_ptr<Model> (*load)(const ModelSpec&, const Weights&);
};

constexpr std::array kLoaders = {
    Loader{Chronos2Spec::kFamily, load_chronos2},
    Loader{ChronosBoltSpec::kFamily, load_chronos_bolt},
};

}  // namespace

std::unique_ptr<Model> load_model(const ModelSpec& spec, const std::string& folder,
                                  const Backend& backend) {
  const auto* loader = std::ranges::find(kLoaders, spec.family, &Loader::family);
  AINODE_ASSERT(loader != kLoaders.end());
  return loader->load(spec, Weights(spec, folder, backend));
}

}  // namespace ainode
