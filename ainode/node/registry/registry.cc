#include "ainode/node/registry/registry.h"

#include <algorithm>

#include "ainode/common/base/future.h"
#include "ainode/common/base/log.h"

namespace ainode {
namespace {

bool serves(const ModelFetch& fetch, const CatalogueEntry& entry) {
  try {
    const LocalModel* model = fetch.wait_until({});
    return model == nullptr ||
           (model->revision == entry.revision && (!model->files || model->files->look_unchanged()));
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

ModelFetch::ModelFetch(const CatalogueEntry& entry, const Sources& sources,
                       const Callbacks& callbacks)
    : stamp_(sources.stamp(entry)) {
  model_ = std::async(std::launch::async, [this, entry, sources, callbacks] {
    try {
      LocalModel model =
          sources.bring(entry, [this](const auto& progress) { on_progress(progress); });
      callbacks.on_ready(model);
      return model;
    } catch (const std::exception& error) {
      AINODE_LOG(ERROR) << error.what();
      callbacks.on_failure(entry.id, as_error(error));
      throw as_error(error);
    }
  });
}

void ModelFetch::on_progress(const std::optional<Progress>& progress) {
  if (cancelled_) fail(ErrorCode::kCancelled, "the download was cancelled");
  const std::scoped_lock lock(mutex_);
  if (progress && !progress_) AINODE_LOG(INFO) << progress->activity;
  progress_ = progress;
}

const LocalModel* ModelFetch::wait_until(Clock::time_point deadline) const {
  return model_.wait_until(deadline) == std::future_status::ready ? &result_of(model_) : nullptr;
}

std::optional<Progress> ModelFetch::progress() const {
  const std::scoped_lock lock(mutex_);
  return is_under_way() ? progress_ : std::nullopt;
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
  if (found != fetches_.end() && serves(*found->second, entry)) return found->second;
  return fetches_[entry.id] = std::make_shared<ModelFetch>(entry, sources_, callbacks_);
}

std::optional<Progress> Registry::progress_of(const std::string& id) const {
  const std::scoped_lock lock(mutex_);
  const auto found = fetches_.find(id);
  return found == fetches_.end() ? std::nullopt : found->second->progress();
}

std::optional<Error> Registry::failure_of(const CatalogueEntry& entry) const {
  std::unique_lock lock(mutex_);
  const auto found = fetches_.find(entry.id);
  if (found == fetches_.end()) return std::nullopt;
  const std::shared_ptr<const ModelFetch> last = found->second;
  lock.unlock();
  try {
    last->wait_until({});
  } catch (const Error& error) {
    if (last->stamp() == sources_.stamp(entry)) return error;
  }
  return std::nullopt;
}

void Registry::forget(const std::string& id) {
  std::unique_lock lock(mutex_);
  const auto node = fetches_.extract(id);
  lock.unlock();
  if (!node.empty()) node.mapped()->cancel();
}

bool Registry::is_busy() const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(fetches_,
                             [](const auto& entry) { return entry.second->is_under_way(); });
}

}  // namespace ainode
