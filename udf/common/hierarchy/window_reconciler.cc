#include "udf/common/hierarchy/window_reconciler.h"

#include <algorithm>
#include <cstring>

#include "ainode/common/base/packed.h"

namespace ainode::udf {
namespace {

size_t count_in(const std::string& packed) { return packed.size() / sizeof(double); }

double get_number(const std::string& packed, size_t index) {
  return item_at<double>(packed, index).value_or(NAN);
}

void set_number(std::string& packed, size_t index, double number) {
  if (index < count_in(packed))
    std::memcpy(&packed[index * sizeof(number)], &number, sizeof(number));
}

Bounds bounds_of(const api::SeriesResult& window) {
  return {window.basis.lowest, window.basis.highest};
}

}  // namespace

WindowReconciler::WindowReconciler(const Hierarchy& hierarchy,
                                   std::vector<api::SeriesResult*> windows, Reconciliation method,
                                   bool is_cumulative)
    : hierarchy_(hierarchy),
      windows_(std::move(windows)),
      method_(method),
      is_cumulative_(is_cumulative),
      base_so_far_(windows_.size()),
      reconciled_so_far_(windows_.size()) {
  const api::SeriesResult& any = **std::ranges::find_if(windows_, std::identity());
  steps_ = count_in(any.mean);
  gap_ = any.gap;
  if (method != Reconciliation::kMintShrink) return;
  const size_t times = count_in(any.basis.errors);
  std::vector<double> errors(windows_.size() * times, NAN);
  for (size_t i = 0; i < errors.size(); ++i) {
    if (const api::SeriesResult* window = windows_[i / times])
      errors[i] = get_number(window->basis.errors, i % times);
  }
  correlation_.emplace(std::move(errors), times);
}

BaseForecasts WindowReconciler::base_forecasts() const {
  // The first total also has the steps of the gap.
  const auto steps = static_cast<double>(is_cumulative_ && step_ == 0 ? gap_ + 1 : 1);
  BaseForecasts base{std::vector<double>(windows_.size()), std::vector<double>(windows_.size()),
                     std::vector(hierarchy_.bottom_count, Bounds{0, 0})};
  for (size_t i = 0; i < windows_.size(); ++i) {
    if (windows_[i] == nullptr) continue;
    base.means[i] = get_number(windows_[i]->mean, step_) - base_so_far_[i];
    base.deviations[i] = get_number(windows_[i]->basis.deviations, gap_ + step_);
    if (i < hierarchy_.bottom_count) base.bounds[i] = bounds_of(*windows_[i]).times(steps);
  }
  limit_deviations(hierarchy_, base.deviations);
  return base;
}

void WindowReconciler::move_step(api::SeriesResult& window, double mean) const {
  const double old_mean = get_number(window.mean, step_);
  set_number(window.mean, step_, mean);
  if (std::isnan(old_mean)) set_number(window.forecast, step_, mean);
  if (std::isnan(old_mean) || mean == old_mean) return;
  const Bounds bounds =
      bounds_of(window).times(static_cast<double>(is_cumulative_ ? gap_ + step_ + 1 : 1));
  const bool never_falls = is_cumulative_ && bounds.lowest >= 0 && step_ > 0;
  for (std::string* array : {&window.forecast, &window.lower, &window.upper, &window.quantiles}) {
    const size_t levels = count_in(*array) / steps_;
    for (size_t i = step_ * levels; i < (step_ + 1) * levels; ++i) {
      const double old = get_number(*array, i);
      double moved = move_with_mean(old, old_mean, mean, bounds);
      if (window.basis.has_counts && old == std::floor(old)) moved = bounds.clip(std::round(moved));
      set_number(*array, i, never_falls ? std::max(moved, get_number(*array, i - levels)) : moved);
    }
  }
}

bool WindowReconciler::advance() {
  const std::vector<double> means =
      reconcile(hierarchy_, base_forecasts(), method_, correlation_ ? &*correlation_ : nullptr);
  for (size_t i = 0; i < windows_.size(); ++i) {
    if (windows_[i] == nullptr) continue;
    if (is_cumulative_) base_so_far_[i] = get_number(windows_[i]->mean, step_);
    move_step(*windows_[i], is_cumulative_ ? reconciled_so_far_[i] += means[i] : means[i]);
  }
  return ++step_ < steps_;
}

}  // namespace ainode::udf
