#pragma once

#include <atomic>
#include <future>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "ainode/node/jobs/model_admin.h"

namespace ainode::iotdb {

// The pools as IoTDB sees them: LOAD MODEL, UNLOAD MODEL, SHOW LOADED MODELS and SHOW AI_DEVICES.
// In IoTDB all CPU devices together are "cpu", and cuda:N is "N". Thread-safe.
class Loader {
 public:
  using DeviceIds = std::vector<std::string>;

  // The references outlive it.
  Loader(ModelAdmin& admin, const PoolManager& pools);
  // Gives up what is under way.
  ~Loader();

  // "cpu" or "cuda", by id.
  std::map<std::string, std::string> device_types() const;
  // By device and IoTDB's id of the model: how many of its pools are ready. Pools on demand
  // are left out, since nobody loaded them. No `ids` means all.
  std::map<std::string, std::map<std::string, int32_t>> instances(const DeviceIds& ids) const;

  // These go on in the background, each model's in their order, since a download may outlast
  // IoTDB's patience. They throw the Error that comes in the first two seconds, and log any other.
  void load(const CatalogueEntry& model, const DeviceIds& ids) {
    request(model, ids, /*is_load=*/true);
  }
  void unload(const CatalogueEntry& model, const DeviceIds& ids) {
    request(model, ids, /*is_load=*/false);
  }

 private:
  struct Change {
    std::string model;
    // The node's names.
    std::vector<std::string> devices;
    bool is_load = false;
    std::shared_future<void> done;
  };

  std::vector<std::string> devices_named(const DeviceIds& ids) const;
  void request(const CatalogueEntry& model, const DeviceIds& ids, bool is_load);
  void start(Change change);
  void carry_out(const Change& change) const;

  ModelAdmin& admin_;
  const PoolManager& pools_;
  // IoTDB's id, by the node's name. A divided CPU counts as one device, and so gets one pool.
  std::map<std::string, std::string> device_ids_;
  std::atomic<bool> is_stopping_ = false;

  mutable std::mutex mutex_;
  // Guarded by mutex_.
  std::list<Change> changes_;
  // Devices and models. A baseline needs no pool, but a script may wait to see it loaded.
  std::set<std::pair<std::string, std::string>> baselines_;
};

}  // namespace ainode::iotdb
