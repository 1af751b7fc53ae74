#include "ainode/forecasting/distributions/output_reader.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ainode/common/base/interpolate.h"
#include "ainode/common/base/text.h"
#include "ainode/common/base/vectorised.h"

namespace ainode {
namespace {

constexpr const char* kWanderNote =
    "the horizon is long, so the band widens as the history's level has moved";

// `count` levels that are `spacing` apart, around 0.5.
std::vector<double> even_levels(int64_t count, double spacing) {
  std::vector<double> levels(count);
  for (int64_t i = 0; i < count; ++i)
    levels[i] = 0.5 + spacing * static_cast<double>(2 * i + 1 - count) / 2;
  return levels;
}

// Whether the level's wandering makes a distribution of this deviation notably wider.
bool outgrows(const FarStep& far, double deviation) {
  return far.least_deviation > 1.1 * deviation;
}

// For a distance from the median that is `deviations` in a normal distribution.
double widen(const FarStep& far, double distance, double deviations) {
  const double wandered = std::max(std::abs(distance), far.least_deviation * std::abs(deviations));
  return std::copysign(std::hypot(wandered, far.trend_deviation * deviations), deviations);
}

double mean_of_normal(double centre, double deviation, const Corrections& corrections) {
  if (!corrections.mean_guard) return centre;
  const double mean = normal_mean_within(centre, deviation, corrections.bounds);
  if (!corrections.is_floor_in_history) return mean;
  // The centre was fitted as the mean of values that kept to the floor, so moving a normal tail
  // onto the floor would count it twice. Only a centre at the floor itself is too low to be the
  // mean.
  constexpr double kLeastShare = 0.05;
  const double level = corrections.mean_guard->level();
  // Where the latest values are all 0, only the distribution gives a scale.
  const double least = kLeastShare * (level > 0 ? level : mean);
  return std::min(mean, std::max(centre, least));
}

// Returns whether the means have moved enough to tell the user.
bool guard_means(Forecast& forecast, std::span<const Moments> model, const MeanGuard& guard,
                 const Corrections& corrections) {
  constexpr double kShareWorthANote = 0.1;
  double size = 0;
  double held_back = 0;
  for (size_t step = 0; step < model.size(); ++step) {
    const double median = corrections.bounds.clip(forecast.quantiles[0][step]);
    double& mean = forecast.mean[step] = guard.safe_mean(median, model[step]);
    // Half of the outcomes are above the median, and none is below a running total's floor.
    if (corrections.never_falls)
      mean = std::max(mean, std::midpoint(corrections.bounds.lowest, median));
    size += std::abs(model[step].mean);
    held_back += mean - model[step].mean;
  }
  return std::abs(held_back) > kShareWorthANote * size;
}

AINODE_VECTORISED bool are_finite(std::span<const double> numbers) {
  int64_t others = 0;
  for (const double number : numbers) others += std::abs(number) < HUGE_VAL ? 0 : 1;
  return others == 0;
}

// `normal_at_levels` are the standard normal distribution's quantiles at the forecast's levels.
void put_on_calendar(Forecast& forecast, std::span<const double> normal_at_levels,
                     const Corrections& corrections) {
  for (const DayShift& shift : corrections.day_shifts) {
    if (shift.step >= std::ssize(forecast.mean)) continue;
    const double median = forecast.quantiles[0][shift.step];
    forecast.mean[shift.step] = shift.scale * forecast.mean[shift.step] + shift.size;
    for (size_t level = 0; level < normal_at_levels.size(); ++level) {
      double& quantile = forecast.quantiles[level][shift.step];
      quantile = shift.scale * median + shift.size +
                 widen({.trend_deviation = shift.deviation}, shift.scale * (quantile - median),
                       normal_at_levels[level]);
    }
  }
  if (corrections.wanted_steps.empty()) return;
  forecast.mean = pick_steps(std::move(forecast.mean), corrections.wanted_steps);
  for (std::vector<double>& line : forecast.quantiles)
    line = pick_steps(std::move(line), corrections.wanted_steps);
}

// NaN passes in a band, as that of a forecast which has no distribution.
std::optional<Forecast> within_bounds(Forecast forecast, const Corrections& corrections,
                                      std::vector<std::string>& notes) {
  if (clip(forecast, corrections.bounds, corrections.never_falls))
    notes.emplace_back(corrections.floor_note);
  const auto is_infinite = [](double number) { return std::isinf(number); };
  if (!are_finite(forecast.mean) || !are_finite(forecast.quantiles[0]) ||
      std::ranges::any_of(forecast.quantiles, [&](const std::vector<double>& line) {
        return std::ranges::any_of(line, is_infinite);
      })) {
    return std::nullopt;
  }
  return forecast;
}

}  // namespace

OutputReader::OutputReader(std::vector<double> levels) : levels_(std::move(levels)) {
  std::ranges::transform(levels_, std::back_inserter(normal_at_levels_), normal_quantile);
}

OutputReader OutputReader::of_quantiles(std::vector<double> levels,
                                        const std::vector<double>& own_levels) {
  constexpr int64_t kOutcomes = 100;
  OutputReader reader(std::move(levels));
  reader.use_own_levels(own_levels, even_levels(kOutcomes, 1.0 / kOutcomes),
                        "the model's quantiles");
  return reader;
}

OutputReader OutputReader::of_samples(std::vector<double> levels, int64_t samples) {
  OutputReader reader(std::move(levels));
  if (samples == 1) return reader;
  // A new value is as likely to fall in any of the gaps that the samples leave.
  const std::vector<double> ranks = even_levels(samples, 1 / static_cast<double>(samples + 1));
  reader.use_own_levels(ranks, ranks, formatted("the reach of {} samples", samples));
  reader.has_samples_ = true;
  return reader;
}

void OutputReader::use_own_levels(const std::vector<double>& own_levels,
                                  std::span<const double> outcome_levels, std::string_view source) {
  const std::vector<double>& read_levels = MirroredQuantiles::are_one_sided(own_levels)
                                               ? mirrored_.emplace(own_levels).levels()
                                               : own_levels;
  std::ranges::transform(read_levels, std::back_inserter(normal_at_own_levels_), normal_quantile);
  outcome_reader_.emplace(read_levels, outcome_levels);
  reader_.emplace(read_levels, levels_);
  std::vector<std::string> beyond;
  for (const double level : levels_beyond(own_levels, levels_))
    beyond.push_back(formatted("{:.12g}", level));
  if (beyond.empty()) return;
  const auto rounded = [](double level) { return std::round(level * 1e4) / 1e4; };
  extrapolation_note_ =
      formatted("extrapolated beyond {} ({} to {}): {}", source, rounded(own_levels.front()),
                rounded(own_levels.back()), join(beyond));
}

bool OutputReader::move_far_steps(std::span<double> lines, size_t steps,
                                  std::span<const FarStep> far) const {
  const std::vector<double>& normal = normal_at_own_levels_;
  std::vector<double> own(normal.size());
  bool has_wandered = false;
  for (size_t step = 0; step < steps; ++step) {
    for (size_t line = 0; line < own.size(); ++line) own[line] = lines[line * steps + step];
    const double median = interpolate(normal, own, 0);
    has_wandered = has_wandered || outgrows(far[step], (own.back() - own.front()) /
                                                           (normal.back() - normal.front()));
    for (size_t line = 0; line < own.size(); ++line) {
      lines[line * steps + step] =
          median + far[step].rise + widen(far[step], own[line] - median, normal[line]);
    }
  }
  return has_wandered;
}

// Nearly always false for a series that is smooth and far from its bounds, which saves working out
// each step's moments.
bool OutputReader::may_move_means(std::span<const double> lines,
                                  const Corrections& corrections) const {
  if (!corrections.mean_guard || !outcome_reader_) return false;
  const std::optional<double> harmless = corrections.mean_guard->harmless_deviation();
  if (!harmless || corrections.never_falls) return true;
  // No deviation is more than half of its range.
  return !outcome_reader_->lie_within(lines, corrections.bounds, 2 * *harmless);
}

std::optional<Forecast> OutputReader::read(std::span<double> output, size_t steps,
                                           const Corrections& corrections,
                                           std::vector<std::string>& notes) const {
  if (!are_finite(output)) return std::nullopt;
  if (!reader_ || !outcome_reader_) {
    const auto second_line = output.begin() + std::ssize(output.first(steps));
    NormalForecast normal{{output.begin(), second_line}, {second_line, output.end()}};
    // A point forecast has no deviations.
    normal.deviations.resize(steps, NAN);
    return read(normal, corrections, notes);
  }
  sort_lines(output, steps);
  std::vector<double> both_sides;
  if (mirrored_) {
    both_sides = mirrored_->complete(output, steps);
    output = both_sides;
  }
  if (!corrections.far_steps.empty()) {
    if (move_far_steps(output, steps, corrections.far_steps)) notes.emplace_back(kWanderNote);
    sort_lines(output, steps);
  }
  Forecast forecast = reader_->read(output);
  for (size_t step = 0; has_samples_ && step < steps; ++step) {
    double& mean = forecast.mean[step] = 0;
    double count = 0;
    for (size_t i = step; i < output.size(); i += steps) mean += (output[i] - mean) / ++count;
  }
  const bool is_guarded =
      corrections.mean_guard && may_move_means(output, corrections) &&
      guard_means(forecast,
                  outcome_reader_->moments_within(output, forecast.mean, corrections.bounds),
                  *corrections.mean_guard, corrections);
  put_on_calendar(forecast, normal_at_levels_, corrections);
  std::optional<Forecast> bounded = within_bounds(std::move(forecast), corrections, notes);
  if (is_guarded)
    notes.emplace_back("the history is short or spiky, so mean is drawn towards its level");
  return bounded;
}

std::optional<Forecast> OutputReader::read(const NormalForecast& normal,
                                           const Corrections& corrections,
                                           std::vector<std::string>& notes) const {
  Forecast forecast{normal.centres, {levels_.size(), normal.centres}};
  bool has_wandered = false;
  for (size_t step = 0; step < normal.centres.size(); ++step) {
    double centre = normal.centres[step];
    double deviation = normal.deviations[step];
    if (!corrections.far_steps.empty()) {
      const FarStep& far = corrections.far_steps[step];
      centre += far.rise;
      has_wandered = has_wandered || outgrows(far, deviation);
      if (!std::isnan(deviation)) deviation = widen(far, deviation, 1);
    }
    for (size_t i = 0; i < levels_.size(); ++i) {
      forecast.quantiles[i][step] =
          centre + (normal_at_levels_[i] == 0 ? 0 : normal_at_levels_[i] * deviation);
    }
    forecast.mean[step] = mean_of_normal(centre, deviation, corrections);
  }
  if (has_wandered) notes.emplace_back(kWanderNote);
  return read(std::move(forecast), corrections, notes);
}

std::optional<Forecast> OutputReader::read(Forecast forecast, const Corrections& corrections,
                                           std::vector<std::string>& notes) const {
  put_on_calendar(forecast, normal_at_levels_, corrections);
  return within_bounds(std::move(forecast), corrections, notes);
}

}  // namespace ainode
