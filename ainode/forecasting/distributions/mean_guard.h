#pragma once

#include <optional>
#include <span>

#include "ainode/forecasting/distributions/bounds.h"

namespace ainode {

// Keeps the means of a forecast safe to add up, by holding them against the history.
//
// A pretrained model answers a short or spiky history with a very long upper tail. That does little
// to its median, but on real orders its mean can be three times the demand. The constants were
// chosen on real orders; docs/accuracy.md says which, and has the test on others.
class MeanGuard {
 public:
  // `history` has a value.
  explicit MeanGuard(std::span<const double> history);

  // safe_mean changes no mean whose deviation is at most this. Nothing if it may change any.
  std::optional<double> harmless_deviation() const {
    return trust_in_level_ == 0 ? std::optional(widest_) : std::nullopt;
  }
  // The average of the latest values.
  double level() const { return level_; }

  // For a step that a model gives this median, and this mean and deviation.
  double safe_mean(double median, const Moments& model) const;

 private:
  // The widest deviation of a model that is taken as it is.
  double widest_ = 0;
  double level_ = 0;
  // The standard error of level_.
  double level_error_ = 0;
  // From 0 to 1: how far level_ is a better guess than the model's mean.
  double trust_in_level_ = 0;
};

}  // namespace ainode
