#include "ainode/cli/files/check_verdict.h"

#include <cmath>

#include "ainode/common/base/text.h"

namespace ainode {
namespace {

// A series' errors in one window are alike, so sound models stray well away from 80%.
constexpr double kLeastCoverage = 0.6;
// More than this is no fault, since the interval of a slow seller holds all its zeros.
constexpr double kHighCoverage = 0.95;
// Under this, the interval is worth calibrating.
constexpr double kLowCoverage = 0.72;
// A few series may be too short for a model, but more suggest that it does not work.
constexpr double kMostFailedShare = 0.1;
constexpr int64_t kFewPoints = 100;
// Smaller changes are luck on a file of a few hundred points.
constexpr double kHarmlessErrorRise = 0.02;
constexpr double kHarmlessCoverageDrop = 0.03;

std::string compare_errors(std::optional<double> change, std::string_view other) {
  if (!change) return formatted("above that of {}, which has none", other);
  if (*change == 0) return formatted("the same as that of {}", other);
  const double percent = 100 * std::abs(*change);
  if (percent < 0.01) return formatted("within 0.01% of that of {}", other);
  return formatted("{:.{}f}% {} that of {}", percent, percent < 1 ? 2 : 1,
                   *change > 0 ? "above" : "below", other);
}

std::string judge_coverage(std::optional<double> coverage) {
  if (!coverage) return "It gives no prediction interval.";
  std::string_view remark;
  if (*coverage < kLowCoverage) remark = ", which is few, so forecast with --calibrate";
  if (*coverage < kLeastCoverage) remark = ", which is far too few";
  if (*coverage > kHighCoverage)
    remark = ", so it is wider than it need be, unless most values are 0";
  return formatted("Its 80% prediction interval held {:.0f}% of the actual values{}.",
                   100 * *coverage, remark);
}

std::string explain_failure(const ModelCheck& check) {
  if (!check.plain.precision) return "The method may not suit this data.";
  const std::string faults = formatted("its weights may be badly trained{}",
                                       check.is_checked ? "" : ", or ainode may run them wrongly");
  if (check.is_example) return formatted("Even small models pass on the example, so {}.", faults);
  return formatted(
      "The model may not suit this data. Check it on the example too, by leaving out the file. If "
      "it fails there as well, {}.",
      faults);
}

std::string judge_precision(const ModelCheck& check, const CheckRun& run) {
  const std::optional<double> change = check.error_change(run, check.plain);
  const double coverage_drop = check.plain.coverage.value_or(0) - run.coverage.value_or(0);
  const std::string finding =
      formatted("In {}, the error is {}", name_of(run.precision.value_or(Precision::kFloat32)),
                compare_errors(change, "float32"));
  if (!change || *change > kHarmlessErrorRise) return finding + ". Do not use it for this data.";
  if (coverage_drop > kHarmlessCoverageDrop) {
    return formatted("{}, but the coverage is {:.0f} points lower. Do not use it for this data.",
                     finding, 100 * coverage_drop);
  }
  return finding + ". That is accurate enough for this data.";
}

}  // namespace

std::string_view ModelCheck::score_name() const {
  if (plain.wql && baseline.wql) return "wql";
  return plain.mase && baseline.mase ? "mase" : "mae";
}

std::optional<double> ModelCheck::error_of(const CheckRun& run) const {
  if (score_name() == "wql") return run.wql;
  return score_name() == "mase" ? run.mase : run.mae;
}

std::optional<double> ModelCheck::error_change(const CheckRun& run,
                                               const CheckRun& reference) const {
  const std::optional<double> error = error_of(run);
  const std::optional<double> yardstick = error_of(reference);
  if (!error || !yardstick) return std::nullopt;
  if (*error == *yardstick) return 0;
  return *yardstick > 0 ? std::optional(*error / *yardstick - 1) : std::nullopt;
}

Verdict judge_check(const ModelCheck& check) {
  const std::optional<double> change = check.error_change(check.plain, check.baseline);
  const std::optional<double> coverage = check.plain.coverage;
  const bool is_worse = !change || *change > 0;
  const bool is_too_narrow = coverage && *coverage < kLeastCoverage;

  const bool fails_often = static_cast<double>(check.failed_series) >
                           kMostFailedShare * static_cast<double>(check.series);
  // A constant series does not even reach the model.
  if (!is_worse && check.error_of(check.baseline) == 0) {
    return {.lines = {formatted("{} was not tested, since seasonal naive forecasts this data "
                                "exactly. Give other data, or leave out the file.",
                                check.plain.model)}};
  }

  Verdict verdict{.has_passed = !is_worse && !is_too_narrow && !fails_often};
  std::vector<std::string>& lines = verdict.lines;
  std::string outcome = "passed";
  if (is_too_narrow) outcome = "failed: its prediction interval is too narrow";
  if (is_worse) outcome = "failed: it is worse than seasonal naive";
  if (fails_often) outcome = "failed: it could not forecast many of the series";
  lines.push_back(formatted("{} {}. Its error ({}) is {}.", check.plain.model, outcome,
                            check.score_name(), compare_errors(change, "seasonal naive")));
  if (check.failed_series > 0) {
    lines.push_back(formatted(
        "It failed on {} series that seasonal naive forecast; `ainode backtest` gives the reasons.",
        check.failed_series));
  }
  if (!is_worse && check.baseline.mase && check.plain.mase > check.baseline.mase)
    lines.emplace_back("Its median alone (mase) is worse than seasonal naive, though.");
  lines.push_back(judge_coverage(coverage));
  if (!verdict.has_passed) lines.push_back(explain_failure(check));
  if (check.points < kFewPoints) {
    lines.push_back(formatted("With only {}, this may be luck; give more --windows or more series.",
                              counted(check.points, "point")));
  }
  if (verdict.has_passed && !check.is_checked) {
    lines.emplace_back(
        "It stays listed as unchecked, since a backtest cannot show that its numbers equal those "
        "of its maker's package.");
  }
  if (verdict.has_passed && !check.is_built_in) {
    lines.emplace_back(
        "If it was fine-tuned on this data, only windows after its training count. To compare it "
        "with its base model, give both to `ainode evaluate`.");
  }
  if (verdict.has_passed) {
    for (const CheckRun& run : check.lowered) lines.push_back(judge_precision(check, run));
  }
  for (const SkippedPrecision& each : check.skipped)
    lines.push_back(
        formatted("There are no scores in {}: {}.", name_of(each.precision), each.reason));
  return verdict;
}

}  // namespace ainode
