#include "ainode/forecasting/series/day_effects.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

namespace ainode {
namespace {

// Of the days that are searched, about thirteen months.
constexpr int64_t kSearchedWeeks = 57;
constexpr int64_t kFewestMonths = 4;
constexpr size_t kMostEffects = 12;

double median_of(std::span<double> numbers) {
  const auto middle = numbers.begin() + std::ssize(numbers) / 2;
  std::ranges::nth_element(numbers, middle);
  return numbers.size() % 2 == 1
             ? *middle
             : std::midpoint(*middle, *std::max_element(numbers.begin(), middle));
}

class EffectFinder {
 public:
  EffectFinder(const RegularSeries& series, std::span<double> history, Weekdays open_days)
      : series_(series),
        history_(history),
        week_(std::popcount(open_days)),
        working_days_(open_days == kEveryDay ? kMondayToFriday : open_days),
        first_searched_(std::max<int64_t>(std::ssize(history) - kSearchedWeeks * week_, 0)) {}

  std::vector<DayEffect> take() {
    if (!find_spikes()) return {};
    last_month_ = to_civil(series_.grid().wall_time_of(series_.last_slot)).month + 1;
    is_special_.resize(history_.size());
    const std::vector<MonthDay> rules = usual_month_days(working_days_);
    std::vector<DayEffect> effects;
    while (effects.size() < kMostEffects) {
      const auto best =
          std::ranges::max_element(rules, {}, [&](const MonthDay& rule) { return score(rule); });
      if (score(*best) == 0) break;
      effects.push_back({*best});
      for (const int64_t step : past_steps(*best, 0)) is_special_[step] = true;
    }
    for (DayEffect& effect : effects) measure(effect);
    for (int64_t step = 0; !effects.empty() && step < std::ssize(history_); ++step) {
      if (is_special_[step] && is_present(history_[step])) history_[step] = usual_value(step);
    }
    return effects;
  }

 private:
  // The median of the same weekday in the weeks around, without the days that have an effect.
  double usual_value(int64_t step) const {
    std::array<double, 4> values{};
    size_t count = 0;
    for (const int64_t weeks : {-1, 1, -2, 2, -3, 3, -4}) {
      const int64_t other = step + weeks * week_;
      if (count < values.size() && other >= 0 && other < std::ssize(history_) &&
          is_present(history_[other]) && (is_special_.empty() || !is_special_[other])) {
        values.at(count++) = history_[other];
      }
    }
    return count == 0 ? history_[step] : median_of(std::span(values).first(count));
  }

  // Marks the days that are far above or below their usual value. False if they are too few.
  bool find_spikes() {
    const int64_t size = std::ssize(history_);
    std::array<double, 48> changes{};
    size_t count = 0;
    for (int64_t step = size - 1; step >= week_ && count < changes.size(); step -= 3) {
      if (const double change = std::abs(history_[step] - history_[step - week_]);
          is_present(change))
        changes.at(count++) = change;
    }
    if (count < changes.size() / 3) return false;
    noise_ = median_of(std::span(changes).first(count));
    const double least = 3 * noise_;
    const auto is_near = [&](int64_t step, int64_t other) {
      return std::abs(history_[step] - history_[other]) <= least;
    };
    std::array<int64_t, 2> counts{};
    for (int64_t step = size - 1; step >= first_searched_; --step) {
      // Most series have had no spike for two months, and need no further look.
      if (spikes_.empty() && step < size - 10 * week_) return false;
      if (step >= week_ && is_near(step, step - week_) &&
          is_near(step, step + week_ < size ? step + week_ : step - 2 * week_))
        continue;
      const double excess = history_[step] - usual_value(step);
      if (!is_present(excess) || std::abs(excess) <= least) continue;
      spikes_.resize(size);
      spikes_[step] = excess > 0 ? 1 : -1;
      ++counts.at(excess > 0 ? 1 : 0);
    }
    return std::ranges::max(counts) >= kFewestMonths;
  }

  // Counted from the history's first. Nothing for a closed day.
  std::optional<int64_t> step_of(const MonthDay& rule, int64_t month) const {
    const std::optional<int64_t> slot = series_.grid().slot_on(rule.in(month));
    if (!slot) return std::nullopt;
    return *slot - series_.last_slot + std::ssize(history_) - 1;
  }

