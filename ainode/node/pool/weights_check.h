#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "ainode/common/model_info/file_guard.h"
#include "ainode/node/pool/environment.h"

namespace ainode {

// Makes sure that what one worker has loaded is the model's own weights. Make it before the worker
// opens the files. It lives on the event loop, and reads the files on a thread of its own.
class WeightsCheck {
 public:
  struct Verdict {
    // The path of a file whose content is wrong.
    std::optional<std::string> damaged;
    // The files are right now, but the worker may have read them before they were.
    bool have_changed = false;
  };

  explicit WeightsCheck(std::shared_ptr<const FileGuard> files)
      : files_(std::move(files)), stamp_(files_->stamp()) {}

  // Call it once the worker has read the files. `on_verdict` may destroy this object.
  void run(PoolEnvironment& environment, std::function<void(const Verdict&)> on_verdict);

 private:
  const std::shared_ptr<const FileGuard> files_;
  const std::string stamp_;
  std::shared_ptr<std::function<void(const Verdict&)>> on_verdict_;
  std::jthread thread_;
};

}  // namespace ainode
