#include "ainode/forecasting/reconcile/reconcile.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "ainode/common/base/gaps.h"

namespace ainode {
namespace {

double sum_of(std::span<const int32_t> series, std::span<const double> numbers) {
  double sum = 0;
  for (const int32_t each : series) sum += numbers[each];
  return sum;
}

// How far each series and total may move, in a unit in which none is above 1.
std::vector<double> find_leeway(const Hierarchy& hierarchy, const BaseForecasts& base,
                                Reconciliation method) {
  const size_t bottom = hierarchy.bottom_count;
  std::vector<double> leeway(hierarchy.size(), 1);
  for (size_t i = 0; i < bottom; ++i)
    leeway[i] = base.bounds[i].lowest < base.bounds[i].highest ? 1 : 0;
  if (method == Reconciliation::kOls) return leeway;
  const auto has_band = [](double deviation) { return deviation > 0; };
  if (method == Reconciliation::kWlsStruct || std::ranges::none_of(base.deviations, has_band)) {
    hierarchy.add_up(leeway);
    for (double& each : leeway) each = std::sqrt(each);
  } else {
    // A forecast with no band counts as being off by its own size.
    for (size_t i = 0; i < leeway.size(); ++i) {
      const double deviation = base.deviations[i];
      leeway[i] *= std::isfinite(deviation) ? deviation : std::fmax(std::abs(base.means[i]), 0);
    }
  }
  if (const double largest = std::ranges::max(leeway); largest > 0) {
    for (double& each : leeway) each /= largest;
  }
  return leeway;
}

// Solves C W C' y = C base by conjugate gradients, and then takes W C' y off the base. C gives each
// total's excess over the sum of its series, and W is the covariance of the errors. Neither is
// formed, so the work grows with the size of the hierarchy and not with its square.
class Projection {
 public:
  Projection(const Hierarchy& hierarchy, std::span<const double> means, std::vector<double> leeway,
             const ErrorCorrelation* correlation)
      : hierarchy_(hierarchy),
        means_(means),
        leeway_(std::move(leeway)),
        correlation_(correlation),
        inverse_diagonal_(hierarchy.totals.size()) {
    // Totals that are certain might contradict each other.
    constexpr double kLeastShare = 1e-3;
    for (size_t total = 0; total < hierarchy.totals.size(); ++total) {
      double of_series = 0;
      for (const int32_t i : hierarchy.totals[total]) of_series += leeway_[i] * leeway_[i];
      double& own = leeway_[hierarchy.bottom_count + total];
      own = std::max(own, kLeastShare * std::sqrt(of_series));
      if (is_present(means[hierarchy.bottom_count + total]) && std::isnormal(of_series))
        inverse_diagonal_[total] = 1 / (own * own + of_series);
    }
  }

  // Of the bottom series.
  std::vector<double> nearest_means() const {
    std::vector<double> gaps = excess_of(means_);
    std::vector<double> nearest(means_.begin(),
                                means_.begin() + std::ssize(means_) - std::ssize(gaps));
    double unit = 0;
    for (const double gap : gaps) unit = std::max(unit, std::abs(gap));
    if (!std::isnormal(unit)) return nearest;
    for (double& gap : gaps) gap /= unit;
    const std::vector<double> moves = moves_for(solve(std::move(gaps)));
    for (size_t i = 0; i < nearest.size(); ++i) nearest[i] -= unit * moves[i];
    return nearest;
  }

 private:
  // C. A total that has no forecast, or whose series cannot move, takes no part.
  std::vector<double> excess_of(std::span<const double> numbers) const {
    std::vector<double> excess(hierarchy_.totals.size());
    for (size_t total = 0; total < excess.size(); ++total) {
      if (inverse_diagonal_[total] == 0) continue;
      excess[total] =
          numbers[hierarchy_.bottom_count + total] - sum_of(hierarchy_.totals[total], numbers);
    }
    return excess;
  }

  // W C'
  std::vector<double> moves_for(std::span<const double> multipliers) const {
    std::vector<double> moves(hierarchy_.size());
    for (size_t total = 0; total < multipliers.size(); ++total) {
      moves[hierarchy_.bottom_count + total] = multipliers[total];
      for (const int32_t i : hierarchy_.totals[total]) moves[i] -= multipliers[total];
    }
    for (size_t i = 0; i < moves.size(); ++i) moves[i] *= leeway_[i];
    if (correlation_ != nullptr) correlation_->multiply(moves);
    for (size_t i = 0; i < moves.size(); ++i) moves[i] *= leeway_[i];
    return moves;
  }

