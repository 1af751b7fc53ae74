#pragma once

#include <optional>
#include <string>

#include "gen/ainode_types.h"

namespace ainode {

// Shows a download on standard error: a bar on a terminal, and otherwise one line as it begins. It
// runs inside a database, so it leaves the locale and the terminal's modes alone.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { show(std::nullopt); }

  // An empty `progress` erases the bar.
  void show(const std::optional<api::Progress>& progress);
  // On a terminal only.
  void show_series(int64_t done, int64_t total);

 private:
  void draw(std::string line);

  std::string shown_;
  bool is_announced_ = false;
};

// "downloading chronos-2 [=====     ] 50% of 456MiB"
std::string format_progress(const api::Progress& progress);

}  // namespace ainode