  // The rule's steps in the history from `first` on that have a value, the latest first.
  std::vector<int64_t> past_steps(const MonthDay& rule, int64_t first) const {
    std::vector<int64_t> steps;
    visit_past_steps(rule, first, [&](int64_t step) {
      steps.push_back(step);
      return true;
    });
    return steps;
  }

  void visit_past_steps(const MonthDay& rule, int64_t first, const auto& goes_on) const {
    const int64_t first_time =
        series_.grid().wall_time_of(series_.last_slot + 1 - std::ssize(history_) + first);
    for (int64_t month = last_month_; (month + 2) * kMonthUs > first_time; --month) {
      const int64_t step = step_of(rule, month).value_or(-1);
      if (step >= first && step < std::ssize(history_) && is_present(history_[step]) &&
          !goes_on(step))
        return;
    }
  }

  // By how many months the rule's day has been a spike more often than not. 0 unless that is nearly
  // every month, still goes on, and is beyond chance.
  int64_t score(const MonthDay& rule) const {
    int64_t months = 0;
    int64_t sum = 0;
    int64_t some_step = 0;
    visit_past_steps(rule, first_searched_, [&](int64_t step) {
      if (is_special_[step]) return true;
      sum += spikes_[some_step = step];
      return ++months < 2 || sum != 0;
    });
    const int64_t hits = std::abs(sum);
    if (hits < kFewestMonths || 4 * hits < 3 * months) return 0;

    // A rule with one weekday is held against that weekday alone.
    const int64_t stride = std::has_single_bit(rule.weekdays) ? week_ : 1;
    double days = 2 - static_cast<double>(months);
    double spikes = 1 - static_cast<double>(hits);
    for (int64_t step = first_searched_ + (some_step - first_searched_) % stride;
         step < std::ssize(history_); step += stride) {
      days += is_present(history_[step]) && !is_special_[step] ? 1 : 0;
      spikes += spikes_[step] * sum > 0 && !is_special_[step] ? 1 : 0;
    }
    // At most this likely for one rule, and there are over a hundred.
    const double chance = std::pow(spikes / days, hits) * std::pow(months, months - hits);
    return chance < 1e-6 ? 2 * hits - months : 0;
  }

  void measure(DayEffect& effect) const {
    constexpr size_t kLatestMonths = 5;
    std::vector<double> sizes;
    for (const int64_t step : past_steps(effect.day, first_searched_)) {
      if (sizes.size() < kLatestMonths) sizes.push_back(history_[step] - usual_value(step));
    }
    effect.size = median_of(sizes);
    double spread = 0;
    for (const double size : sizes) spread = std::hypot(spread, size - effect.size);
    spread /= std::sqrt(static_cast<double>(sizes.size() - 1));
    // The model's own band holds the noise of an ordinary day already.
    effect.deviation = spread > noise_ ? spread * std::sqrt(1 - std::pow(noise_ / spread, 2)) : 0;

    const int64_t last_time = series_.grid().wall_time_of(series_.last_slot + series_.horizon);
    for (int64_t month = last_month_ - 2; (month - 1) * kMonthUs < last_time; ++month) {
      const int64_t step = step_of(effect.day, month).value_or(-1) - std::ssize(history_);
      if (step >= 0 && step < series_.horizon) effect.steps.push_back(step);
    }
  }

  const RegularSeries& series_;
  const std::span<double> history_;
  // In steps.
  const int64_t week_;
  const Weekdays working_days_;
  const int64_t first_searched_;
  // The usual change from one week to the next.
  double noise_ = 0;
  // For each step: 1 far above its usual value, -1 far below, and otherwise 0.
  std::vector<int16_t> spikes_;
  std::vector<bool> is_special_;
  // The month after the history's last, whose first day may have moved into that.
  int64_t last_month_ = 0;
};

}  // namespace

std::vector<DayEffect> take_day_effects(const RegularSeries& series, std::span<double> history) {
  const Frequency& frequency = series.grid().frequency();
  if (!series.grid().has_dates() || frequency.step_ticks() != kDayUs) return {};
  const Weekdays open_days =
      frequency.unit == Frequency::Unit::kOpenSteps ? frequency.hours.weekdays() : kEveryDay;
  if (std::ssize(history) < 12 * int64_t{std::popcount(open_days)}) return {};
  return EffectFinder(series, history, open_days).take();
}

}  // namespace ainode
