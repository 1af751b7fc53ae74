#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "ainode/base/clock.h"
#include "ainode/base/error.h"
#include "ainode/registry/hub_cache.h"
#include "ainode/spec/model_spec.h"

namespace ainode {

// A model on its way to this machine. Thread-safe; all who want the model share one.
class ModelFetch {
 public:
  struct Callbacks {
    std::function<void(const LocalModel&)> on_ready;
    std::function<void(const std::string& id, const Error&)> on_failure;
  };

  // `entry` outlives it.
  ModelFetch(const CatalogueEntry& entry, const HubOptions& hub, const Callbacks& callbacks);

  // The model, or null if it is not ready by `deadline`. Throws the Error that ended the fetch.
  const LocalModel* wait_until(Clock::time_point deadline) const;
  // How many of the entry's bytes are here, once a download has begun.
  std::optional<int64_t> downloaded_bytes() const;

  bool is_under_way() const;
  // Ends a download, whose bytes are kept for the next one, and waits for that.
  void cancel();

 private:
  const CatalogueEntry& entry_;
  std::atomic<int64_t> downloaded_bytes_ = -1;
  std::atomic<bool> cancelled_ = false;
  std::shared_future<LocalModel> model_;
};

// Finds models on this machine, and downloads those that are missing in the background.
// Thread-safe.
class Registry {
 public:
  // `callbacks` are called on a background thread, and not after the registry is gone.
  Registry(HubOptions hub, ModelFetch::Callbacks callbacks)
      : hub_(std::move(hub)), callbacks_(std::move(callbacks)) {}
  ~Registry();

  // Returns at once. A fetch that failed, or whose files are gone, is started again.
  std::shared_ptr<const ModelFetch> fetch(const CatalogueEntry& entry);
  bool is_busy() const;

 private:
  const HubOptions hub_;
  const ModelFetch::Callbacks callbacks_;

  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<ModelFetch>> fetches_;  // Guarded by mutex_.
};

}  // namespace ainode
