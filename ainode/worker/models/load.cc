#include "ainode/worker/models/load.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "ainode/common/base/error.h"
#include "ainode/common/model_info/chronos.h"
#include "ainode/common/model_info/families.h"
#include "ainode/common/model_info/timer.h"
#include "ainode/common/model_info/timesfm.h"
#include "ainode/common/os/process.h"
#include "ainode/worker/models/chronos/chronos.h"
#include "ainode/worker/models/timer/timer.h"
#include "ainode/worker/models/timesfm/timesfm.h"
#include "ainode/worker/models/weights.h"
#include "ainode/worker/worker.h"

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
  const auto* loader = std::ranges::find(kLoaders, spec.family, &Loader::family);
  AINODE_ASSERT(loader != kLoaders.end());
  return loader->load(spec, Weights(spec, folder, backend, precision, link, on_progress));
}

void run_neural_worker(const char* program,
                       const std::function<Device(DeviceKind, int threads)>& open) {
  run_worker(program, [&](const message::Load& load, int threads) {
    const auto device =
        std::make_shared<Device>(open(load.is_gpu ? DeviceKind::kCuda : DeviceKind::kCpu, threads));
    remove_openmp_file(getpid());
    const std::shared_ptr<const ModelSpec> spec = read_checked_model_spec(load.folder);
    return WorkerSetup{device->memory, spec,
                       [=](const std::function<void()>& on_progress, RankLink& link) {
                         return load_model(*spec, load.folder, *device->backend, load.precision,
                                           on_progress, link);
                       }};
  });
}

}  // namespace ainode
