#include "udf/duckdb/call_progress.h"

#include "ainode/common/base/text.h"
#include "ainode/common/os/paths.h"

namespace ainode::duck {

void CallProgress::update(const std::optional<api::Progress>& download, int64_t answered,
                          int64_t series) {
  const std::scoped_lock lock(mutex_);
  if (is_watched_) {
    latest_ = download ? formatted("{} {} B {}", download->done_bytes, download->total_bytes,
                                   download->activity)
                       : formatted("{} {} series forecasting", answered, series);
    bar_.show(std::nullopt);
  } else if (download || !environment("AINODE_PROGRESS")) {
    bar_.show(download);
  } else {
    bar_.show_series(answered, series);
  }
}

void CallProgress::finish() {
  const std::scoped_lock lock(mutex_);
  bar_.show(std::nullopt);
}

std::optional<std::string> CallProgress::watch() {
  const std::scoped_lock lock(mutex_);
  is_watched_ = true;
  return latest_;
}

}  // namespace ainode::duck
