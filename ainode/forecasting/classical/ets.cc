// Exponential smoothing as state space models (Hyndman and others, 2008), weighted by AICc.

#include "ainode/common/base/gaps.h"
#include "ainode/forecasting/classical/minimize.h"
#include "ainode/forecasting/classical/seasons.h"
#include "ainode/forecasting/classical/statistics.h"

namespace ainode::classical {
namespace {

enum class Trend : uint8_t { kNone, kAdditive, kDamped };

struct Form {
  // The errors' size goes with the forecast's.
  bool is_relative = false;
  Trend trend = Trend::kNone;
  Seasonality seasonality = Seasonality::kNone;
};

struct Model {
  Form form;
  double alpha = 0;
  double beta = 0;
  double gamma = 0;
  double damping = 1;
  double level = 0;
  double slope = 0;
  // The first is that of the next step.
  std::vector<double> seasons;
};

class MeanSquare {
 public:
  void add(double error) {
    ++count_;
    sum_ += error * error;
  }
  double count() const { return count_; }
  double value() const { return std::max(sum_ / count_, kLeastVariance); }

 private:
  double count_ = 0;
  double sum_ = 0;
};

struct FitError {
  MeanSquare next_step;
  MeanSquare far;
  // Of the forecasts that relative errors were divided by.
  double log_scales = 0;

  // With a season, half is for errors far ahead. Judged by the next step alone, a smooth
  // series gets a level that chases each value and a season that never learns.
  double deviance() const {
    const double far_value = far.count() > 0 ? far.value() : next_step.value();
    return next_step.count() * (std::log(next_step.value()) + std::log(far_value)) / 2 +
           2 * log_scales;
  }
};

// How far "far" is. A whole season or half of one would hide a season from a form that has none;
// the golden section is least like any such fraction.
size_t far_steps(const Model& model) {
  return std::lround(0.618 * static_cast<double>(model.seasons.size()));
}

// Moves the model's states to the end of `values`. A gap is a step with no error.
template <bool kRelative, bool kMultiplies>
FitError filter_as(Model& model, Values values) {
  const size_t season = model.seasons.size();
  const size_t lead = far_steps(model);
  double slopes = 0;
  for (size_t step = 0; step < lead; ++step) slopes = model.damping * (1 + slopes);
  // What the level was expected to be, `lead` steps before.
  std::vector<double> far_levels(lead, NAN);
  size_t far_place = 0;
  const auto combine = [](double level, double seasonal) {
    return kMultiplies ? level * seasonal : level + seasonal;
  };
  FitError errors;
  double level = model.level;
  double slope = model.slope;
  LogProduct scales;
  size_t point = 0;
  for (const double value : values) {
    double& seasonal = model.seasons[point];
    double& far_level = far_levels[far_place];
    if (++far_place == lead) far_place = 0;
    if (++point == season) point = 0;
    slope *= model.damping;
    level += slope;
    if (std::isnan(value)) {
      far_level = NAN;
      continue;
    }
    const double expected = combine(level, seasonal);
    const double weight = kRelative ? 1 / expected : 1;
    if (weight <= 0) return {.log_scales = NAN};
    if (kRelative) scales.multiply(expected);
    const double error = value - expected;
    errors.next_step.add(error * weight);
    if (!std::isnan(far_level)) errors.far.add((value - combine(far_level, seasonal)) * weight);
    const double surprise = kMultiplies ? value / seasonal - level : error;
    level += model.alpha * surprise;
    slope += model.beta * surprise;
    if (season == 1) continue;
    seasonal += model.gamma * (kMultiplies ? error * weight * seasonal : error);
    far_level = level + slopes * slope;
  }
  errors.log_scales = scales.value();
  model.level = level;
  model.slope = slope;
  std::ranges::rotate(model.seasons, model.seasons.begin() + static_cast<int64_t>(point));
  return errors;
}

FitError filter(Model& model, Values values) {
  if (model.form.seasonality == Seasonality::kMultiplicative)
    return filter_as<true, true>(model, values);
  return model.form.is_relative ? filter_as<true, false>(model, values)
                                : filter_as<false, false>(model, values);
}

// As far as it takes to see four seasons' worth of values.
Values early_part(Values history, int64_t season) {
  size_t length = 0;
  for (int64_t seen = 0; length < history.size() && seen < 4 * season; ++length) {
    seen += std::isnan(history[length]) ? 0 : 1;
  }
  return history.first(length);
}

// First guesses at the states. The seasonal ones stay, which keeps a search to six parameters.
struct Start {
  Start(Values history, int64_t season, Seasonality kind)
      : indexes(early_part(history, season), season, kind) {
    const std::vector<double> adjusted = without_gaps(indexes.removed_from(history));
    const Values first = Values(adjusted).first(std::min(
        adjusted.size(), std::max<size_t>(10, kind == Seasonality::kNone ? 0 : 2 * season)));
    mean = mean_of(first);
    line = Line(first);
    unit = std::sqrt(std::max(variance_of(differences(adjusted, 1)), kLeastVariance));
  }

