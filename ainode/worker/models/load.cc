#include "ainode/worker/models/load.h"

#include <unistd.h>

#include <array>

#include "ainode/common/base/error.h"
#include "ainode/common/os/process.h"
#include "ainode/worker/models/family_table.h"
#include "ainode/worker/models/weights.h"
#include "ainode/worker/worker.h"

namespace ainode {
namespace {

// In the order of model_families().
#define AINODE_LOADER(NAME) load_##NAME,
constexpr std::array kLoaders = {AINODE_FOR_EACH_FAMILY(AINODE_LOADER)};
#undef AINODE_LOADER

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
  const ModelFamily* family = find_family(spec.family);
  AINODE_ASSERT(family != nullptr);
  return kLoaders.at(family - model_families().data())(
      spec, Weights(spec, folder, backend, precision, link, on_progress));
}

void run_neural_worker(const char* program, const OpenDevice& open) {
  run_worker(program, [&](const message::Load& load, int threads) {
    const auto device =
        std::make_shared<Device>(open(load.is_gpu ? DeviceKind::kCuda : DeviceKind::kCpu, threads,
                                      {load.precision, load.is_portable}));
    remove_openmp_file(getpid());
    const std::shared_ptr<const ModelSpec> spec = read_checked_model_spec(load.folder);
    return WorkerSetup{device->memory, spec,
                       [=](const std::function<void()>& on_progress, RankLink& link) {
                         return load_model(*spec, load.folder, *device->backend, load.precision,
                                           on_progress, link);
                       },
                       device->variant, device->note};
  });
}

}  // namespace ainode
