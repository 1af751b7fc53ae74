#include "ainode/worker/models/timesfm/decoding.h"

#include <algorithm>
#include <cmath>

#include "ainode/common/base/error.h"
#include "ainode/common/base/gaps.h"
#include "ainode/common/base/units.h"

namespace ainode {

void Decoding::Moments::add(double value) {
  const double distance = value - mean;
  mean += distance / ++count;
  squares += distance * (value - mean);
}

double Decoding::Moments::deviation() const { return std::sqrt(squares / count); }

Decoding::Decoding(const TimesFmSpec& spec, const Request& request)
    : Continuation(spec, request.shape),
      spec_(spec),
      summary_(spec.signs * spec.width),
      last_reach_(spec.levels.size()) {
  AINODE_ASSERT(request.shape.rows == 1);
  const std::vector<double> filled = without_gaps(request.context);
  const std::span<const double> kept =
      std::span(filled).last(std::min(std::ssize(filled), spec.used_context(request.shape)));
  is_nonnegative_ = spec.keeps_nonnegative && std::ranges::min(kept) >= 0;
  scaling_ = scaling_of(kept);
  BySign values;
  for (const double value : kept) {
    values[0].push_back((value - scaling_.mean) / scaling_.deviation);
    values[1].push_back(-values[0].back());
  }
  prepare(values);
  context_deviation_ = moments_[0].deviation();
}

// Each patch is scaled by the moments of everything up to its own end.
void Decoding::prepare(const BySign& values) {
  constexpr double kFlat = 1e-6;
  const int64_t patch = spec_.patch_length;
  const int64_t length = std::ssize(values[0]);
  std::vector<float> features;
  features.reserve(spec_.signs * 2 * round_up(length, patch));
  for (int64_t first = length - round_up(length, patch); first < length; first += patch) {
    const int64_t padding = std::max<int64_t>(-first, 0);
    for (int64_t sign = 0; sign < spec_.signs; ++sign) {
      const auto own = std::span(values[sign]).subspan(first + padding, patch - padding);
      Moments& moments = moments_[sign];
      for (const double value : own) moments.add(value);
      const double divisor = moments.deviation() < kFlat ? 1 : moments.deviation();
      features.insert(features.end(), padding, 0);
      for (const double value : own) {
        features.push_back(static_cast<float>((value - moments.mean) / divisor));
      }
      features.insert(features.end(), padding, 1);
      features.insert(features.end(), own.size(), 0);
    }
  }
  feed(std::move(features), spec_.signs * divide_up(length, patch));
}

void Decoding::advance(std::span<const float> outputs) {
  const int64_t count = spec_.head_outputs();
  const int64_t channels = count / spec_.steps_per_pass;
  BySign points;
  BySign spreads;
  BySign medians;
  for (int64_t sign = 0; sign < spec_.signs; ++sign) {
    const std::span<const float> row = outputs.subspan(sign * (2 * count + spec_.width));
    for (int64_t i = 0; i < count; ++i) {
      points[sign].push_back(row[i] * moments_[sign].deviation() + moments_[sign].mean);
      spreads[sign].push_back(row[count + i] * context_deviation_);
      if (i % channels == channels / 2) medians[sign].push_back(points[sign].back());
    }
    std::ranges::copy(row.subspan(2 * count, spec_.width), summary_.begin() + sign * spec_.width);
  }
  const int64_t steps = steps_in_pass();
  for (int64_t step = 0; step < steps; ++step) {
    write_step(step, points, pass() < spec_.quantile_passes ? spreads : points);
  }
  add_steps_done(steps);
  if (!finished()) prepare(medians);
}

// The median is the point head's, and the distances from it are those of `spreads`. Past the
// quantile head's reach those are the point head's, which treats the steps fed back as certain, so
// they are kept at least as wide as the quantile head's last.
void Decoding::write_step(int64_t step, const BySign& points, const BySign& spreads) {
  const int64_t levels = std::ssize(spec_.levels);
  const int64_t middle = levels / 2;
  const auto average = [&](const BySign& head, int64_t level) {
    const int64_t first = step * (levels + 1) + 1;
    if (spec_.signs == 1) return head[0][first + level];
    return (head[0][first + level] - head[1][first + levels - 1 - level]) / 2;
  };
  const double median = average(points, middle);
  const bool is_past_head = pass() >= spec_.quantile_passes;
  for (const int64_t direction : {-1, 1}) {
    const auto side = static_cast<double>(direction);
    double reach = 0;
    for (int64_t level = middle; level >= 0 && level < levels; level += direction) {
      reach = std::max({reach, side * (average(spreads, level) - average(spreads, middle)),
                        is_past_head ? last_reach_[level] : 0});
      if (pass() == spec_.quantile_passes - 1) {
        last_reach_[level] += reach / static_cast<double>(spec_.steps_per_pass);
      }
      const double value = (median + side * reach) * scaling_.deviation + scaling_.mean;
      steps_to_come(level)[step] = is_nonnegative_ ? std::max(value, 0.0) : value;
    }
  }
}

}  // namespace ainode
