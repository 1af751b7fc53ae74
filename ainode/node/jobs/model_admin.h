#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "ainode/node/jobs/job_table.h"
#include "ainode/node/registry/model_info.h"

namespace ainode {

// The limits that the config puts on adding and removing models.
struct ModelAdminOptions {
  // The folders that a client may add models from.
  std::vector<std::string> add_from;
  // The models that the config names, which it could not do without.
  std::set<std::string> in_config;

  // Throws an Error for a model of `in_config`.
  void require_removable(const std::string& id) const;
};

// What `ainode model` does in a running node; Admin in thrift/ainode.thrift explains each call.
// Thread-safe.
class ModelAdmin {
 public:
  // Called often while a call waits. It throws to give the call up.
  using OnWait = std::function<void()>;

  // The references outlive it.
  ModelAdmin(ModelAdminOptions options, Registry& registry, PoolManager& pools, JobTable& jobs)
      : options_(std::move(options)), registry_(registry), pools_(pools), jobs_(jobs) {}

  std::vector<ModelInfo> list() const;
  // `base` is empty, unless it names an adapter's base model.
  void add(const std::string& id, const std::string& source, const std::string& base,
           const OnWait& on_wait);
  void pull(const std::string& name, const OnWait& on_wait);
  void remove(const std::string& id, const OnWait& on_wait);
  // With an empty `device`, `load` chooses one and `unload` means all.
  void load(const std::string& name, const std::string& device, const OnWait& on_wait);
  void unload(const std::string& name, const std::string& device, const OnWait& on_wait);

 private:
  void load_one(const CatalogueEntry& entry, const std::string& device, const OnWait& on_wait);
  LocalModel bring(const CatalogueEntry& entry, const OnWait& on_wait);
  void drain(const std::string& id, const std::string& device, const OnWait& on_wait);
  std::vector<PoolStatus> pools_of(const std::string& id) const;

  const ModelAdminOptions options_;
  Registry& registry_;
  PoolManager& pools_;
  JobTable& jobs_;

  // It also orders a load against a removal's cancel_loads.
  mutable std::mutex mutex_;
  std::map<std::string, std::optional<Progress>> adding_;  // Guarded by mutex_.
  // How often each model has been unloaded, so that a load notices an unload during its download.
  // Guarded by mutex_.
  std::map<std::string, int64_t> drains_;
};

}  // namespace ainode
