#include "ainode/client/progress_bar.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "ainode/base/text.h"
#include "ainode/base/units.h"

namespace ainode {

std::string format_progress(const api::Progress& progress) {
  constexpr int64_t kWidth = 25;
  const int64_t percent = std::clamp<int64_t>(
      100 * progress.done_bytes / std::max<int64_t>(progress.total_bytes, 1), 0, 100);
  std::string bar(percent * kWidth / 100, '=');
  bar.resize(kWidth, ' ');
  return cat(progress.activity, " [", bar, "] ", percent, "% of ",
             format_bytes(progress.total_bytes));
}

void ProgressBar::show(const std::optional<api::Progress>& progress) {
  const std::string before = std::exchange(shown_, progress ? format_progress(*progress) : "");
  if (shown_ == before) return;
  std::string text;
  if (isatty(STDERR_FILENO) != 0) {
    text = "\r\033[K" + shown_;
  } else if (progress && before.empty()) {
    text = cat("ainode: ", progress->activity, " (", format_bytes(progress->total_bytes), ")\n");
  }
  std::fputs(text.c_str(), stderr);
}

}  // namespace ainode
