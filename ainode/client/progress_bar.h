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

  // Nothing erases the bar.
  void show(const std::optional<api::Progress>& progress);

 private:
  bool is_shown_ = false;
};

// "downloading chronos-2 [=====     ] 50% of 456MiB"
std::string format_progress(const api::Progress& progress);

}  // namespace ainode
