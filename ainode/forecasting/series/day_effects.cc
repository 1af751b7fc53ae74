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

// One month's value on a day that has an effect, and an ordinary day's.
struct PastDay {
  int64_t month = 0;
  double value = 0;
  double usual = 0;
};

// How large an effect is: an amount or a factor, and the same each month or each third month, as
// where a quarterly tax is due with a monthly one. The plainest holds unless another fits far
// better.
class EffectSize {
 public:
  // `past` has the latest first, and is not empty.
  explicit EffectSize(std::span<const PastDay> past) : past_(past), error_(error_of(form_)) {
    const bool may_scale = std::ranges::all_of(
        past, [](const PastDay& day) { return day.usual > 0 && day.value >= 0; });
    for (const Form form : {Form{.is_factor = true}, Form{.months = 3}}) {
      if ((form.is_factor && !may_scale) || std::ssize(past) < 3 * form.months) continue;
      if (const double error = error_of(form); error < error_ / 2) {
        form_ = form;
        error_ = error;
      }
    }
  }

  DayEffect::Step in(int64_t month, int64_t step) const {
    const double size = size_in(month, form_);
    return form_.is_factor ? DayEffect::Step{step, size, 0} : DayEffect::Step{step, 1, size};
  }
  double usual_excess() const { return size_in(0, {}); }
  double error() const { return error_; }

 private:
  struct Form {
    bool is_factor = false;
    int64_t months = 1;
  };
  static constexpr size_t kLatestMonths = 5;

  double size_in(int64_t month, Form form) const {
    std::vector<double> sizes;
    for (const PastDay& day : past_) {
      if (sizes.size() < kLatestMonths && (day.month - month) % form.months == 0)
        sizes.push_back(form.is_factor ? day.value / day.usual : day.value - day.usual);
    }
    if (sizes.empty()) return form.is_factor ? 1 : 0;
    return median_of(sizes);
  }

  // The root mean square over the latest months.
  double error_of(Form form) const {
    const std::span<const PastDay> latest = past_.first(std::min<size_t>(past_.size(), 9));
    double error = 0;
    for (const PastDay& day : latest) {
      const double size = size_in(day.month, form);
      error = std::hypot(error, day.value - (form.is_factor ? day.usual * size : day.usual + size));
    }
    return error / std::sqrt(static_cast<double>(latest.size()));
  }

  std::span<const PastDay> past_;
  Form form_;
  double error_;
};

class EffectFinder {
 public:
  EffectFinder(const RegularSeries& series, const Holidays* holidays, std::span<double> history,
               Weekdays open_days)
      : series_(series),
        holidays_(holidays),
        history_(history),
        week_(std::popcount(open_days)),
        working_days_(open_days == kEveryDay ? kMondayToFriday : open_days),
        first_searched_(std::max<int64_t>(std::ssize(history) - kSearchedWeeks * week_, 0)) {}

  std::vector<DayEffect> take() {
    if (!measure_noise() || !find_spikes()) return {};
    last_month_ = to_civil(series_.grid().wall_time_of(series_.last_slot)).month + 1;
    is_special_.resize(history_.size());
    const std::vector<MonthDay> rules = usual_month_days(working_days_);
    std::vector<DayEffect> effects;
    while (effects.size() < kMostEffects) {
      const auto best =
          std::ranges::max_element(rules, {}, [&](const MonthDay& rule) { return score(rule); });
      if (score(*best) == 0) break;
      effects.push_back({*best});
      visit_past_steps(*best, 0, [&](int64_t step) {
        is_special_[step] = true;
        return true;
      });
      // Those days no longer hide the spikes of the same weekday beside them.
      if (!find_spikes()) break;
    }
    for (DayEffect& effect : effects) measure(effect);
    for (int64_t step = 0; !effects.empty() && step < std::ssize(history_); ++step) {
      if (is_special_[step] && is_present(history_[step])) history_[step] = usual_value(step);
    }
    return effects;
  }

 private:
  // The middle two values of the same weekday in the weeks around, without the days that have an
  // effect. Either may belong to one that is not found yet.
  std::pair<double, double> usual_range(int64_t step) const {
    std::array<double, 4> values{};
    size_t count = 0;
    for (const int64_t weeks : {-1, 1, -2, 2, -3, 3, -4}) {
      const int64_t other = step + weeks * week_;
      if (count < values.size() && other >= 0 && other < std::ssize(history_) &&
          is_present(history_[other]) && !is_special(other))
        values.at(count++) = history_[other];
    }
    if (count == 0) return {history_[step], history_[step]};
    std::fill(values.begin() + count, values.end(), HUGE_VAL);
    std::ranges::sort(values);
    return {values.at((count - 1) / 2), values.at(count / 2)};
  }

  double usual_value(int64_t step) const {
    const auto [low, high] = usual_range(step);
    return std::midpoint(low, high);
  }

  bool is_special(int64_t step) const { return !is_special_.empty() && is_special_[step]; }

