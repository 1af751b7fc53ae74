#include "ainode/forecasting/classical/seasons.h"

#include "ainode/common/base/gaps.h"
#include "ainode/forecasting/classical/statistics.h"

namespace ainode::classical {
namespace {

// It is `width` - 1 shorter.
std::vector<double> moving_average(Values values, size_t width) {
  std::vector<double> averages(values.size() - width + 1);
  const double base = values.front();
  double sum = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    sum += values[i] - base;
    if (i + 1 < width) continue;
    averages[i + 1 - width] = base + sum / static_cast<double>(width);
    sum -= values[i + 1 - width] - base;
  }
  return averages;
}

enum class LocalShape : uint8_t { kLevel, kLine };

// A tricube-weighted fit to the `width` nearest values, at `place`, which may lie just outside.
double loess_at(Values values, int64_t width, LocalShape shape, int64_t place) {
  const int64_t count = std::ssize(values);
  const int64_t first =
      std::clamp<int64_t>(place - width / 2, 0, std::max<int64_t>(count - width, 0));
  const int64_t last = std::min(first + width, count) - 1;
  const int64_t beyond = std::max<int64_t>(width - count, 0) / 2;
  const auto reach = static_cast<double>(std::max(place - first, last - place) + beyond);
  double weights = 0;
  double sum_x = 0;
  double sum_y = 0;
  double sum_xx = 0;
  double sum_xy = 0;
  for (int64_t i = first; i <= last; ++i) {
    const double x = static_cast<double>(i - place) / reach;
    const double y = values[i] - values[first];
    const double nearness = 1 - std::abs(x * x * x);
    const double weight = nearness * nearness * nearness;
    weights += weight;
    sum_x += weight * x;
    sum_y += weight * y;
    sum_xx += weight * x * x;
    sum_xy += weight * x * y;
  }
  const double spread = sum_xx - sum_x * sum_x / weights;
  const double slope =
      shape == LocalShape::kLine && spread > 1e-9 ? (sum_xy - sum_x * sum_y / weights) / spread : 0;
  return values[first] + (sum_y - slope * sum_x) / weights;
}

// Fitted at every tenth of the width, with lines between.
std::vector<double> smoothed(Values values, int64_t width) {
  std::vector<double> curve(values.size(), NAN);
  const int64_t last = std::ssize(values) - 1;
  for (int64_t i = 0; i < last; i += (width + 9) / 10)
    curve[i] = loess_at(values, width, LocalShape::kLine, i);
  curve[last] = loess_at(values, width, LocalShape::kLine, last);
  return without_gaps(curve);
}

constexpr int64_t kSeasonsSmoothed = 11;

// Each point of the season is smoothed across seasons, and carried one season beyond both ends.
std::vector<double> smoothed_cycles(Values values, int64_t season) {
  std::vector<double> cycles(values.size() + 2 * season);
  for (int64_t point = 0; point < season; ++point) {
    std::vector<double> own;
    for (size_t i = point; i < values.size(); i += season) own.push_back(values[i]);
    for (int64_t cycle = -1; cycle <= std::ssize(own); ++cycle) {
      cycles[(cycle + 1) * season + point] =
          loess_at(own, kSeasonsSmoothed, LocalShape::kLevel, cycle);
    }
  }
  return cycles;
}

std::vector<double> minus(Values values, Values others) {
  std::vector<double> result(values.size());
  for (size_t i = 0; i < result.size(); ++i) result[i] = values[i] - others[i];
  return result;
}

}  // namespace

SeasonalIndexes::SeasonalIndexes(Values values, int64_t season, Seasonality kind)
    : kind_(kind), indexes_(season) {
  if (kind == Seasonality::kNone) return;
  const bool multiplies = kind == Seasonality::kMultiplicative;
  std::vector<double> trend = moving_average(without_gaps(values), season);
  if (season % 2 == 0) trend = moving_average(trend, 2);
  std::vector<double> counts(season);
  for (size_t i = 0; i < trend.size(); ++i) {
    const size_t step = i + season / 2;
    if (std::isnan(values[step])) continue;
    // Beside far larger values, rounding can take the average below this value's own part in it.
    const double divisor = std::max(trend[i], values[step] / static_cast<double>(2 * season));
    indexes_[step % season] += multiplies ? values[step] / divisor : values[step] - trend[i];
    ++counts[step % season];
  }
  const double neutral = multiplies ? 1 : 0;
  for (int64_t i = 0; i < season; ++i)
    indexes_[i] = counts[i] > 0 ? indexes_[i] / counts[i] : neutral;
  const double mean = mean_of(indexes_);
  for (double& index : indexes_) index = multiplies ? index / mean : index - mean;
}

std::vector<double> SeasonalIndexes::removed_from(Values values) const {
  std::vector<double> adjusted(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    adjusted[i] = kind_ == Seasonality::kMultiplicative ? values[i] / at(i) : values[i] - at(i);
  }
  return adjusted;
}

std::vector<double> filled_seasonally(Values values, int64_t season) {
  if (season == 1 || std::ranges::none_of(values, [](double x) { return std::isnan(x); })) {
    return without_gaps(values);
  }
  const SeasonalIndexes indexes(values, season, Seasonality::kAdditive);
  std::vector<double> filled = without_gaps(indexes.removed_from(values));
  for (size_t i = 0; i < filled.size(); ++i) {
    filled[i] = std::isnan(values[i]) ? filled[i] + indexes.at(i) : values[i];
  }
  return filled;
}

Decomposition::Decomposition(Values values, int64_t season) : trend(values.size(), values.front()) {
  // The paper's widths, which keep the trend and the season from competing.
  const auto trend_width = static_cast<int64_t>(
      std::ceil(1.5 * static_cast<double>(season) / (1 - 1.5 / kSeasonsSmoothed)));
  constexpr int kRounds = 3;
  for (int round = 0; round < kRounds; ++round) {
    const std::vector<double> cycles = smoothed_cycles(minus(values, trend), season);
    const std::vector<double> drift =
        smoothed(moving_average(moving_average(moving_average(cycles, season), season), 3),
                 (season + 1) | 1);
    seasonal = minus(Values(cycles).subspan(season, values.size()), drift);
    trend = smoothed(minus(values, seasonal), trend_width | 1);
  }
}

// The threshold is that of Wang, Smith and Hyndman's measure in R's forecast package.
bool has_strong_season(Values values, int64_t season) {
  const Decomposition parts(values, season);
  std::vector<double> rest(values.size());
  for (size_t i = 0; i < rest.size(); ++i) rest[i] = values[i] - parts.trend[i];
  const double with_season = variance_of(rest);
  for (size_t i = 0; i < rest.size(); ++i) rest[i] -= parts.seasonal[i];
  return with_season > 1e-6 * variance_of(values) && 1 - variance_of(rest) / with_season > 0.64;
}

}  // namespace ainode::classical
