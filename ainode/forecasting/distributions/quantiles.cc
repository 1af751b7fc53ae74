#include "ainode/forecasting/distributions/quantiles.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <utility>

#include "ainode/common/base/vectorised.h"

namespace ainode {
namespace {

// A level that went through float32, or through (1 - 0.8) / 2, still means the model's own.
constexpr double kSameLevel = 1e-7;

// How many deviations from the centre a normal distribution's quantile at `level` lies.
double normal_distance(double level) {
  const double tail = std::min(level, 1 - level);
  double low = 0;
  double high = 40;
  for (int halving = 0; halving < 60; ++halving) {
    const double middle = (low + high) / 2;
    (normal_tail(middle) > tail ? low : high) = middle;
  }
  return low;
}

double tail_mean_beyond(double edge_level) {
  const double distance = normal_distance(edge_level);
  return normal_density(distance) / std::min(edge_level, 1 - edge_level) / distance - 1;
}

AINODE_VECTORISED bool are_in_order(std::span<const double> lines, size_t steps) {
  int64_t in_order = 0;
  for (size_t i = steps; i < lines.size(); ++i) in_order += lines[i - steps] <= lines[i] ? 1 : 0;
  return std::cmp_equal(in_order + steps, lines.size());
}

// Puts the lower of each pair first.
AINODE_VECTORISED void order_lines(double* __restrict low, double* __restrict high, size_t steps) {
  for (size_t step = 0; step < steps; ++step) {
    const double one = low[step];
    const double other = high[step];
    low[step] = other < one ? other : one;
    high[step] = one < other ? other : one;
  }
}

AINODE_VECTORISED void add_distances(double weight, const double* line, const double* medians,
                                     double* __restrict sums, size_t steps) {
  for (size_t step = 0; step < steps; ++step) sums[step] += weight * (line[step] - medians[step]);
}

// Each step's value at one level, as a share of the step's range above `lowest`.
AINODE_VECTORISED void find_shares(const double* low, const double* high, double share,
                                   double beyond, const double* medians, const double* lowest,
                                   const double* scale, double* __restrict shares, size_t steps) {
  for (size_t step = 0; step < steps; ++step) {
    const double rise = share * (high[step] - low[step]);
    shares[step] = (low[step] - lowest[step] + rise + beyond * (low[step] - medians[step] + rise)) *
                   scale[step];
  }
}

// Adds up outcomes and their squares for each step, one straight piece from `from` to `to` at a
// time.
struct PieceSums {
  // Moves a piece that lies beyond 0 or 1 onto that. One that crosses either is no longer straight,
  // so its outcomes are added one by one.
  void take_clipped(std::span<const double> places) const {
    for (size_t step = 0; step < steps; ++step) {
      if (from[step] >= 0 && to[step] <= 1) continue;
      const bool is_above = from[step] >= 1;
      for (size_t i = 0; !is_above && to[step] > 0 && i < places.size(); ++i) {
        const double share = std::clamp(from[step] + places[i] * (to[step] - from[step]), 0.0, 1.0);
        sums[step] += share;
        squares[step] += share * share;
      }
      from[step] = to[step] = is_above ? 1 : 0;
    }
  }

  AINODE_VECTORISED void add(double count, double place_sum, double place_squares) const {
    for (size_t step = 0; step < steps; ++step) {
      const double start = from[step];
      const double rise = to[step] - start;
      sums[step] += count * start + place_sum * rise;
      squares[step] += (count * start + 2 * place_sum * rise) * start + place_squares * rise * rise;
    }
  }

  double* from;
  double* to;
  double* sums;
  double* squares;
  size_t steps;
};

}  // namespace

double normal_quantile(double level) {
  return level == 0.5 ? 0 : std::copysign(normal_distance(level), level - 0.5);
}

double normal_density(double z) { return std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi); }

double normal_tail(double z) { return std::erfc(z / std::numbers::sqrt2) / 2; }