  // False if the history has too few values to tell.
  bool measure_noise() {
    std::array<double, 48> changes{};
    size_t count = 0;
    for (int64_t step = std::ssize(history_) - 1; step >= week_ && count < changes.size();
         step -= week_ % 3 == 0 ? 1 : 3) {
      if (const double change = std::abs(history_[step] - history_[step - week_]);
          is_present(change))
        changes.at(count++) = change;
    }
    if (count < changes.size() / 3) return false;
    noise_ = median_of(std::span(changes).first(count));
    return true;
  }

  // Marks the days that are far above or below their usual range. False if they are too few.
  bool find_spikes() {
    const int64_t size = std::ssize(history_);
    const double least = 2.75 * noise_;
    const auto is_near = [&](int64_t step, int64_t other) {
      return other >= 0 && std::abs(history_[step] - history_[other]) <= least;
    };
    std::array<int64_t, 2> counts{};
    spikes_.clear();
    for (int64_t step = size - 1; step >= first_searched_; --step) {
      // Most series have had no spike for ten weeks, and need no further look.
      if (spikes_.empty() && step < size - 10 * week_) return false;
      if (is_special(step) || !is_present(history_[step]) ||
          (is_near(step, step - week_) &&
           is_near(step, step + week_ < size ? step + week_ : step - 2 * week_)))
        continue;
      const auto [low, high] = usual_range(step);
      const bool is_high = history_[step] > high + least;
      if (const bool is_low = history_[step] < low - least; !is_high && !is_low) continue;
      spikes_.resize(size);
      spikes_[step] = is_high ? 1 : -1;
      ++counts.at(is_high ? 1 : 0);
    }
    // A month is a little over four weeks.
    return std::ranges::max(counts) >=
           std::max(kFewestMonths, (size - first_searched_) / week_ / 7);
  }

  // Counted from the history's first. Nothing for a closed day.
  std::optional<int64_t> step_of(const MonthDay& rule, int64_t month) const {
    int64_t day = rule.in(month);
    if (holidays_ != nullptr && rule.keeps_to_working_days())
      day = rule.move_off(day, [&](int64_t each) { return holidays_->has(each); });
    const std::optional<int64_t> slot = series_.grid().slot_on(day);
    if (!slot) return std::nullopt;
    return *slot - series_.last_slot + std::ssize(history_) - 1;
  }

  // Calls `goes_on` with the rule's steps in the history from `first` on that have a value, the
  // latest first, until it returns false.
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

  // A holiday moves a payment by a few days. One that stayed in the history would mislead the
  // model.
  void take_moved_spikes(const MonthDay& rule, double size) {
    const auto has_it = [&](int64_t step) {
      return step >= 0 && step < std::ssize(history_) &&
             (history_[step] - usual_value(step)) / size > 0.6;
    };
    const int64_t first_time =
        series_.grid().wall_time_of(series_.last_slot + 1 - std::ssize(history_));
    for (int64_t month = last_month_; (month + 2) * kMonthUs > first_time; --month) {
      const std::optional<int64_t> due = step_of(rule, month);
      if (!due || has_it(*due)) continue;
      for (const int64_t move : {-1, 1, -2, 2, -3, 3, -4, 4}) {
        if (!has_it(*due + move) || is_special_[*due + move]) continue;
        is_special_[*due + move] = true;
        break;
      }
    }
  }

  void measure(DayEffect& effect) {
    std::vector<PastDay> past;
    for (int64_t month = last_month_; month > last_month_ - 15; --month) {
      const int64_t step = step_of(effect.day, month).value_or(-1);
      if (step >= 0 && step < std::ssize(history_) && is_present(history_[step]))
        past.push_back({month, history_[step], usual_value(step)});
    }
    const EffectSize size(past);
    take_moved_spikes(effect.day, size.usual_excess());
    // The model's own band holds the noise of an ordinary day already.
    effect.deviation = size.error() > noise_
                           ? size.error() * std::sqrt(1 - std::pow(noise_ / size.error(), 2))
                           : 0;
    const int64_t last_time = series_.grid().wall_time_of(series_.last_slot + series_.horizon);
    for (int64_t month = last_month_ - 2; (month - 2) * kMonthUs < last_time; ++month) {
      const int64_t step = step_of(effect.day, month).value_or(-1) - std::ssize(history_);
      if (step >= 0 && step < series_.horizon) effect.steps.push_back(size.in(month, step));
    }
  }

  const RegularSeries& series_;
  const Holidays* holidays_;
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

std::vector<DayEffect> take_day_effects(const RegularSeries& series, const Holidays* holidays,
                                        std::span<double> history) {
  const Frequency& frequency = series.grid().frequency();
  if (!series.grid().has_dates() || frequency.step_ticks() != kDayUs) return {};
  const Weekdays open_days =
      frequency.unit == Frequency::Unit::kOpenSteps ? frequency.hours.weekdays() : kEveryDay;
  if (std::ssize(history) < 12 * int64_t{std::popcount(open_days)}) return {};
  return EffectFinder(series, holidays, history, open_days).take();
}

}  // namespace ainode
