#include "ainode/client/series_spool.h"

#include "ainode/client/progress_bar.h"
#include "tests/support/files.h"

namespace ainode::test {
namespace {

TEST(SeriesSpool, ReadsBackFromMemoryAndFromItsFile) {
  const std::vector<std::string> records = {"abc", "", "defg", "hijklmnop", "", "q", "rs"};
  SeriesSpool spool(/*memory_bytes=*/10);
  for (int64_t i = 0; i < std::ssize(records); ++i) spool.add(i, records[i]);
  ASSERT_EQ(spool.size(), records.size());
  for (int64_t i = spool.size() - 1; i >= 0; --i) EXPECT_EQ(spool.read(i), records[i]);
}

TEST(SeriesSpool, WhatIsForgottenMakesRoomInMemory) {
  const TempFolder folder;
  setenv("TMPDIR", (folder / "absent").c_str(), 1);
  SeriesSpool spool(/*memory_bytes=*/10);
  for (int64_t i = 0; i < 100; ++i) {
    spool.add(i, formatted("abc{}", i));
    spool.forget(i - 1);
  }
  EXPECT_THAT(spool.indexes(), testing::ElementsAre(99));
  EXPECT_EQ(spool.bytes(), 5);
  EXPECT_THAT(error_of([&] { spool.add(100, "too long"); }), testing::HasSubstr("TMPDIR"));
  unsetenv("TMPDIR");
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
