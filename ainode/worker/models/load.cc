#include "ainode/worker/models/load.h"

#include <algorithm>
#include <array>

#include "ainode/common/base/error.h"
#include "ainode/common/model_info/chronos.h"
#include "ainode/common/model_info/timer.h"
#include "ainode/common/model_info/timesfm.h"
#include "ainode/worker/models/chronos/chronos.h"
#include "ainode/worker/models/fitted.h"
#include "ainode/worker/models/timer/timer.h"
#include "ainode/worker/models/timesfm/timesfm.h"
#include "ainode/worker/models/weights.h"

namespace ainode {
namespace {

struct Loader {
  std::string_view family;
  std::unique_ptr<Model> (*load)(const ModelSpec&, const Weights&);
};

constexpr std::array kLoaders = {
    Loader{Chronos2Spec::kFamily, load_chronos2},
    Loader{ChronosBoltSpec::kFamily, load_chronos_bolt},
    Loader{TimesFmSpec::kFamily, load_timesfm},
    Loader{TimerSpec::kFamily, load_timer},
    Loader{SundialSpec::kFamily, load_sundial},
};

}  // namespace

std::unique_ptr<Model> load_model(const ModelSpec& spec, const std::string& folder,
                                  const Backend& backend, Precision precision,
                                  const std::function<void()>& on_progress, RankLink& link) {
  if (link.ranks() > spec.most_ranks()) {
    fail_invalid(
        "the model can be split across at most {}, since each needs an attention head; shorten "
        "shard_across{}",
        counted(spec.most_ranks(), "device"), kInTheConfig);
  }
  if (spec.is_fitted) return make_fitted_model(spec);
  const auto* loader = std::ranges::find(kLoaders, spec.family, &Loader::family);
  AINODE_ASSERT(loader != kLoaders.end());
  return loader->load(spec, Weights(spec, folder, backend, precision, link, on_progress));
}

}  // namespace ainode
