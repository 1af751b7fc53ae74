// The theta method: simple exponential smoothing that drifts by half of the history's slope, or by
// a fitted share (Fiorucci and others, 2016), after a season that tests as real is taken out.

#include "ainode/common/base/gaps.h"
#include "ainode/forecasting/classical/minimize.h"
#include "ainode/forecasting/classical/seasons.h"
#include "ainode/forecasting/classical/statistics.h"

namespace ainode::classical {
namespace {

// Whether the autocorrelation a season apart stands out from those before it, at 90%.
bool is_seasonal(Values values, int64_t season) {
  const double mean = mean_of(values);
  const double variance = autocovariance(values, mean, 0);
  double squares = 0;
  for (int64_t lag = 1; lag < season; ++lag) {
    squares += std::pow(autocovariance(values, mean, lag) / variance, 2);
  }
  return std::abs(autocovariance(values, mean, season) / variance) >
         1.645 * std::sqrt((1 + 2 * squares) / static_cast<double>(values.size()));
}

Seasonality choose_seasonality(Values history, int64_t season) {
  if (season == 1) return Seasonality::kNone;
  // The test alone misses a long, smooth season that has come only a few times.
  const std::vector<double> filled = filled_seasonally(history, season);
  if (!is_seasonal(filled, season) && !has_strong_season(filled, season)) return Seasonality::kNone;
  if (std::ranges::any_of(history, [](double value) { return value <= 0; })) {
    return Seasonality::kAdditive;
  }
  const SeasonalIndexes factors(history, season, Seasonality::kMultiplicative);
  return std::ranges::min(factors.all()) < 0.01 ? Seasonality::kAdditive
                                                : Seasonality::kMultiplicative;
}

// For a given `alpha` the errors are linear in the first level and the drift, so both follow from
// one pass.
struct Smoothing {
  Smoothing(Values values, double weight, std::pair<double, double> drifts) : alpha(weight) {
    // The next forecast, and what a unit of each of the two adds to it.
    double plain = values.front();
    double by_level = 1;
    double by_drift = 1;
    double ee = 0;
    double el = 0;
    double ed = 0;
    double ll = 0;
    double ld = 0;
    double dd = 0;
    for (const double value : values) {
      if (!std::isnan(value)) {
        const double error = value - plain;
        ee += error * error;
        el += error * by_level;
        ed += error * by_drift;
        ll += by_level * by_level;
        ld += by_level * by_drift;
        dd += by_drift * by_drift;
        ++count;
        plain += alpha * error;
        // Subnormal numbers are slow.
        by_level = by_level > 1e-100 ? by_level * (1 - alpha) : 0;
        by_drift *= 1 - alpha;
      }
      by_drift += 1;
    }
    drift = std::clamp((ed - el * ld / ll) / (dd - ld * ld / ll), drifts.first, drifts.second);
    const double level = (el - drift * ld) / ll;
    squares =
        std::max(ee - level * level * ll - drift * (2 * ed - drift * dd), count * kLeastVariance);
    first = values.front() + level + drift;
    next = plain + level * by_level + drift * by_drift;
  }

  double deviance() const { return count * std::log(squares); }
  // What it expected of each of the `values` that it was fitted to, one step before.
  std::vector<double> expectations_of(Values values) const {
    std::vector<double> expectations;
    double expected = first;
    for (const double value : values) {
      expectations.push_back(expected);
      expected += drift + (is_present(value) ? alpha * (value - expected) : 0);
    }
    return expectations;
  }

  double alpha;
  double count = 0;
  double squares = 0;
  double drift = 0;
  // The forecasts of the first value, and of the one after the last.
  double first = 0;
  double next = 0;
};

Smoothing fit_smoothing(Values values, std::pair<double, double> drifts) {
  const auto deviance = [&](Values point) {
    return Smoothing(values, point[0], drifts).deviance();
  };
  return {values, minimize(deviance, {{0.5, 0.1, 0.99, 0.2}}).point[0], drifts};
}

// The variance of the error at each step ahead. The method's own formula is far off wherever its
// simple model is, so the first steps go by the errors that it made as far ahead in the history.
std::vector<double> variances_ahead(const Smoothing& fit, Values values, int64_t horizon) {
  constexpr size_t kMostMeasuredSteps = 64;
  const std::vector<double> expectations = fit.expectations_of(values);
  const auto formula = [&](size_t later) {
    return 1 + fit.alpha * fit.alpha * static_cast<double>(later);
  };
  const size_t last_measured = std::min(values.size() / 3, kMostMeasuredSteps);
  std::vector<double> variances;
  std::vector<double> errors;
  for (size_t later = 0; std::cmp_less(later, horizon); ++later) {
    if (later > last_measured) {
      variances.push_back(variances.back() * formula(later) / formula(later - 1));
      continue;
    }
    errors.clear();
    const double rise = fit.drift * static_cast<double>(later);
    for (size_t i = later; i < values.size(); ++i) {
      if (is_present(values[i])) errors.push_back(values[i] - expectations[i - later] - rise);
    }
    const double measured = recent_mean_square(errors);
    variances.push_back(later == 0 ? measured : std::max(measured, variances.front()));
  }
  return variances;
}

}  // namespace

NormalForecast theta(Values history, int64_t season, int64_t horizon) {
  const Seasonality kind = choose_seasonality(history, season);
  const SeasonalIndexes indexes(history, season, kind);
  const std::vector<double> adjusted = indexes.removed_from(history);
  const double slope = Line(without_gaps(adjusted)).slope;
  const Smoothing standard = fit_smoothing(adjusted, {slope / 2, slope / 2});
  const Smoothing optimised = fit_smoothing(adjusted, std::minmax({slope, 0.0}));
  // By AIC, since that has a parameter more.
  const Smoothing& fit = optimised.deviance() + 2 < standard.deviance() ? optimised : standard;
  // Each fitted number has made the past errors smaller, and adds its own error to the forecast.
  const double fitted = 3 + (kind == Seasonality::kNone ? 0 : static_cast<double>(season - 1));
  std::vector<double> variances = variances_ahead(fit, adjusted, horizon);
  for (double& variance : variances)
    variance *= (fit.count + fitted) / std::max(fit.count - fitted, 1.0);
  // Real trends change by far more than the standard error of their fit, and may stop altogether.
  constexpr double kStandardErrors = 5;
  const double drift_deviation = std::min(
      kStandardErrors * fit.alpha * std::sqrt(variances.front() / fit.count), std::abs(fit.drift));

  NormalForecast result;
  for (int64_t step = 0; step < horizon; ++step) {
    const auto later = static_cast<double>(step);
    const double centre = fit.next + fit.drift * later;
    const double deviation = std::hypot(std::sqrt(variances[step]), drift_deviation * (later + 1));
    const double index = indexes.at(history.size() + step);
    const bool multiplies = kind == Seasonality::kMultiplicative;
    result.centres.push_back(multiplies ? centre * index : centre + index);
    result.deviations.push_back(multiplies ? deviation * index : deviation);
  }
  return result;
}

}  // namespace ainode::classical
