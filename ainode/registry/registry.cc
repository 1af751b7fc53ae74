#include "ainode/registry/registry.h"

#include <algorithm>

#include "ainode/base/error.h"
#include "ainode/base/file.h"
#include "ainode/base/log.h"
#include "ainode/spec/families.h"

namespace ainode {
namespace {

bool is_usable(const ModelFetch& fetch) {
  try {
    const LocalModel* model = fetch.wait_until({});
    return model == nullptr || file_size(cat(model->folder, "/", kWeightsFile));
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

ModelFetch::ModelFetch(const CatalogueEntry& entry, const HubOptions& hub,
                       const Callbacks& callbacks)
    : entry_(entry) {
  const auto on_progress = [this](int64_t bytes) {
    if (downloaded_bytes_.exchange(bytes) < 0) AINODE_LOG(INFO) << "downloading " << entry_.label();
    return !cancelled_;
  };
  model_ = std::async(std::launch::async, [this, hub, callbacks, on_progress] {
    try {
      const std::string folder = fetch_from_hub(entry_, hub, on_progress);
      LocalModel model{entry_.id, folder, read_model_spec(folder)};
      callbacks.on_ready(model);
      return model;
    } catch (const std::exception& error) {
      AINODE_LOG(ERROR) << error.what();
      callbacks.on_failure(entry_.id, as_error(error));
      throw as_error(error);
    }
  });
}

const LocalModel* ModelFetch::wait_until(Clock::time_point deadline) const {
  return model_.wait_until(deadline) == std::future_status::ready ? &model_.get() : nullptr;
}

std::optional<int64_t> ModelFetch::downloaded_bytes() const {
  const int64_t bytes = downloaded_bytes_;
  return bytes < 0 ? std::nullopt : std::optional(bytes);
}

bool ModelFetch::is_under_way() const {
  return model_.wait_for(Milliseconds(0)) != std::future_status::ready;
}

void ModelFetch::cancel() {
  cancelled_ = true;
  model_.wait();
}

Registry::~Registry() {
  for (const auto& [id, fetch] : fetches_) fetch->cancel();
}

std::shared_ptr<const ModelFetch> Registry::fetch(const CatalogueEntry& entry) {
  const std::scoped_lock lock(mutex_);
  const auto found = fetches_.find(entry.id);
  if (found != fetches_.end() && is_usable(*found->second)) return found->second;
  return fetches_[entry.id] = std::make_shared<ModelFetch>(entry, hub_, callbacks_);
}

bool Registry::is_busy() const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(fetches_,
                             [](const auto& entry) { return entry.second->is_under_way(); });
}

}  // namespace ainode
