#include "ainode/node/operations/auto_ensemble.h"

#include <algorithm>
#include <cmath>

#include "ainode/forecasting/distributions/weighted_average.h"
#include "ainode/forecasting/intermittent/slow_seller.h"
#include "ainode/forecasting/series/model_view.h"
#include "ainode/node/operations/find_corrections.h"
#include "ainode/node/registry/built_in.h"

namespace ainode {
namespace {

// How much a model counts beside the lead, before its forecast is seen.
struct Prior {
  double weight_for(int64_t length, int64_t season) const {
    const double hundreds = static_cast<double>(length) / 100;
    // A season counts once the history shows it a few times.
    const bool has_season = season > 1 && length >= 3 * season;
    return std::min((has_season ? with_season : without_season) * std::pow(hundreds, growth), most);
  }

  // For a history of 100 steps.
  double with_season;
  double without_season;
  // The power of the history's length by which the weight grows.
  double growth;
  double most = 3;
};

// A model with less is not asked.
constexpr double kLeastWeight = 0.02;
// The pretrained models can miss a season that they have seen fewer times.
constexpr int64_t kFewSeasons = 4;

// These were fitted to public data sets. Simple methods add most to a short history, and other
// readings by pretrained models to a long one.
constexpr Prior kMirrored{0.22, 0.26, 0.45};
constexpr Prior kRecent{0.03, 0.2, 1.1};
constexpr Prior kBolt{0.06, 0.06, 0.9, 1.5};
constexpr Prior kSmoothing{0.3, 1.1, -0.3};
constexpr Prior kThetaMethod{0.45, 0.03, -2.6, 1.5};
constexpr Prior kLastSeason{0.12, 0, -2.6, 0.5};

// The weights go by the 80% band whatever `level` is, so that `level` moves no median.
std::vector<double> with_weighing_band(std::vector<double> levels) {
  levels.insert(levels.end(), {0.1, 0.9});
  return levels;
}

// A model that cannot read them would water down their effect.
bool has_covariates(const JobSettings& settings) { return !settings.rules.covariate_names.empty(); }

Opinion::Kind kind_of(const ChosenModel& model) {
  if (model.id == kAutoLead) return Opinion::Kind::kVariant;
  return model.id == kAutoSecond ? Opinion::Kind::kOwnShape : Opinion::Kind::kNormal;
}

// The band of seasonal naive comes from a backtest of it on every earlier season. Where that is far
// narrower than the lead's, the lead has missed a sharp season, such as that of a Christmas
// product.
void drop_all_but_an_exact_season(std::span<Attempt> attempts) {
  constexpr double kTimesNarrower = 4;
  const std::optional<Forecast>& lead = attempts.front().forecast;
  const auto is_exact = [&](const Attempt& attempt) {
    return attempt.may_take_over && lead && attempt.forecast &&
           kTimesNarrower * mean_half_width(*attempt.forecast) < mean_half_width(*lead);
  };
  if (std::ranges::none_of(attempts, is_exact)) return;
  for (Attempt& attempt : attempts) {
    if (!attempt.may_take_over) attempt.forecast.reset();
  }
}

// What one model has added to a forecast, however often it was asked.
struct Share {
  const ChosenModel* model;
  double share;
};

void describe(std::span<const Share> shares, WindowResult& result) {
  std::vector<std::string> labels;
  std::vector<std::string> weights;
  for (const auto& [model, share] : shares) {
    labels.push_back(model->label);
    weights.push_back(formatted("{} {:.0f}%", model->id, 100 * share));
  }
  result.model = join(labels, ",");
  if (shares.size() > 1) result.add_note("weights: " + join(weights));
}

}  // namespace

std::vector<std::string_view> AutoEnsemble::model_ids(const JobSettings& settings) {
  if (has_covariates(settings)) return {kAutoLead, kAutoLead, kAutoLead};
  return {kAutoLead, kAutoLead, kAutoLead, kAutoSecond, kEts, kTheta, kSeasonalNaive, kImapa};
}

AutoEnsemble::AutoEnsemble(const JobSettings& settings, const std::vector<ChosenModel>& models,
                           std::vector<double> levels)
    : Ensemble(settings, models, with_weighing_band(std::move(levels))), settings_(settings) {}

int64_t AutoEnsemble::steps_of_demand(const RegularSeries& series) const {
  constexpr int64_t kUsualSteps = 1024;
  return std::min(std::max(kUsualSteps, 4 * season_of(series, settings_)),
                  models().back().context_of(series));
}

bool AutoEnsemble::is_slow_seller(const RegularSeries& series) const {
  if (has_covariates(settings_)) return false;
  const int64_t season = season_of(series, settings_);
  const int64_t steps = steps_of_demand(series);
  const ModelView view(series, settings_.rules, steps);
  if (!intermittent::is_slow_seller(view.series().history(steps), season)) return false;
  // Times at which nothing is ever sold are a pattern too, however few the sales.
  Corrections closed;
  std::vector<std::string> notes;
  if (settings_.rules.has_implied_zeros) correct_for_closed_buckets(view.series(), closed, notes);
  return notes.empty();
}

// These two readings cost much, and so are left out where they would add little.
AutoEnsemble::Part AutoEnsemble::part_of_lead(bool is_mirrored, const Traits& history) const {
  constexpr int64_t kFewestMirroredSteps = 512;
  constexpr int64_t kFewestRecentSteps = 16;
  // The effect of a covariate takes more steps to learn.
  const int64_t recent = std::max({history.length / (has_covariates(settings_) ? 2 : 4),
                                   4 * history.season, 3 * history.horizon, kFewestRecentSteps});
  const bool is_recent_new = 2 * recent <= history.length;
  if (has_covariates(settings_) || history.is_joint) {
    return is_mirrored ? Part{.weight = 0.5, .is_mirrored = true}
                       : Part{is_recent_new ? 0.7 : 0, recent};
  }
  if (is_mirrored) {
    const bool is_long = history.length >= kFewestMirroredSteps;
    return {.weight = is_long ? kMirrored.weight_for(history.length, history.season) : 0,
            .is_mirrored = true};
  }
  const double weight = kRecent.weight_for(history.length, history.season);
  return {is_recent_new && weight >= 0.2 ? weight : 0, recent};
}

AutoEnsemble::Part AutoEnsemble::part_of(size_t model, const Traits& history) const {
  // More steps than these would make a model slower, and the average no better.
  constexpr int64_t kMostBoltSteps = 512;
  constexpr int64_t kMostEtsSteps = 1000;
  const std::string_view id = models()[model].model().id;
  const auto weight = [&](const Prior& prior) {
    return prior.weight_for(history.length, history.season);
  };
  // The first of the lead's further readings is the mirrored one.
  if (id == kAutoLead) return part_of_lead(/*is_mirrored=*/model == 1, history);
  // Holidays are a covariate too.
  if (settings_.rules.holidays && models().front().reads_several_rows()) return {};
  if (id == kAutoSecond) {
    // Beyond one pass it goes on from its own output, which is slow and adds nothing.
    const bool takes_one_pass = history.horizon <= models()[model].model().spec->steps_per_pass;
    return {takes_one_pass ? weight(kBolt) : 0, kMostBoltSteps};
  }
  if (const int64_t seasons = history.length / history.season;
      id == kSeasonalNaive && history.season > 1 && seasons >= 2 && seasons < kFewSeasons) {
    return {.weight = std::max(history.is_often_zero ? 0 : weight(kLastSeason), kLeastWeight),
            .may_take_over = true};
  }
  // The rest give normal distributions, which do not suit such a history.
  if (history.is_often_zero) return {};
  if (id == kEts) return {weight(kSmoothing), std::max(kMostEtsSteps, 3 * history.season)};
  if (id == kTheta) return {weight(kThetaMethod)};
  if (id == kSeasonalNaive) return {weight(kLastSeason)};
  return {};
}

std::vector<Attempt> AutoEnsemble::prepare(const Group& group, const RegularSeries& series,
                                           Window& window) const {
  std::vector<Attempt> attempts(models().size(), Attempt{.weight = 0});
  if (is_slow_seller(series)) {
    if (window.only_informs) return attempts;
    attempts.back() = models().back().prepare(series, window.result, steps_of_demand(series));
    attempts.back().notes.emplace_back("a slow seller, whose sales come at random");
    return attempts;
  }
  const ModelAdapter& lead = models().front();
  attempts.front() = lead.prepare(series, window.result);
  // A history that is constant or unusable gives the others nothing to add.
  if (window.only_informs || !attempts.front().needs_a_worker()) return attempts;
  const int64_t length = attempts.front().request.shape.context_length;
  const Traits history{.length = length,
                       .season = season_of(series, settings_),
                       .horizon = series.horizon,
                       .is_often_zero = intermittent::is_intermittent(series.observed(length)),
                       .is_joint = group.members.size() > 1 && lead.reads_several_rows()};
  // A short series has more to learn from its group than from its own history.
  const double trust = history.is_joint ? std::min(static_cast<double>(length) / 100, 1.0) : 1;
  for (size_t i = 1; i < attempts.size(); ++i) {
    const Part part = part_of(i, history);
    if (trust * part.weight < kLeastWeight) continue;
    // The lead's notes say all that is odd about the series.
    WindowResult unread;
    Attempt attempt = models()[i].prepare(series, unread, part.most_steps);
    // The latest steps alone may be too few, or all the same.
    if (attempt.error || (attempt.forecast && models()[i].model().spec)) continue;
    attempt.weight = trust * part.weight;
    attempt.may_join = false;
    attempt.may_take_over = part.may_take_over;
    if (part.is_mirrored) attempt.mirror();
    attempts[i] = std::move(attempt);
  }
  return attempts;
}

void AutoEnsemble::combine(std::span<Attempt> attempts, Window& window) const {
  drop_all_but_an_exact_season(attempts);
  std::vector<Opinion> opinions;
  std::vector<const ChosenModel*> authors;
  for (size_t i = 0; i < attempts.size(); ++i) {
    Attempt& attempt = attempts[i];
    if (!attempt.forecast) continue;
    if (opinions.empty()) {
      take_limits(i, attempt, window);
      for (const std::string& note : attempt.notes) window.result.add_note(note);
    }
    opinions.push_back(
        {std::move(*attempt.forecast), attempt.weight, kind_of(models()[i].model())});
    authors.push_back(&models()[i].model());
  }
  WeightedAverage average = weighted_average(opinions);
  // The others read less of the history, and may have found other bounds there.
  clip(average.forecast, window.bounds, window.never_falls);
  window.forecast = std::move(average.forecast);

  std::vector<Share> shares;
  for (size_t i = 0; i < authors.size(); ++i) {
    if (shares.empty() || shares.back().model->id != authors[i]->id)
      shares.push_back({authors[i], 0});
    shares.back().share += average.shares[i];
  }
  describe(shares, window.result);
}

}  // namespace ainode
