#include "ainode/client/series_spool.h"

#include "ainode/client/progress_bar.h"
#include "tests/support/files.h"

namespace ainode::test {
namespace {

TEST(SeriesSpool, ReadsBackFromMemoryAndFromItsFile) {
  const std::vector<std::string> records = {"abc", "", "defg", "hijklmnop", "", "q", "rs"};
  SeriesSpool spool(/*memory_bytes=*/10);
  for (const std::string& record : records) spool.add(record);
  ASSERT_EQ(spool.size(), records.size());
  for (int64_t i = spool.size() - 1; i >= 0; --i) EXPECT_EQ(spool.read(i), records[i]);
}

TEST(ProgressBar, ShowsTheShareAndTheSize) {
  api::Progress progress;
  progress.activity = "downloading m";
  progress.done_bytes = 40 * kMiB;
  progress.total_bytes = 100 * kMiB;
  EXPECT_EQ(format_progress(progress), "downloading m [==========               ] 40% of 100MiB");
}

}  // namespace
}  // namespace ainode::test
