#include "ainode/series/grid.h"

#include <algorithm>
#include <vector>

#include "ainode/base/error.h"

namespace ainode {
namespace {

using Unit = Frequency::Unit;

// The smallest among those equally common.
int64_t most_common_distance(std::span<const int64_t> ascending) {
  std::vector<int64_t> distances;
  distances.reserve(ascending.size());
  for (size_t i = 1; i < ascending.size(); ++i)
    distances.push_back(ascending[i] - ascending[i - 1]);
  std::ranges::sort(distances);
  std::span<const int64_t> longest_run;
  for (auto run = distances.begin(); run != distances.end();) {
    const auto end = std::upper_bound(run, distances.end(), *run);
    if (end - run > std::ssize(longest_run)) longest_run = {run, end};
    run = end;
  }
  return longest_run.front();
}

// The day of the month that most of the times fall on. A month's last day also counts for the
// later days that it lacks.
int most_common_day(std::span<const int64_t> times) {
  std::vector<int64_t> votes(32);
  for (const int64_t time : times) {
    const CivilTime civil = to_civil(time);
    const int last = civil.day == days_in_month(civil.month) ? 31 : civil.day;
    for (int day = civil.day; day <= last; ++day) ++votes[day];
  }
  return static_cast<int>(votes.rend() - std::ranges::max_element(votes.rbegin(), votes.rend())) -
         1;
}

}  // namespace

Grid::Grid(std::span<const int64_t> times, TimeType type, std::optional<Frequency> frequency)
    : type_(type), first_time_(times.front()) {
  AINODE_ASSERT(times.size() >= 2);
  frequency_ = frequency ? *frequency : Frequency{most_common_distance(times)};
  const bool may_be_monthly = frequency
                                  ? frequency->unit == Unit::kMonths
                                  : type != TimeType::kInteger && frequency_.count >= 28 * kDayUs;
  if (!may_be_monthly) return;

  anchor_ = to_civil(first_time_);
  anchor_.day = most_common_day(times);
  if (frequency) return;
  std::vector<int64_t> months;
  for (const int64_t time : times) {
    const int64_t month = to_civil(time).month;
    if (time == time_in_month(month)) months.push_back(month);
  }
  // A few strays leave it monthly, so that they are the ones reported.
  if (months.size() == times.size() ||
      (months.size() > 3 && 4 * months.size() > 3 * times.size())) {
    frequency_ = {most_common_distance(months), Unit::kMonths};
  }
}

int64_t Grid::time_in_month(int64_t month) const {
  return from_civil({month, std::min(anchor_.day, days_in_month(month)), anchor_.time_of_day_us});
}

std::optional<int64_t> Grid::slot_of(int64_t time) const {
  int64_t distance = time - first_time_;
  if (frequency_.unit == Unit::kMonths) {
    const int64_t month = to_civil(time).month;
    if (time != time_in_month(month)) return std::nullopt;
    distance = month - anchor_.month;
  }
  if (distance % frequency_.count != 0) return std::nullopt;
  return distance / frequency_.count;
}

std::optional<int64_t> Grid::time_of(int64_t slot) const {
  constexpr int64_t kLastMonth = int64_t{20'000} * 12;
  const bool monthly = frequency_.unit == Unit::kMonths;
  int64_t place = 0;
  if (__builtin_mul_overflow(slot, frequency_.count, &place) ||
      __builtin_add_overflow(place, monthly ? anchor_.month : first_time_, &place) ||
      (monthly && place > kLastMonth)) {
    return std::nullopt;
  }
  const int64_t time = monthly ? time_in_month(place) : place;
  return is_usable_time(time, type_) ? std::optional(time) : std::nullopt;
}

}  // namespace ainode
