#include "ainode/node/jobs/step_writer.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "ainode/common/base/error.h"
#include "ainode/common/base/interpolate.h"

namespace ainode {
namespace {

constexpr size_t kFixedLevels = 3;
// A distribution is bounded as this many equally likely outcomes.
constexpr size_t kOutcomes = 100;
using Outcomes = std::array<double, kOutcomes>;

Outcomes outcome_levels() {
  Outcomes levels{};
  for (size_t i = 0; i < kOutcomes; ++i) levels.at(i) = (static_cast<double>(i) + 0.5) / kOutcomes;
  return levels;
}

constexpr std::string_view kWanderNote =
    "the horizon is long, so the band widens as the history's level has moved";

SeriesError not_finite() {
  return SeriesError(SeriesStatus::kFailed, "the forecast is not finite; scale the values down");
}

// What the long-horizon corrections do to the step that lies this far ahead.
class FarStep {
 public:
  FarStep(const Corrections& corrections, size_t step) {
    const auto ahead = static_cast<double>(step + 1);
    least_deviation_ = corrections.wander_per_step * std::sqrt(ahead);
    if (!corrections.trend) return;
    rise_ = corrections.trend->slope * ahead;
    trend_deviation_ = corrections.trend->deviation_after(ahead);
  }

  bool changes_anything() const { return rise_ != 0 || least_deviation_ > 0; }
  double rise() const { return rise_; }
  // Whether the level's wandering makes a distribution of this deviation notably wider.
  bool outgrows(double deviation) const { return least_deviation_ > 1.1 * deviation; }
  // For a distance from the median that is `deviations` in a normal distribution.
  double widen(double distance, double deviations) const {
    const double wandered = std::max(std::abs(distance), least_deviation_ * std::abs(deviations));
    return std::copysign(std::hypot(wandered, trend_deviation_ * deviations), deviations);
  }

 private:
  double rise_ = 0;
  double trend_deviation_ = 0;
  double least_deviation_ = 0;
};

// Appends steps to a forecast within its bounds, and then says what that changed.
class BoundedSteps {
 public:
  BoundedSteps(const Corrections& corrections, Forecast& forecast)
      : corrections_(corrections), forecast_(forecast) {}

  // `at_levels` has the median, the band and the quantiles. NaN passes, as the band of a forecast
  // that has no distribution.
  void add(double mean, std::span<const double> at_levels) {
    if (!is_present(mean) || !is_present(at_levels[0])) throw not_finite();
    append(mean, forecast_.mean);
    append(at_levels[0], forecast_.forecast);
    append(at_levels[1], forecast_.lower);
    append(at_levels[2], forecast_.upper);
    for (const double value : at_levels.subspan(kFixedLevels)) {
      append(value, forecast_.quantiles, at_levels.size() - kFixedLevels);
    }
  }

  void note_floor() const {
    if (was_raised_) forecast_.add_note(corrections_.floor_note);
  }

 private:
  // `line` holds `width` numbers for each step.
  void append(double value, std::vector<double>& line, size_t width = 1) {
    Bounds bounds = corrections_.bounds;
    if (corrections_.never_falls && line.size() >= width) {
      bounds.lowest = std::fmax(bounds.lowest, line[line.size() - width]);
    }
    was_raised_ = was_raised_ || value < bounds.lowest;
    line.push_back(bounds.clip(value));
    if (std::isinf(line.back())) throw not_finite();
  }

