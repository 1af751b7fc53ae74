#include "ainode/forecasting/calendar/step_inference.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ainode/forecasting/calendar/grid_fit.h"
#include "ainode/forecasting/calendar/spacing.h"

namespace ainode {
namespace {

using Unit = Frequency::Unit;

constexpr int64_t kAboutAMonthUs = 24 * kDayUs;
constexpr double kRegularShare = 0.8;
constexpr double kNearlyAllRows = 0.9;

template <typename Holds>
double share_of(std::span<const int64_t> numbers, Holds holds) {
  return static_cast<double>(std::ranges::count_if(numbers, holds)) /
         static_cast<double>(numbers.size());
}

int64_t common_divisor(std::span<const int64_t> numbers) {
  int64_t divisor = 0;
  for (const int64_t number : numbers) divisor = std::gcd(divisor, number);
  return divisor;
}

// Times on one clock, which has no zone.
struct Spacing {
  std::span<const int64_t> times;
  TimeType type;
  std::vector<int64_t> distances = distances_of(times);
  int64_t median = percentile_of(distances, 0.5);
};

// Whole months, if this share of the times is within the tolerance of one day of the month.
std::optional<Frequency> in_months(const Spacing& spacing, int64_t tolerance_us, double share) {
  if (spacing.type == TimeType::kInteger || spacing.median < kAboutAMonthUs) return std::nullopt;
  const Grid monthly = fit_to_readings(spacing.times, {1, Unit::kMonths}, {spacing.type});
  std::vector<int64_t> months;
  for (const int64_t time : spacing.times) {
    const int64_t month = monthly.slot_of(time, Align::kNearest);
    const bool is_near = std::abs(monthly.time_of(month).value_or(0) - time) <= tolerance_us;
    if (is_near && (months.empty() || month > months.back())) months.push_back(month);
  }
  if (months.size() < 2 ||
      static_cast<double>(months.size()) < share * static_cast<double>(spacing.times.size())) {
    return std::nullopt;
  }
  const std::vector<int64_t> distances = distances_of(months);
  const int64_t usual = mode_of(distances).value;
  const bool most_keep_to_it = most_common_remainder(months, usual).share >= kNearlyAllRows;
  return Frequency{most_keep_to_it ? usual : common_divisor(distances), Unit::kMonths};
}

std::optional<Frequency> most_common_distance(const Spacing& spacing) {
  const Mode usual = mode_of(spacing.distances);
  // Also where the times shift once in a while, as with a clock change.
  if (usual.share >= kNearlyAllRows) return Frequency{usual.value};
  // Among random events the most common distance is the clock's resolution.
  if (spacing.median / 4 > usual.value) return std::nullopt;
  if (most_common_remainder(spacing.times, usual.value).share < kNearlyAllRows) return std::nullopt;
  return Frequency{usual.value};
}

// The mean length of a step near `guess`, if nearly all distances are close to multiples of it.
std::optional<double> mean_step(std::span<const int64_t> distances, int64_t guess) {
  const auto refine = [&](double step, double most_steps) {
    double length = 0;
    double steps = 0;
    for (const int64_t distance : distances) {
      const double count = std::round(static_cast<double>(distance) / step);
      if (count > most_steps) continue;
      length += static_cast<double>(distance);
      steps += count;
    }
    return steps > 0 ? length / steps : step;
  };
  // An outage is too long for a first estimate to count its steps.
  const double step = refine(refine(static_cast<double>(guess), 1), 8);
  const double regular = share_of(distances, [&](int64_t distance) {
    const double count = static_cast<double>(distance) / step;
    return count > 0.5 && std::abs(std::remainder(count, 1.0)) < 1.0 / 3;
  });
  return regular >= kRegularShare ? std::optional(step) : std::nullopt;
}

// The roundest step near `mean` that the times stay close to.
std::optional<Frequency> round_step(const Spacing& spacing, double mean) {
  const int64_t resolution = common_divisor(spacing.distances);
  const bool are_days = spacing.type != TimeType::kInteger && resolution % kDayUs == 0;
  std::optional<Frequency> despite_drift;
  for (const int64_t length : round_lengths(spacing.type)) {
    const int64_t step = round_to(mean, length);
    const double error = std::abs(static_cast<double>(step) - mean) / mean;
    // Sales two to four days apart are daily with gaps, not jitter around three days.
    if (error > 0.1 || step / 5 < resolution || (are_days && step % kWeekUs != 0)) continue;
    if (cluster_of(spacing.times, step).close_share >= kNearlyAllRows) return Frequency{step};
    if (!despite_drift && error < 0.001) despite_drift = {step};
  }
  const bool is_steady = share_of(spacing.distances, [&](int64_t distance) {
                           return std::abs(static_cast<double>(distance) / mean - 1) < 0.25;
                         }) >= kRegularShare;
  return is_steady ? despite_drift : std::nullopt;
}

std::optional<Frequency> despite_jitter(const Spacing& spacing) {
  // Where most slots are empty the median is several steps.
  for (const int64_t guess : {spacing.median, percentile_of(spacing.distances, 0.2)}) {
    const std::optional<double> mean = mean_step(spacing.distances, guess);
    if (auto step = mean ? round_step(spacing, *mean) : std::nullopt) return step;
  }
  return std::nullopt;
}

// Whether people often choose this step: 10 minutes or a quarter, but not 11 weeks.
bool is_common(const Frequency& step) {
  if (step.unit == Unit::kMonths) return 12 % step.count == 0;
  return kDayUs % step.count == 0 || step.count == kWeekUs || step.count == 2 * kWeekUs;
}

// The width, as a share of a step, of an even spread that has the variance of the times' jitter.
double jitter_width(std::span<const int64_t> times, const Grid& grid) {
  double sum = 0;
  double squares = 0;
  for (const int64_t time : times) {
    const int64_t nearest = grid.time_of(grid.slot_of(time, Align::kNearest)).value_or(time);
    const double offset =
        static_cast<double>(time - nearest) / static_cast<double>(grid.frequency().step_ticks());
    sum += offset;
    squares += offset * offset;
  }
  const auto count = static_cast<double>(times.size());
  return std::sqrt(12 * std::max(squares - sum * sum / count, 0.0) / (count - 1));
}

// Whether events at random times would often fit some step as well as these times fit `step`. Any
// few times do, if they may jitter and leave slots empty or share them.
bool fits_by_chance(const Spacing& spacing, const Frequency& step) {
  constexpr size_t kMostTimes = 24;
  // A longer distance is an outage, which makes the other times no easier to fit.
  constexpr int64_t kLongestDistance = 4;
  constexpr double kMostChanceIfCommon = 0.01;
  constexpr double kMostChanceIfUncommon = 0.0005;
  if (spacing.times.size() > kMostTimes) return false;
  const Grid grid = fit_to_readings(spacing.times, step, {spacing.type});
  std::vector<int64_t> slots(spacing.times.begin(), spacing.times.end());
  for (int64_t& slot : slots) slot = grid.slot_of(slot, Align::kNearest);
  const std::vector<int64_t> distances = distances_of(slots);
  const bool share_a_slot = std::ranges::count(distances, 0) > 0;
  double gaps = 0;
  for (const int64_t distance : distances)
    gaps += static_cast<double>(std::clamp<int64_t>(distance, 1, kLongestDistance) - 1);
  if (gaps == 0 && !share_a_slot) return false;

  // A random time is as near to a slot as these are with the probability `width`. The first time
  // places the grid, and the last must fit a common step. But an uncommon step was chosen to fit
  // the last time, from one candidate for each number of gaps.
  const double width = jitter_width(spacing.times, grid);
  double chance = is_common(step) ? width : gaps + 1;
  const double steps = static_cast<double>(distances.size()) + gaps;
  for (size_t taken = 1; taken < distances.size(); ++taken) {
    const double free_share = share_a_slot ? 1 : 1 - static_cast<double>(taken) / steps;
    chance *= free_share * width;
  }
  return chance > (is_common(step) ? kMostChanceIfCommon : kMostChanceIfUncommon);
}

std::optional<Frequency> infer_on_one_clock(std::span<const int64_t> times, TimeType type) {
  // Most series have one distance throughout, which needs no statistics unless it may be months.
  const int64_t first = times[1] - times[0];
  if (first < kAboutAMonthUs && are_evenly_spaced(times, first)) {
    return Frequency{first};
  }
  const Spacing spacing{times, type};
  if (spacing.median > kLongestStepTicks / 4) return std::nullopt;
  // The order matters: three new years are also 365 days apart, and every 30 days is nearly
  // monthly.
  if (auto step = in_months(spacing, 0, 1)) return step;
  if (auto step = most_common_distance(spacing)) return step;
  std::optional<Frequency> jittered = in_months(spacing, kWeekUs, kNearlyAllRows);
  if (!jittered) jittered = despite_jitter(spacing);
  if (jittered) return fits_by_chance(spacing, *jittered) ? std::nullopt : jittered;
  const int64_t resolution = common_divisor(spacing.distances);
  return spacing.median / 10 <= resolution ? std::optional(Frequency{resolution}) : std::nullopt;
}

std::optional<Frequency> infer_on_wall_clock(std::span<const int64_t> times, const Zone& zone) {
  if (percentile_of(distances_of(times), 0.5) < 20 * kHourUs) return std::nullopt;
  std::vector<int64_t> local(times.begin(), times.end());
  for (int64_t& time : local) time = zone.to_local(time);
  std::ranges::sort(local);
  local.erase(std::ranges::unique(local).begin(), local.end());
  if (local.size() < 2) return std::nullopt;
  const std::optional<Frequency> step = infer_on_one_clock(local, TimeType::kTimestamp);
  return step && step->follows_calendar() ? step : std::nullopt;
}

// Whether daily times pass a weekend, never fall on one, and fill half of the other days.
bool keep_to_business_days(std::span<const int64_t> times, const Timeline& timeline) {
  // The number of a daily slot is that of its day.
  const Grid daily = fit_to_readings(times, {kDayUs}, timeline);
  const auto day_of = [&](int64_t time) { return daily.slot_of(time, Align::kNearest); };
  const int64_t days = day_of(times.back()) - day_of(times.front()) + 1;
  return weekday_of(day_of(times.front())) + days > 7 && 14 * std::ssize(times) >= 5 * days &&
         std::ranges::all_of(times, [&](int64_t time) { return weekday_of(day_of(time)) < 5; });
}

}  // namespace

std::optional<Frequency> infer_frequency(std::span<const int64_t> times, const Timeline& timeline) {
  std::optional<Frequency> step;
  if (timeline.type == TimeType::kTimestampTz) step = infer_on_wall_clock(times, timeline.zone);
  if (!step) step = infer_on_one_clock(times, timeline.type);
  if (!step || !step->is_in_range()) return std::nullopt;
  if (timeline.type != TimeType::kInteger && *step == Frequency{kDayUs} &&
      keep_to_business_days(times, timeline)) {
    return Frequency::business_days();
  }
  return step;
}

Frequency rough_frequency(std::span<const int64_t> times, TimeType type) {
  const int64_t median = std::min(percentile_of(distances_of(times), 0.5), kLongestStepTicks / 4);
  if (type != TimeType::kInteger && median >= kAboutAMonthUs) {
    return {round_to(static_cast<double>(median) / (30.44 * kDayUs), 1), Unit::kMonths};
  }
  const std::span<const int64_t> lengths = round_lengths(type);
  const auto length = std::ranges::find_if(lengths, [&](int64_t each) { return each <= median; });
  return {length == lengths.end() ? lengths.back()
                                  : round_to(static_cast<double>(median), *length)};
}

}  // namespace ainode
