#include "ainode/client/progress_bar.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "ainode/common/base/text.h"
#include "ainode/common/base/units.h"

namespace ainode {
namespace {

std::string format_bar(std::string_view activity, int64_t done, int64_t total) {
  constexpr int64_t kWidth = 25;
  const int64_t percent = std::clamp<int64_t>(100 * done / std::max<int64_t>(total, 1), 0, 100);
  std::string bar(percent * kWidth / 100, '=');
  bar.resize(kWidth, ' ');
  return formatted("{} [{}] {}% of ", activity, bar, percent);
}

}  // namespace

std::string format_progress(const api::Progress& progress) {
  return format_bar(progress.activity, progress.done_bytes, progress.total_bytes) +
         format_bytes(progress.total_bytes);
}

void ProgressBar::show(const std::optional<api::Progress>& progress) {
  draw(progress ? format_progress(*progress) : "");
  if (!progress || std::exchange(is_announced_, true) || isatty(STDERR_FILENO) != 0) return;
  const std::string size = format_bytes(progress->total_bytes);
  std::fputs(formatted("ainode: {} ({})\n", progress->activity, size).c_str(), stderr);
}

void ProgressBar::show_series(int64_t done, int64_t total) {
  draw(formatted("{}{} series", format_bar("forecasting", done, total), total));
}

void ProgressBar::draw(std::string line) {
  if (line == shown_) return;
  shown_ = std::move(line);
  if (isatty(STDERR_FILENO) != 0) std::fputs(("\r\033[K" + shown_).c_str(), stderr);
}

}  // namespace ainode