  double weighted_squares(std::span<const double> residual) const {
    double sum = 0;
    for (size_t i = 0; i < residual.size(); ++i)
      sum += residual[i] * residual[i] * inverse_diagonal_[i];
    return sum;
  }

  // Stopping early costs only optimality, since the totals are summed afresh in the end.
  std::vector<double> solve(std::vector<double> residual) const {
    constexpr int kMostRounds = 1000;
    constexpr double kTolerance = 1e-10;
    std::vector<double> solution(residual.size());
    std::vector<double> direction(residual.size());
    double squares = weighted_squares(residual);
    const double enough = squares * kTolerance * kTolerance;
    double kept = 0;
    for (int round = 0; round < kMostRounds && squares > enough; ++round) {
      for (size_t i = 0; i < direction.size(); ++i)
        direction[i] = residual[i] * inverse_diagonal_[i] + kept * direction[i];
      const std::vector<double> change = excess_of(moves_for(direction));
      const double distance =
          squares / std::inner_product(direction.begin(), direction.end(), change.begin(), 0.0);
      if (!std::isfinite(distance)) break;
      for (size_t i = 0; i < direction.size(); ++i) {
        solution[i] += distance * direction[i];
        residual[i] -= distance * change[i];
      }
      const double before = std::exchange(squares, weighted_squares(residual));
      kept = squares / before;
    }
    return solution;
  }

  const Hierarchy& hierarchy_;
  std::span<const double> means_;
  std::vector<double> leeway_;
  const ErrorCorrelation* correlation_;
  // The preconditioner.
  std::vector<double> inverse_diagonal_;
};

// Clipping alone would raise every total by what it adds to their series. So a series that passes a
// bound is held there, and the rest are solved for again.
std::vector<double> nearest_within_bounds(const Hierarchy& hierarchy, BaseForecasts& base,
                                          std::vector<double> leeway,
                                          const ErrorCorrelation* correlation) {
  constexpr int kMostRounds = 3;
  std::vector<double> nearest;
  bool has_passed = true;
  for (int round = 0; round < kMostRounds && std::exchange(has_passed, false); ++round) {
    nearest = Projection(hierarchy, base.means, leeway, correlation).nearest_means();
    for (size_t i = 0; i < nearest.size(); ++i) {
      if (base.bounds[i].clip(nearest[i]) == nearest[i]) continue;
      base.means[i] = nearest[i] = base.bounds[i].clip(nearest[i]);
      leeway[i] = 0;
      has_passed = true;
    }
  }
  return nearest;
}

}  // namespace

void Hierarchy::add_up(std::span<double> numbers) const {
  for (size_t total = 0; total < totals.size(); ++total)
    numbers[bottom_count + total] = sum_of(totals[total], numbers);
}

void limit_deviations(const Hierarchy& hierarchy, std::span<double> deviations) {
  for (size_t total = 0; total < hierarchy.totals.size(); ++total) {
    double squares = 0;
    for (const int32_t i : hierarchy.totals[total]) squares += deviations[i] * deviations[i];
    double& own = deviations[hierarchy.bottom_count + total];
    own = std::min(own, std::sqrt(squares));
  }
}

std::vector<double> reconcile(const Hierarchy& hierarchy, BaseForecasts base, Reconciliation method,
                              const ErrorCorrelation* correlation) {
  std::vector<double> means =
      method == Reconciliation::kBottomUp
          ? std::move(base.means)
          : nearest_within_bounds(hierarchy, base, find_leeway(hierarchy, base, method),
                                  method == Reconciliation::kMintShrink ? correlation : nullptr);
  means.resize(hierarchy.size());
  hierarchy.add_up(means);
  return means;
}

double move_with_mean(double quantile, double old_mean, double new_mean, const Bounds& bounds) {
  const bool is_held =
      quantile < old_mean && old_mean > bounds.lowest && std::isfinite(bounds.lowest);
  const double share = is_held ? (quantile - bounds.lowest) / (old_mean - bounds.lowest) : 1;
  return bounds.clip(quantile + std::max(share, 0.0) * (new_mean - old_mean));
}

}  // namespace ainode
