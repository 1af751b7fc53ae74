// Seasonal ARIMA, with its orders chosen by Hyndman and Khandakar's stepwise search (2008).

#include <array>
#include <optional>
#include <set>

#include "ainode/common/base/gaps.h"
#include "ainode/forecasting/classical/differencing.h"
#include "ainode/forecasting/classical/minimize.h"
#include "ainode/forecasting/classical/seasons.h"
#include "ainode/forecasting/classical/statistics.h"

namespace ainode::classical {
namespace {

enum Part : uint8_t { kAr, kMa, kSeasonalAr, kSeasonalMa, kMean };
constexpr int kPolynomials = 4;
// The order of each polynomial, and 1 if the differences have a mean.
using Orders = std::array<int, kPolynomials + 1>;

// Seasonal moves come first, as in the paper.
constexpr std::array<Orders, 18> kMoves = {{{0, 0, -1, 0},
                                            {0, 0, 0, -1},
                                            {0, 0, 1, 0},
                                            {0, 0, 0, 1},
                                            {0, 0, -1, -1},
                                            {0, 0, -1, 1},
                                            {0, 0, 1, -1},
                                            {0, 0, 1, 1},
                                            {-1, 0},
                                            {0, -1},
                                            {1, 0},
                                            {0, 1},
                                            {-1, -1},
                                            {-1, 1},
                                            {1, -1},
                                            {1, 1},
                                            {0, 0, 0, 0, -1},
                                            {0, 0, 0, 0, 1}}};

// Filter steps times the model's order, over a whole search: about a second's worth.
constexpr double kMostWork = 1.5e9;

struct Candidate {
  Orders orders{};
  std::array<std::vector<double>, kPolynomials> partials;
  double aicc = HUGE_VAL;

  int64_t parameters() const { return std::accumulate(orders.begin(), orders.end(), 0); }
  Polynomial product(Part plain, Part seasonal, int64_t season) const {
    return multiply(from_partials(partials[plain]),
                    spread(from_partials(partials[seasonal]), season));
  }
  void set_partials(Values point) {
    for (int part = 0; part < kPolynomials; ++part) {
      partials[part].assign(point.begin(), point.begin() + orders[part]);
      point = point.subspan(orders[part]);
    }
  }
};

class OrderSearch {
 public:
  OrderSearch(const Differencing& differenced, int64_t season)
      : values_(differenced.values),
        centred_(differenced.values),
        mean_(mean_of(values_)),
        season_(season) {
    for (double& value : centred_) value -= mean_;
    const auto count = static_cast<int>(values_.size());
    const int plain = std::min({5, count / 3, season > 1 ? static_cast<int>(season) - 1 : 5});
    // A long season makes the state large.
    const int affordable = (season <= 60 ? 1 : 0) + (season <= 400 ? 1 : 0);
    const int seasonal =
        season > 1 ? std::min(affordable, count / static_cast<int>(2 * season)) : 0;
    most_ = {plain, plain, seasonal, seasonal, differenced.count < 2 ? 1 : 0};
    // A level is never taken for 0, as AICc would have it of a few values.
    least_[kMean] = differenced.count == 0 ? 1 : 0;
    best_.orders = least_;
  }

  void run() {
    for (Orders orders : {Orders{0, 0, 0, 0, 1}, Orders{0, 1, 0, 1, 1}, Orders{1, 0, 1, 0, 1},
                          Orders{2, 2, 1, 1, 1}, Orders{}}) {
      for (size_t i = 0; i < orders.size(); ++i) orders[i] = std::min(orders[i], most_[i]);
      improves(orders);
    }
    const auto move_improves = [this](Orders move) {
      for (size_t i = 0; i < move.size(); ++i) move[i] += best_.orders[i];
      return improves(move);
    };
    while (std::ranges::any_of(kMoves, move_improves)) {
    }
  }

  const Candidate& best() const { return best_; }
  double mean() const { return best_.orders[kMean] * mean_; }
  ArmaFilter filter(const Candidate& model, int64_t horizon = 0) {
    const Polynomial ar = model.product(kAr, kSeasonalAr, season_);
    const Polynomial ma = model.product(kMa, kSeasonalMa, season_);
    const size_t order = std::max(ar.size(), ma.size());
    work_ += static_cast<double>((values_.size() + order) * (order + 16));
    return {ar, ma, model.orders[kMean] == 1 ? centred_ : values_, horizon};
  }

