#include "ainode/forecasting/classical/arma.h"

#include "ainode/forecasting/classical/statistics.h"

namespace ainode::classical {
namespace {

// A seasonal polynomial is mostly zeros.
class Recurrence {
 public:
  explicit Recurrence(const Polynomial& ar) {
    for (size_t lag = 1; lag < ar.size(); ++lag) {
      if (ar[lag] != 0) terms_.emplace_back(lag, -ar[lag]);
    }
  }

  // What follows from the values before `place`.
  double at(const double* place) const {
    double sum = 0;
    for (const auto& [lag, weight] : terms_) sum += weight * *(place - lag);
    return sum;
  }

 private:
  std::vector<std::pair<size_t, double>> terms_;
};

// Levinson's step up one order.
void add_partial(Polynomial& polynomial, double partial) {
  polynomial.push_back(0);
  for (size_t low = 0, high = polynomial.size() - 1; low <= high; ++low, --high) {
    const double early = polynomial[low];
    const double late = polynomial[high];
    polynomial[low] = early - partial * late;
    polynomial[high] = late - partial * early;
  }
}

// The reverse, for all orders.
std::vector<double> partials_of(Polynomial polynomial) {
  std::vector<double> partials(polynomial.size() - 1);
  while (polynomial.size() > 1) {
    const double partial = partials[polynomial.size() - 2] = -polynomial.back();
    const double scale = 1 / (1 - partial * partial);
    for (size_t low = 1, high = polynomial.size() - 2; low <= high; ++low, --high) {
      const double early = polynomial[low];
      const double late = polynomial[high];
      polynomial[low] = (early + partial * late) * scale;
      polynomial[high] = (late + partial * early) * scale;
    }
    polynomial.pop_back();
  }
  return partials;
}

// For noise of variance 1, at lags 0 to `last`.
std::vector<double> autocovariances(const Polynomial& ar, const Polynomial& ma, size_t last) {
  // First those of the autoregression alone.
  std::vector<double> own(last + ma.size());
  const std::vector<double> partials = partials_of(ar);
  own[0] = 1;
  for (const double partial : partials) own[0] /= 1 - partial * partial;
  Polynomial so_far = {1};
  for (size_t lag = 1; lag < ar.size(); ++lag) {
    add_partial(so_far, partials[lag - 1]);
    for (size_t i = 1; i <= lag; ++i) own[lag] -= so_far[i] * own[lag - i];
  }
  const Recurrence recurrence(ar);
  for (size_t lag = ar.size(); lag < own.size(); ++lag) own[lag] = recurrence.at(&own[lag]);

  const Polynomial both_ways = multiply(ma, {ma.rbegin(), ma.rend()});
  std::vector<double> result(last + 1);
  for (int64_t i = 0; i < std::ssize(both_ways); ++i) {
    if (both_ways[i] == 0) continue;
    for (int64_t lag = 0; lag < std::ssize(result); ++lag) {
      result[lag] += both_ways[i] * own[std::abs(lag + i + 1 - std::ssize(ma))];
    }
  }
  return result;
}

}  // namespace

Polynomial multiply(const Polynomial& first, const Polynomial& second) {
  Polynomial product(first.size() + second.size() - 1);
  for (size_t i = 0; i < first.size(); ++i) {
    if (first[i] == 0) continue;
    for (size_t j = 0; j < second.size(); ++j) product[i + j] += first[i] * second[j];
  }
  return product;
}

Polynomial spread(const Polynomial& polynomial, int64_t lag) {
  Polynomial result((polynomial.size() - 1) * lag + 1);
  for (size_t i = 0; i < polynomial.size(); ++i) result[i * lag] = polynomial[i];
  return result;
}

Polynomial from_partials(Values partials) {
  Polynomial polynomial = {1};
  for (const double partial : partials) add_partial(polynomial, partial);
  return polynomial;
}

bool has_roots_beyond(Polynomial polynomial, double radius) {
  for (size_t i = 0; i < polynomial.size(); ++i) polynomial[i] *= std::pow(radius, i);
  return std::ranges::all_of(partials_of(std::move(polynomial)),
                             [](double partial) { return std::abs(partial) < 1; });
}

std::vector<double> impulse_response(const Polynomial& ar, const Polynomial& ma, int64_t steps) {
  std::vector<double> response(ar.size() + steps);
  const Recurrence recurrence(ar);
  for (int64_t step = 0; step < steps; ++step) {
    double& next = response[ar.size() + step];
    next = recurrence.at(&next) + (step < std::ssize(ma) ? ma[step] : 0);
  }
  return {response.end() - steps, response.end()};
}

// The state is the forecasts of the next `order` steps, and `change` the one direction in which its
// covariance changes. Both slide along their arrays rather than shift.
ArmaFilter::ArmaFilter(const Polynomial& ar, const Polynomial& ma, Values values, int64_t horizon) {
  const size_t order = std::max(ar.size() - 1, ma.size());
  const Recurrence recurrence(ar);
  std::vector<double> gain = autocovariances(ar, ma, order);
  double uncertainty = gain.front();
  gain.erase(gain.begin());
  std::vector<double> changes = gain;
  changes.resize(values.size() + order + 1);
  std::vector<double> states(values.size() + order + horizon);

  double squares = 0;
  LogProduct scales;
  bool is_settled = false;
  for (size_t step = 0; step < values.size(); ++step) {
    double* const state = &states[step + 1];
    const double error = values[step] - states[step];
    const double surprise = error / uncertainty;
    squares += error * surprise;
    if (horizon > 0) noise.push_back(error / std::sqrt(uncertainty));
    scales.multiply(uncertainty);
    state[order - 1] = recurrence.at(state + order - 1);
    for (size_t i = 0; i < order; ++i) state[i] += gain[i] * surprise;
    if (is_settled) continue;

    double* const change = &changes[step + 1];
    const double share = changes[step] / uncertainty;
    change[order - 1] = recurrence.at(change + order - 1);
    for (size_t i = 0; i < order; ++i) {
      const double before = gain[i];
      gain[i] -= share * change[i];
      change[i] -= share * before;
    }
    uncertainty *= 1 - share * share;
    // The past then tells all that it can.
    is_settled = uncertainty < 1 + 1e-7;
  }
  doubt = std::max(uncertainty - 1, 0.0);
  const auto count = static_cast<double>(values.size());
  deviance = scales.value() + count * std::log(std::max(squares / count, kLeastVariance));

  for (size_t i = values.size() + order; i < states.size(); ++i)
    states[i] = recurrence.at(&states[i]);
  const Values ahead = Values(states).subspan(values.size(), horizon);
  forecast.assign(ahead.begin(), ahead.end());
}

}  // namespace ainode::classical