  SeasonalIndexes indexes;
  double mean = 0;
  Line line;
  // About one step's error.
  double unit = 0;
};

struct Fit {
  Model model;
  double variance = 0;
  // Of the errors far ahead; 0 if there were none.
  double far_variance = 0;
  double aicc = HUGE_VAL;
};

// The slope's and the season's weights are shares of what alpha leaves them.
std::vector<Parameter> parameters_of(const Form& form) {
  constexpr Parameter kOffset{0, -1e3, 1e3, 1};
  std::vector<Parameter> parameters = {{0.3, 1e-4, 0.9999, 0.15}, kOffset};
  if (form.trend != Trend::kNone)
    parameters.insert(parameters.end(), {{0.05, 1e-4, 0.9999, 0.045}, kOffset});
  if (form.trend == Trend::kDamped) parameters.push_back({0.98, 0.8, 0.98, 0.04});
  if (form.seasonality != Seasonality::kNone) parameters.push_back({0.15, 1e-4, 0.9999, 0.1});
  return parameters;
}

Model model_at(const Form& form, const Start& start, Values point) {
  Model model{.form = form, .alpha = point[0], .level = start.mean, .seasons = start.indexes.all()};
  if (form.trend != Trend::kNone) {
    model.beta = point[2] * model.alpha;
    model.level = start.line.start;
    model.slope = start.line.slope + point[3] * start.unit / 10;
  }
  model.level += point[1] * start.unit;
  if (form.trend == Trend::kDamped) model.damping = point[4];
  if (form.seasonality != Seasonality::kNone) model.gamma = point.back() * (1 - model.alpha);
  return model;
}

Fit fit(const Form& form, const Start& start, Values history) {
  const std::vector<Parameter> parameters = parameters_of(form);
  const int64_t indexes =
      form.seasonality == Seasonality::kNone ? 0 : std::ssize(start.indexes.all()) - 1;
  const int64_t fitted = std::ssize(parameters) + indexes;
  const int64_t count = std::ranges::count_if(history, is_present);
  const Minimum best = minimize(
      [&](Values point) {
        Model model = model_at(form, start, point);
        return filter(model, history).deviance();
      },
      parameters);
  Fit result{model_at(form, start, best.point)};
  const FitError errors = filter(result.model, history);
  const double unbiased =
      static_cast<double>(count) / static_cast<double>(std::max<int64_t>(count - fitted, 1));
  result.variance = unbiased * errors.next_step.value();
  if (errors.far.count() > 0) result.far_variance = unbiased * errors.far.value();
  result.aicc = best.value + aicc_penalty(fitted + 1, count);
  return result;
}

// For each step, the sum of the squares of how far earlier steps' errors reach it. Where errors far
// ahead were larger than that says, it is widened to match them there.
std::vector<double> reach_of_errors(const Fit& fit, int64_t horizon) {
  const Model& model = fit.model;
  const int64_t season = std::ssize(model.seasons);
  std::vector<double> squares = {0};
  double slopes = 0;
  for (int64_t back = 1; back < std::max(horizon, season); ++back) {
    slopes = model.damping * (1 + slopes);
    squares.push_back(
        squares.back() +
        std::pow(model.alpha + model.beta * slopes + (back % season == 0 ? model.gamma : 0), 2));
  }
  const size_t far = far_steps(model) - 1;
  const double lacking = fit.far_variance / fit.variance - 1 - squares[far];
  for (int64_t step = 1; lacking > 0 && far > 0 && step < horizon; ++step) {
    squares[step] += lacking * std::min(static_cast<double>(step) / static_cast<double>(far), 1.0);
  }
  return squares;
}

// With relative errors, the variance is right to first order.
NormalForecast project(const Fit& fit, int64_t horizon) {
  const Model& model = fit.model;
  const bool multiplies = model.form.seasonality == Seasonality::kMultiplicative;
  const int64_t season = std::ssize(model.seasons);
  NormalForecast result;
  double slopes = 0;
  const std::vector<double> reach_squares = reach_of_errors(fit, horizon);
  // The mean for earlier steps' errors.
  double scale_squares = 0;
  for (int64_t step = 0; step < horizon; ++step) {
    slopes = model.damping * (1 + slopes);
    const double level = model.level + slopes * model.slope;
    const double seasonal = model.seasons[step % season];
    const double centre = multiplies ? level * seasonal : level + seasonal;
    const double factor = multiplies ? seasonal : 1;
    result.centres.push_back(centre);
    result.deviations.push_back(std::sqrt(
        fit.variance * (model.form.is_relative ? centre * centre + factor * factor * scale_squares *
                                                                       reach_squares[step]
                                               : 1 + reach_squares[step])));
    scale_squares += (std::pow(centre / factor, 2) - scale_squares) / static_cast<double>(step + 1);
  }
  return result;
}

double weight_of(const Fit& fit, const Fit& best) {
  // Akaike's own weights have 2 here. They trust the likelihood too much, since no form is true.
  constexpr double kAiccPerFold = 16;
  // Two forms in three have a trend, and a trend that is only chance does the most harm.
  constexpr double kWeightOfTrend = 0.25;
  const double evidence = &fit == &best ? 1 : std::exp((best.aicc - fit.aicc) / kAiccPerFold);
  return evidence * (fit.model.form.trend == Trend::kNone ? 1 : kWeightOfTrend);
}

// On a short, noisy history the form with the least AICc is largely luck: it often drops a real
// season, or carries on a chance trend. So every form has a say (Kolassa, 2011), and how far they
// disagree widens the band.
NormalForecast project_all(std::span<const Fit> fits, int64_t horizon) {
  constexpr double kLeastWeight = 1e-3;
  // The first is the simplest, and stands where the history is too short for any.
  const Fit& best = *std::ranges::min_element(fits, {}, &Fit::aicc);
  NormalForecast all = project(best, horizon);
  const std::vector<double> best_deviations = all.deviations;
  std::vector<double> totals(horizon, weight_of(best, best));
  for (const Fit& fit : fits) {
    const double weight = weight_of(fit, best);
    if (&fit == &best || std::isnan(weight) || weight < kLeastWeight) continue;
    const NormalForecast own = project(fit, horizon);
    for (int64_t step = 0; step < horizon; ++step) {
      // A form whose errors blow up far ahead has no say there.
      const double say =
          weight * std::pow(std::fmin(best_deviations[step] / own.deviations[step], 1.0), 2);
      totals[step] += say;
      const double share = say / totals[step];
      const double distance = own.centres[step] - all.centres[step];
      all.centres[step] += share * distance;
      all.deviations[step] = std::hypot(std::sqrt(1 - share) * all.deviations[step],
                                        std::sqrt(share) * own.deviations[step],
                                        std::sqrt(share * (1 - share)) * distance);
    }
  }
  return all;
}

NormalForecast fit_and_project(Values history, int64_t season, bool may_be_seasonal,
                               int64_t horizon) {
  const bool is_positive = std::ranges::none_of(history, [](double value) { return value <= 0; });
  std::vector<Seasonality> kinds = {Seasonality::kNone};
  if (may_be_seasonal) kinds.push_back(Seasonality::kAdditive);
  if (may_be_seasonal && is_positive) kinds.push_back(Seasonality::kMultiplicative);

  std::vector<Fit> fits;
  for (const Seasonality kind : kinds) {
    const Start start(history, season, kind);
    for (const Trend trend : {Trend::kNone, Trend::kAdditive, Trend::kDamped}) {
      // Additive errors make a multiplicative season unstable.
      if (kind != Seasonality::kMultiplicative)
        fits.push_back(fit({false, trend, kind}, start, history));
      if (is_positive) fits.push_back(fit({true, trend, kind}, start, history));
    }
  }
  return project_all(fits, horizon);
}

}  // namespace

NormalForecast ets(Values history, int64_t season, int64_t horizon) {
  return fit_and_project(history, season, /*may_be_seasonal=*/season > 1, horizon);
}

NormalForecast ets_of_adjusted(Values history, int64_t season, int64_t horizon) {
  return fit_and_project(history, season, /*may_be_seasonal=*/false, horizon);
}

}  // namespace ainode::classical
