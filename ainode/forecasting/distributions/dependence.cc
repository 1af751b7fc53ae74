#include "ainode/forecasting/distributions/dependence.h"

#include <algorithm>
#include <cmath>

#include "ainode/forecasting/distributions/shape.h"

namespace ainode {

void DependenceScores::add(const Forecast& forecast, std::span<const double> actual,
                           double resolution) {
  const double reach = resolution / 2;
  Products earlier;
  double previous = NAN;
  for (size_t step = 0; step < actual.size(); ++step) {
    const double score = Shape(forecast, step).score_of(actual[step] - reach, actual[step] + reach);
    if (!std::isnan(score * previous))
      adjacent_pairs_ = {adjacent_pairs_.sum + score * previous, adjacent_pairs_.count + 1};
    previous = score;
    if (std::isnan(score)) continue;
    squares_ = {squares_.sum + score * score, squares_.count + 1};
    all_pairs_ = {all_pairs_.sum + score * earlier.sum, all_pairs_.count + earlier.count};
    earlier = {earlier.sum + score, earlier.count + 1};
  }
}

double DependenceScores::correlation_of(const Products& products) const {
  if (products.count == 0 || squares_.sum == 0) return 0;
  return std::clamp(products.sum / products.count / (squares_.sum / squares_.count), 0.0, 1.0);
}

Dependence DependenceScores::estimate(double years) const {
  if (is_empty()) return {.overall = 0.5, .adjacent = 0.7};
  // A few backtests seldom hold a turn of the market, which moves all steps of a long horizon
  // together. That adds a hundredth of what is left of the correlation over a month, and a tenth
  // over a year. The rate was chosen on public data sets.
  const double odds_of_a_turn = years / 9;
  const auto with_turns = [&](double own) { return (own + odds_of_a_turn) / (1 + odds_of_a_turn); };
  return {with_turns(correlation_of(all_pairs_)), with_turns(correlation_of(adjacent_pairs_))};
}

}  // namespace ainode
