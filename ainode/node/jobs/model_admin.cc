#include "ainode/node/jobs/model_admin.h"

#include <algorithm>
#include <thread>

#include "ainode/common/base/future.h"
#include "ainode/common/base/log.h"
#include "ainode/common/base/model_name.h"

namespace ainode {
namespace {

constexpr Milliseconds kGlance(20);

void wait_for(const std::function<bool()>& condition, const ModelAdmin::OnWait& on_wait) {
  while (!condition()) {
    on_wait();
    std::this_thread::sleep_for(kGlance);
  }
}

}  // namespace

void ModelAdminOptions::require_removable(const std::string& id) const {
  if (!in_config.contains(id)) return;
  fail_invalid(
      "the model '{}' is the default_model or has a [[pool]], and the node would not start without "
      "it; first take it out{}",
      id, kInTheConfig);
}

std::vector<PoolStatus> ModelAdmin::pools_of(const std::string& id) const {
  std::vector<PoolStatus> pools = pools_.status().pools;
  std::erase_if(pools, [&](const PoolStatus& pool) { return !pool.serves(id); });
  return pools;
}

std::vector<ModelInfo> ModelAdmin::list() const {
  std::vector<ModelInfo> models = describe_models(registry_.sources());
  const std::vector<PoolStatus> pools = pools_.status().pools;
  for (ModelInfo& model : models) {
    const auto serves = [&](const PoolStatus& pool) {
      return pool.serves(model.entry.id) && pool.state == "ready";
    };
    // Its jobs fail, even where a worker still has the weights from before.
    if (const std::optional<Error> failure = registry_.failure_of(model.entry)) {
      if (model.state != "absent") {
        model.state = "damaged";
        model.note = failure->what();
      }
    } else if (model.state != "damaged" && std::ranges::any_of(pools, serves)) {
      model.state = "loaded";
    }
    for (const CatalogueEntry& part : pooled_models(model.entry)) {
      if (!model.progress) model.progress = registry_.progress_of(part.id);
    }
  }
  const std::scoped_lock lock(mutex_);
  for (const auto& [id, progress] : adding_) {
    if (std::ranges::count(models, id, [](const ModelInfo& model) { return model.entry.id; }) > 0)
      continue;
    models.push_back({.entry = {.id = id}, .state = "adding", .progress = progress});
  }
  return models;
}

void ModelAdmin::add(const std::string& id, const std::string& source, const std::string& base,
                     const OnWait& on_wait) {
  const std::shared_ptr<void> unlisting(nullptr, [&](void* /*none*/) {
    const std::scoped_lock lock(mutex_);
    adding_.erase(id);
  });
  const CatalogueEntry entry = registry_.sources().add(
      {id, source, base, options_.add_from}, [&](const std::optional<Progress>& progress) {
        on_wait();
        const std::scoped_lock lock(mutex_);
        adding_[id] = progress;
      });
  AINODE_LOG(INFO) << "added the model " << entry.label();
}

LocalModel ModelAdmin::bring(const CatalogueEntry& entry, const OnWait& on_wait) {
  const std::shared_ptr<const ModelFetch> fetch = registry_.fetch(entry);
  wait_for([&] { return !fetch->is_under_way(); }, on_wait);
  return *fetch->wait_until({});
}

void ModelAdmin::pull(const std::string& name, const OnWait& on_wait) {
  for (const CatalogueEntry& entry : pooled_models(registry_.catalogue().find(name)))
    bring(entry, on_wait);
}

void ModelAdmin::load(const std::string& name, const std::string& device, const OnWait& on_wait) {
  const CatalogueEntry entry = registry_.catalogue().find(name);
  if (entry.kind == CatalogueEntry::Kind::kBaseline) {
    fail_invalid("the model '{}' runs in the node, and needs no pool", entry.id);
  }
  for (const CatalogueEntry& model : pooled_models(entry)) {
    // A device is named for the pretrained models, and may be one that cannot run the others.
    const bool may_choose =
        entry.kind == CatalogueEntry::Kind::kAuto && model.kind == CatalogueEntry::Kind::kClassical;
    load_one(model, may_choose ? "" : device, on_wait);
  }
}

void ModelAdmin::load_one(const CatalogueEntry& entry, const std::string& device,
                          const OnWait& on_wait) {
  std::unique_lock lock(mutex_);
  const int64_t drains_before = drains_[entry.id];
  lock.unlock();
  const LocalModel model = bring(entry, on_wait);
  lock.lock();
  // A removal has either begun by now, or will find this load and cancel it.
  jobs_.require_usable(entry.label());
  if (drains_[entry.id] != drains_before) {
    fail(ErrorCode::kCancelled, "the model was unloaded as it was fetched");
  }
  const std::shared_future<void> ready = pools_.load(model, device);
  lock.unlock();
  wait_for([&] { return ready.wait_for(kGlance) == std::future_status::ready; }, on_wait);
  result_of(ready);
}

// Jobs that open meanwhile are not waited for. They lose nothing, and get a pool on demand.
void ModelAdmin::drain(const std::string& id, const std::string& device, const OnWait& on_wait) {
  for (const JobStatus& job : jobs_.list()) {
    if (std::ranges::any_of(model_ids(job.model),
                            [&](std::string_view user) { return uses_model(user, id); }))
      wait_for([&] { return !jobs_.is_under_way(job.job_id); }, on_wait);
  }
  std::unique_lock lock(mutex_);
  if (device.empty()) {
    ++drains_[id];
    pools_.cancel_loads(id);
  }
  lock.unlock();
  std::vector<PoolStatus> leaving = pools_of(id);
  if (!device.empty())
    std::erase_if(leaving,
                  [&](const PoolStatus& pool) { return !is_on_device(pool.device, device); });
  for (const PoolStatus& pool : leaving) pools_.unload(pool.id, id);
  // A classical pool does not leave while it is loaded for another method.
  const auto is_still_leaving = [&](const PoolStatus& pool) {
    return pool.is_leaving && std::ranges::count(leaving, pool.id, &PoolStatus::id) > 0;
  };
  wait_for([&] { return std::ranges::none_of(pools_of(id), is_still_leaving); }, on_wait);
}

void ModelAdmin::unload(const std::string& name, const std::string& device, const OnWait& on_wait) {
  for (const CatalogueEntry& model : pooled_models(registry_.catalogue().find(name)))
    drain(model.id, device, on_wait);
}

// The catalogue changes last, so a node that is killed meanwhile leaves the model whole.
void ModelAdmin::remove(const std::string& id, const OnWait& on_wait) {
  registry_.catalogue().require_added(id);
  options_.require_removable(id);
  const std::shared_ptr<void> refusal = jobs_.refuse_model(id);
  drain(id, "", on_wait);
  registry_.forget(id);
  registry_.catalogue().remove(id);
  AINODE_LOG(INFO) << "removed the model " << id;
}

}  // namespace ainode