 private:
  bool improves(const Orders& orders) {
    for (size_t i = 0; i < orders.size(); ++i) {
      if (orders[i] < least_[i] || orders[i] > most_[i]) return false;
    }
    if (work_ > kMostWork || !tried_.insert(orders).second) return false;
    Candidate model = fit(orders);
    if (model.aicc >= best_.aicc) return false;
    best_ = std::move(model);
    return true;
  }

  // From the best model's partial autocorrelations, which change little with the order.
  Candidate fit(const Orders& orders) {
    constexpr double kBound = 0.999;
    std::vector<Parameter> parameters;
    for (int part = 0; part < kPolynomials; ++part) {
      std::vector<double> starts = best_.partials[part];
      starts.resize(orders[part]);
      for (const double start : starts) parameters.push_back({start, -kBound, kBound, 0.1});
    }
    Candidate model{orders};
    const Minimum minimum = minimize(
        [&](Values point) {
          model.set_partials(point);
          return filter(model).deviance;
        },
        parameters);
    model.set_partials(minimum.point);
    // Autoregressive roots near the unit circle make for erratic forecasts. Moving-average ones are
    // welcome: they undo a difference too many.
    const auto is_sound = [](const std::vector<double>& partials) {
      return has_roots_beyond(from_partials(partials), 1.01);
    };
    if (is_sound(model.partials[kAr]) && is_sound(model.partials[kSeasonalAr])) {
      model.aicc = minimum.value + aicc_penalty(model.parameters() + 1, std::ssize(values_));
    }
    return model;
  }

  const std::vector<double>& values_;
  std::vector<double> centred_;
  const double mean_;
  const int64_t season_;
  Orders least_{};
  Orders most_{};
  std::set<Orders> tried_;
  Candidate best_;
  double work_ = 0;
};

}  // namespace

NormalForecast arima(Values history, int64_t season, int64_t horizon) {
  std::vector<double> values = filled_seasonally(history, season);
  const Differencing differenced(values, season);
  OrderSearch search(differenced, season);
  search.run();
  const Candidate& model = search.best();
  const ArmaFilter filter = search.filter(model, horizon);

  // What fills a gap has next to no error, and so must not count.
  const int64_t known = std::ranges::count_if(history, is_present);
  const int64_t count = std::ssize(differenced.values);
  const int64_t freedom = count * known / std::ssize(history) - model.parameters();
  // The coefficients, and the orders that the search chose, have errors of their own.
  const double variance = recent_mean_square(filter.noise) *
                          static_cast<double>(count + 3 * (model.parameters() + 1)) /
                          static_cast<double>(std::max<int64_t>(freedom, 1));

  const Polynomial& undone = differenced.polynomial;
  const Polynomial ar = model.product(kAr, kSeasonalAr, season);
  const Polynomial ma = model.product(kMa, kSeasonalMa, season);
  const std::vector<double> response = impulse_response(multiply(undone, ar), ma, horizon);
  // The mean's own error adds up as the differences are undone.
  const std::vector<double> mean_reach = impulse_response(multiply(undone, {1, -1}), {1}, horizon);
  const double gain =
      std::accumulate(ma.begin(), ma.end(), 0.0) / std::accumulate(ar.begin(), ar.end(), 0.0);
  const double mean_variance =
      model.orders[kMean] * std::min(variance * gain * gain / static_cast<double>(count),
                                     variance_of(differenced.values));
  NormalForecast result;
  double squares = filter.doubt;
  for (int64_t step = 0; step < horizon; ++step) {
    double next = filter.forecast[step] + search.mean();
    for (size_t lag = 1; lag < undone.size(); ++lag)
      next -= undone[lag] * values[values.size() - lag];
    values.push_back(next);
    squares += response[step] * response[step];
    result.centres.push_back(next);
    // Where earlier steps' errors carry on, those of the coefficients compound with them.
    const double ahead = std::min(static_cast<double>(step + 1) / static_cast<double>(count), 1.0);
    const double compounded = squares + 4 * ahead * (squares - 1);
    result.deviations.push_back(
        std::sqrt(variance * compounded + mean_variance * mean_reach[step] * mean_reach[step]));
  }
  return result;
}

}  // namespace ainode::classical
