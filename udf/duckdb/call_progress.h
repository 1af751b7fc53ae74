#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "ainode/client/progress_bar.h"

namespace ainode::duck {

// How far a run has come. It is drawn on standard error until a host asks for it, to show it in its
// own way. Thread-safe.
class CallProgress {
 public:
  void update(const std::optional<api::Progress>& download, int64_t answered, int64_t series);
  void finish();

  // "DONE TOTAL UNIT ACTIVITY", from the first update after a host has begun to ask.
  std::optional<std::string> watch();

 private:
  std::mutex mutex_;
  // Guarded by mutex_.
  ProgressBar bar_;
  bool is_watched_ = false;
  std::optional<std::string> latest_;
};

}  // namespace ainode::duck