// Batcher's merge exchange compares the same pairs of lines whatever they hold, so each comparison
// is one loop over all steps.
void sort_lines(std::span<double> lines, size_t steps) {
  if (are_in_order(lines, steps)) return;
  const size_t count = lines.size() / steps;
  for (size_t run = 1; run < count; run *= 2) {
    for (size_t gap = run; gap >= 1; gap /= 2) {
      for (size_t start = gap % run; start + gap < count; start += 2 * gap) {
        for (size_t i = start; i < std::min(start + gap, count - gap); ++i) {
          if ((i ^ (i + gap)) < 2 * run)
            order_lines(&lines[i * steps], &lines[(i + gap) * steps], steps);
        }
      }
    }
  }
}

std::vector<double> levels_beyond(std::span<const double> model_levels,
                                  std::vector<double> wanted_levels) {
  std::erase_if(wanted_levels, [&](double level) {
    return level > model_levels.front() - kSameLevel && level < model_levels.back() + kSameLevel;
  });
  std::ranges::sort(wanted_levels);
  const auto are_same = [](double low, double high) { return high - low < kSameLevel; };
  wanted_levels.erase(std::ranges::unique(wanted_levels, are_same).begin(), wanted_levels.end());
  return wanted_levels;
}

QuantileReader::QuantileReader(std::vector<double> model_levels,
                               std::span<const double> wanted_levels)
    : model_levels_(std::move(model_levels)),
      median_(locate(0.5)),
      mean_weights_(model_levels_.size()) {
  for (const double level : wanted_levels) wanted_.push_back(locate(level));
  for (size_t i = 1; i < model_levels_.size(); ++i) {
    mean_weights_[i - 1] += (model_levels_[i] - model_levels_[i - 1]) / 2;
    mean_weights_[i] += (model_levels_[i] - model_levels_[i - 1]) / 2;
  }
  mean_weights_.front() += model_levels_.front() * (1 + tail_mean_beyond(model_levels_.front()));
  mean_weights_.back() += (1 - model_levels_.back()) * (1 + tail_mean_beyond(model_levels_.back()));
  find_pieces();
}

void QuantileReader::find_pieces() {
  for (auto first = wanted_.begin(); first != wanted_.end();) {
    const auto end = std::find_if(first, wanted_.end(), [&](const Wanted& next) {
      return next.below != first->below || (next.beyond > 0) != (first->beyond > 0) ||
             (next.beyond > 0 && next.share != first->share);
    });
    Piece& piece = pieces_.emplace_back(*first, *(end - 1));
    // Along a piece, only one of `share` and `beyond` changes.
    const auto distance = [&](const Wanted& to) {
      return to.share - piece.first.share + (to.beyond - piece.first.beyond);
    };
    for (; first != end; ++first) {
      const double place = piece.places.emplace_back(
          distance(*first) == 0 ? 0 : distance(*first) / distance(piece.last));
      piece.sum += place;
      piece.squares += place * place;
    }
  }
}

QuantileReader::Wanted QuantileReader::locate(double level) const {
  for (const double own : model_levels_) {
    if (std::abs(level - own) < kSameLevel) level = own;
  }
  const double edge = std::clamp(level, model_levels_.front(), model_levels_.back());
  const auto above = std::upper_bound(model_levels_.begin(), model_levels_.end() - 1, edge);
  return {.beyond = level == edge ? 0 : normal_distance(level) / normal_distance(edge) - 1,
          .below = static_cast<size_t>(above - model_levels_.begin() - 1),
          .share = (edge - *(above - 1)) / (*above - *(above - 1))};
}

