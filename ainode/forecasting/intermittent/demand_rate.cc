#include "ainode/forecasting/intermittent/demand_rate.h"

#include <algorithm>
#include <boost/math/tools/minima.hpp>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

namespace ainode::intermittent {
namespace {

// The range of smoothing weights that the literature advises. Methods that fit none take the least.
constexpr double kLeastAlpha = 0.1;
constexpr double kMostAlpha = 0.3;

// Simple exponential smoothing, which starts from the first value.
struct Smoothed {
  Smoothed(Demand values, double alpha) : level(values.front()) {
    for (const double value : values) {
      const double error = value - level;
      squared_errors += error * error;
      level += alpha * error;
    }
  }

  double level;
  double squared_errors = 0;
};

struct Sales {
  explicit Sales(Demand demand) {
    double steps = 0;
    for (const double value : demand) {
      ++steps;
      if (value == 0) continue;
      sizes.push_back(value);
      intervals.push_back(std::exchange(steps, 0));
    }
  }

  // A half goes to the even number, as in statsforecast.
  size_t mean_interval() const {
    return std::lrint(std::reduce(intervals.begin(), intervals.end()) /
                      static_cast<double>(intervals.size()));
  }

  std::vector<double> sizes;
  // The steps up to each sale, from the one before or from the start.
  std::vector<double> intervals;
};

// The sum before each step, and last that of all.
std::vector<double> running_sums(Demand demand) {
  std::vector<double> sums(demand.size() + 1);
  std::inclusive_scan(demand.begin(), demand.end(), sums.begin() + 1);
  return sums;
}

// The blocks end with the history, so what is left over is its oldest part.
double rate_by_blocks(Demand sums, size_t length) {
  std::vector<double> blocks;
  for (size_t start = (sums.size() - 1) % length; start + length < sums.size(); start += length)
    blocks.push_back(sums[start + length] - sums[start]);
  constexpr int kBitsOfAlpha = 16;
  const auto loss = [&](double alpha) { return Smoothed(blocks, alpha).squared_errors; };
  double alpha =
      boost::math::tools::brent_find_minima(loss, kLeastAlpha, kMostAlpha, kBitsOfAlpha).first;
  // If only the last block differs, no error tells one weight from another.
  if (loss(kLeastAlpha) == loss(kMostAlpha)) alpha = std::midpoint(kLeastAlpha, kMostAlpha);
  return Smoothed(blocks, alpha).level / static_cast<double>(length);
}

}  // namespace

double croston(Demand demand) {
  const Sales sales(demand);
  return Smoothed(sales.sizes, kLeastAlpha).level / Smoothed(sales.intervals, kLeastAlpha).level;
}

double tsb(Demand demand) {
  std::vector<double> has_sale(demand.size());
  std::ranges::transform(demand, has_sale.begin(), [](double value) { return value > 0 ? 1 : 0; });
  return Smoothed(Sales(demand).sizes, kLeastAlpha).level * Smoothed(has_sale, kLeastAlpha).level;
}

double adida(Demand demand) {
  return rate_by_blocks(running_sums(demand), Sales(demand).mean_interval());
}

double imapa(Demand demand) {
  const std::vector<double> sums = running_sums(demand);
  const size_t longest = Sales(demand).mean_interval();
  double total = 0;
  for (size_t length = 1; length <= longest; ++length) total += rate_by_blocks(sums, length);
  return total / static_cast<double>(longest);
}

const Method* find_method(std::string_view name) {
  const auto* found = std::ranges::find(kMethods, name, &Method::name);
  return found == kMethods.end() ? nullptr : found;
}

}  // namespace ainode::intermittent