  const Corrections& corrections_;
  Forecast& forecast_;
  bool was_raised_ = false;
};

double average_of_samples(std::span<const double> samples) {
  double average = 0;
  double count = 0;
  for (const double sample : samples) average += (sample - average) / ++count;
  return average;
}

double mean_of_normal(double centre, double deviation, const Corrections& corrections) {
  const double mean = normal_mean_within(centre, deviation, corrections.bounds);
  if (!corrections.is_floor_in_history || !corrections.mean_guard) return mean;
  // The centre was fitted as the mean of values that kept to the floor, so moving a normal tail
  // onto the floor would count it twice. Only a centre at the floor itself is too low to be the
  // mean.
  constexpr double kLeastShare = 0.05;
  const double level = corrections.mean_guard->level();
  // Where the latest values are all 0, only the distribution gives a scale.
  const double least = kLeastShare * (level > 0 ? level : mean);
  return std::min(mean, std::max(centre, least));
}

}  // namespace

StepWriter::StepWriter(const JobSettings& settings, const ModelSpec* spec)
    : is_raw_(settings.rules.is_raw),
      has_samples_(spec != nullptr && spec->output == Output::kSamples),
      levels_{0.5, (1 - settings.level) / 2, (1 + settings.level) / 2} {
  levels_.insert(levels_.end(), settings.quantiles.begin(), settings.quantiles.end());
  std::ranges::transform(levels_, std::back_inserter(normal_at_levels_), normal_quantile);
  if (spec == nullptr) return;
  lines_ = spec->lines({.samples = settings.model_options.samples});
  if (spec->output == Output::kQuantiles) {
    read_by_levels(spec->levels, "the model's quantiles");
  } else if (has_samples_ && lines_ > 1) {
    // A new value is as likely to fall in any of the gaps that the samples leave.
    std::vector<double> ranks(lines_);
    for (int64_t i = 0; i < lines_; ++i)
      ranks[i] = static_cast<double>(i + 1) / static_cast<double>(lines_ + 1);
    read_by_levels(ranks, formatted("the reach of {} samples", lines_));
  }
}

void StepWriter::read_by_levels(const std::vector<double>& model_levels, std::string_view source) {
  std::ranges::transform(model_levels, std::back_inserter(normal_at_model_levels_),
                         normal_quantile);
  outcome_reader_.emplace(model_levels, outcome_levels());
  const std::vector<double> beyond = reader_.emplace(model_levels, levels_).extrapolated_levels();
  if (beyond.empty()) return;
  const auto rounded = [](double level) { return std::round(level * 1e4) / 1e4; };
  extrapolation_note_ =
      formatted("extrapolated beyond {} ({:.12g} to {:.12g}): {}", source,
                rounded(model_levels.front()), rounded(model_levels.back()), join(beyond));
}

void StepWriter::write(const Prediction& prediction, const Corrections& corrections,
                       Forecast& forecast) const {
  const int64_t steps = std::ssize(forecast.times);
  if (std::ssize(prediction) != lines_ * steps) {
    throw SeriesError(SeriesStatus::kFailed, "the worker's answer has the wrong size");
  }
  if (!std::ranges::all_of(prediction, [](double x) { return std::isfinite(x); }))
    throw not_finite();
  if (reader_) {
    write_by_levels(prediction, corrections, forecast);
    return;
  }
  const auto second_line = prediction.begin() + steps;
  NormalForecast normal{{prediction.begin(), second_line}, {second_line, prediction.end()}};
  // A point forecast has no deviations.
  normal.deviations.resize(steps, NAN);
  write(normal, corrections, forecast);
}

void StepWriter::write(const NormalForecast& normal, const Corrections& corrections,
                       Forecast& forecast) const {
  BoundedSteps steps(corrections, forecast);
  std::vector<double> wanted(levels_.size());
  bool has_wandered = false;
  for (size_t step = 0; step < normal.centres.size(); ++step) {
    const FarStep far(corrections, step);
    const double centre = normal.centres[step] + far.rise();
    double deviation = normal.deviations[step];
    has_wandered = has_wandered || far.outgrows(deviation);
    if (far.changes_anything() && is_present(deviation)) deviation = far.widen(deviation, 1);
    for (size_t i = 0; i < wanted.size(); ++i) {
      wanted[i] = centre + (normal_at_levels_[i] == 0 ? 0 : normal_at_levels_[i] * deviation);
    }
    steps.add(is_raw_ ? centre : mean_of_normal(centre, deviation, corrections), wanted);
  }
  if (has_wandered) forecast.add_note(kWanderNote);
  steps.note_floor();
}

void StepWriter::write_by_levels(const Prediction& prediction, const Corrections& corrections,
                                 Forecast& forecast) const {
  AINODE_ASSERT(reader_.has_value() && outcome_reader_.has_value());
  BoundedSteps steps(corrections, forecast);
  std::vector<double> own(lines_);
  std::vector<double> wanted(levels_.size());
  Outcomes outcomes{};
  double size = 0;
  double held_back = 0;
  bool has_wandered = false;
  const size_t count = forecast.times.size();
  for (size_t step = 0; step < count; ++step) {
    for (size_t line = 0; line < own.size(); ++line) own[line] = prediction[line * count + step];
    if (const FarStep far(corrections, step); far.changes_anything()) {
      std::ranges::sort(own);
      const double median = interpolate(normal_at_model_levels_, own, 0);
      const double reach = normal_at_model_levels_.back() - normal_at_model_levels_.front();
      has_wandered = has_wandered || far.outgrows((own.back() - own.front()) / reach);
      for (size_t line = 0; line < own.size(); ++line) {
        own[line] =
            median + far.rise() + far.widen(own[line] - median, normal_at_model_levels_[line]);
      }
    }
    double mean = reader_->read(own, wanted);
    if (has_samples_) mean = average_of_samples(own);
    if (corrections.mean_guard) {
      if (!has_samples_) outcome_reader_->read(own, outcomes);
      const Moments model = moments_within(has_samples_ ? std::span<const double>(own) : outcomes,
                                           mean, corrections.bounds);
      const double median = corrections.bounds.clip(wanted[0]);
      mean = corrections.mean_guard->safe_mean(median, model);
      // Half of the outcomes are above the median, and none is below a running total's floor.
      if (corrections.never_falls) {
        mean = std::max(mean, std::midpoint(corrections.bounds.lowest, median));
      }
      size += std::abs(model.mean);
      held_back += mean - model.mean;
    }
    steps.add(mean, wanted);
  }
  if (has_wandered) forecast.add_note(kWanderNote);
  steps.note_floor();
  constexpr double kShareWorthANote = 0.1;
  if (std::abs(held_back) > kShareWorthANote * size) {
    forecast.add_note("the history is short or spiky, so mean is drawn towards its level");
  }
}

}  // namespace ainode