std::vector<double> QuantileReader::read_line(std::span<const double> lines, const Wanted& wanted,
                                              std::span<const double> medians) const {
  const size_t steps = lines.size() / model_levels_.size();
  const std::span<const double> low = lines.subspan(wanted.below * steps, steps);
  std::vector<double> line(low.begin(), low.end());
  for (size_t step = 0; wanted.share > 0 && step < steps; ++step)
    line[step] = std::lerp(line[step], lines[(wanted.below + 1) * steps + step], wanted.share);
  for (size_t step = 0; wanted.beyond > 0 && step < steps; ++step)
    line[step] += wanted.beyond * (line[step] - medians[step]);
  return line;
}

Forecast QuantileReader::read(std::span<const double> lines) const {
  const std::vector<double> medians = read_line(lines, median_, {});
  const size_t steps = medians.size();
  // Summed around the median, so that a large offset costs no precision.
  Forecast forecast{.mean = std::vector<double>(steps)};
  for (size_t i = 0; i < mean_weights_.size(); ++i) {
    add_distances(mean_weights_[i], &lines[i * steps], medians.data(), forecast.mean.data(), steps);
  }
  for (size_t step = 0; step < steps; ++step) forecast.mean[step] += medians[step];
  forecast.quantiles.reserve(wanted_.size());
  for (const Wanted& wanted : wanted_)
    forecast.quantiles.push_back(read_line(lines, wanted, medians));
  return forecast;
}

bool QuantileReader::lie_within(std::span<const double> lines, const Bounds& bounds,
                                double range) const {
  const std::vector<double> medians = read_line(lines, median_, {});
  return std::ranges::equal(
      read_line(lines, wanted_.front(), medians), read_line(lines, wanted_.back(), medians),
      [&](double first, double last) {
        return first >= bounds.lowest && last <= bounds.highest && last - first <= range;
      });
}

std::vector<Moments> QuantileReader::moments_within(std::span<const double> lines,
                                                    std::span<const double> means,
                                                    const Bounds& bounds) const {
  const std::vector<double> medians = read_line(lines, median_, {});
  const std::vector<double> first = read_line(lines, wanted_.front(), medians);
  const std::vector<double> last = read_line(lines, wanted_.back(), medians);
  const size_t steps = medians.size();
  // Outcomes are summed as shares of their range, so that no square overflows and a large offset
  // costs no precision.
  std::vector<double> room(6 * steps);
  double* lowest = room.data();
  double* scale = lowest + steps;
  const PieceSums sums{scale + steps, scale + 2 * steps, scale + 3 * steps, scale + 4 * steps,
                       steps};
  bool are_all_free = true;
  for (size_t step = 0; step < steps; ++step) {
    lowest[step] = bounds.clip(first[step]);
    scale[step] = 1 / (bounds.clip(last[step]) - lowest[step]);
    if (!std::isnormal(scale[step])) scale[step] = 0;
    are_all_free = are_all_free && lowest[step] == first[step] && last[step] <= bounds.highest;
  }
  for (const Piece& piece : pieces_) {
    for (const auto& [end, shares] :
         {std::pair(piece.first, sums.from), std::pair(piece.last, sums.to)}) {
      const double* low = &lines[end.below * steps];
      find_shares(low, low + steps, end.share, end.beyond, medians.data(), lowest, scale, shares,
                  steps);
    }
    if (!are_all_free) sums.take_clipped(piece.places);
    sums.add(static_cast<double>(piece.places.size()), piece.sum, piece.squares);
  }
  std::vector<Moments> moments(steps);
  const auto count = static_cast<double>(wanted_.size());
  for (size_t step = 0; step < steps; ++step) {
    const bool is_free = lowest[step] == first[step] && last[step] <= bounds.highest;
    const double range = scale[step] > 0 ? bounds.clip(last[step]) - lowest[step] : 0;
    const double share = sums.sums[step] / count;
    moments[step] = {is_free ? bounds.clip(means[step]) : lowest[step] + range * share,
                     range * std::sqrt(std::max(sums.squares[step] / count - share * share, 0.0))};
  }
  return moments;
}

}  // namespace ainode
