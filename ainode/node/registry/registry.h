#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "ainode/common/base/clock.h"
#include "ainode/common/base/error.h"
#include "ainode/node/registry/sources.h"

namespace ainode {

// Downloads and verifies one model's files on a background thread. Thread-safe; all callers that
// want the model share one.
class ModelFetch {
 public:
  struct Callbacks {
    std::function<void(const LocalModel&)> on_ready;
    std::function<void(const std::string& id, const Error&)> on_failure;
  };

  ModelFetch(const CatalogueEntry& entry, const Sources& sources, const Callbacks& callbacks);

  // The model, or null if it is not ready by `deadline`. Throws the Error that ended the fetch.
  const LocalModel* wait_until(Clock::time_point deadline) const;
  // Nothing unless a download is under way.
  std::optional<Progress> progress() const;

  // Sources::stamp of the model when this fetch began.
  const std::string& stamp() const { return stamp_; }

  bool is_under_way() const;
  // Ends a download, whose bytes are kept for the next one, and waits for that.
  void cancel();

 private:
  void on_progress(const std::optional<Progress>& progress);

  const std::string stamp_;
  mutable std::mutex mutex_;
  std::optional<Progress> progress_;  // Guarded by mutex_.
  std::atomic<bool> cancelled_ = false;
  std::shared_future<LocalModel> model_;
};

// Finds models on this machine, and downloads those that are missing in the background.
// Thread-safe.
class Registry {
 public:
  // `callbacks` are called on a background thread, and not after the registry is gone.
  Registry(Sources sources, ModelFetch::Callbacks callbacks)
      : sources_(std::move(sources)), callbacks_(std::move(callbacks)) {}
  ~Registry();

  const Sources& sources() const { return sources_; }
  const Catalogue& catalogue() const { return sources_.catalogue; }

  // Returns at once. A fetch that failed, or whose files have changed, is started again.
  std::shared_ptr<const ModelFetch> fetch(const CatalogueEntry& entry);
  std::optional<Progress> progress_of(const std::string& id) const;
  // Why the model's last fetch failed, unless its files have changed since.
  std::optional<Error> failure_of(const CatalogueEntry& entry) const;
  // Cancels its fetch, if there is one.
  void forget(const std::string& id);
  bool is_busy() const;

 private:
  const Sources sources_;
  const ModelFetch::Callbacks callbacks_;

  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<ModelFetch>> fetches_;  // Guarded by mutex_.
};

}  // namespace ainode
