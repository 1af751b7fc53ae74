#include "ainode/worker/models/chronos3/frame.h"

#include <algorithm>
#include <cmath>

#include "ainode/common/base/gaps.h"

namespace ainode {
namespace {

// The least deviation, and the least ratio of a spread to the deviation.
constexpr double kFrameFloor = 1e-3;

// It reorders `values`, of which there are at least two.
double quartile(std::vector<double>& values, double level) {
  const double place = level * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<int64_t>(place);
  std::ranges::nth_element(values, below);
  return std::lerp(*below, *std::min_element(below + 1, values.end()), place - std::floor(place));
}

void add_frame(std::span<const double> context, Scaling scaling, std::vector<float>& features) {
  const double scale = std::max(scaling.deviation, kFrameFloor);
  // A series that overflows must not bring NaN into attention, which would carry it to its group.
  const auto add = [&](double feature) {
    features.push_back(std::isfinite(feature) ? static_cast<float>(feature) : 0);
  };
  const auto add_spread = [&](double spread) {
    add(std::log(std::max(spread / scale, kFrameFloor)));
  };
  add(std::asinh(scaling.mean / scale));
  add(std::copysign(std::log1p(std::abs(scaling.mean)), scaling.mean));
  add(std::log(scale));
  add(scaling.deviation < kFrameFloor ? 1 : 0);

  const auto length = context.end() - std::ranges::find_if(context, is_present);
  for (const int64_t divisor : {1, 2, 4, 8}) {
    std::vector<double> latest = present_values(context.last(length / divisor));
    const bool has_spread = latest.size() >= 2;
    if (divisor > 1) add_spread(has_spread ? scaling_of(latest, 0).deviation : 0);
    add_spread(has_spread ? quartile(latest, 0.75) - quartile(latest, 0.25) : 0);
  }
}

}  // namespace

std::vector<float> frame_features(const Patches& patches) {
  std::vector<float> features;
  for (size_t row = 0; row < patches.contexts().size(); ++row)
    add_frame(patches.contexts()[row], patches.scalings()[row], features);
  return features;
}

}  // namespace ainode
