#include "tests/node/operations/harness.h"

namespace ainode::test {
namespace {

// The scale is summed in blocks that windows share, which a short series would not show.
TEST(EvaluateOperation, EachWindowOfALongSeriesIsScaledByItsOwnHistory) {
  constexpr int64_t kRows = 40'000;
  constexpr int64_t kStride = 7'001;
  constexpr int64_t kSeason = 7;
  Series series = zigzag("", 0, kRows);
  for (int64_t i = 0; i < kRows; ++i)
    series.values[i] = static_cast<double>(i * i % (i / 100 + 11));
  double sum = 0;
  for (int64_t next = kRows - 1; next > kRows - 1 - 4 * kStride; next -= kStride) {
    double changes = 0;
    for (int64_t i = kSeason; i < next; ++i)
      changes += std::abs(series.values[i] - series.values[i - kSeason]);
    sum += std::abs(series.values[next] - series.values[next - 1]) /
           (changes / static_cast<double>(next - kSeason));
  }
  const JobOptions options{.horizon = 1,
                           .options = R"({"season": 7})",
                           .windows = 4,
                           .stride = kStride,
                           .operation = "evaluate"};
  const SeriesResult result = OperationRun(options, {baseline_model("naive")}, {series}).finish();
  EXPECT_NEAR(result.scores.value_or(Scores()).mase, sum / 4, 1e-12);
}

}  // namespace
}  // namespace ainode::test
