#include "ainode/node/operations/group.h"

#include <algorithm>
#include <numeric>

#include "ainode/common/base/error.h"
#include "ainode/forecasting/calendar/time_text.h"
#include "ainode/forecasting/series/shared_weekdays.h"

namespace ainode {
namespace {

// For each row, whether any target has a value.
std::vector<bool> rows_with_a_value(const Series& series) {
  std::vector<bool> has_value(series.targets.size() > 1 ? series.times.size() : 0);
  for (const std::vector<double>& target : series.targets) {
    for (size_t row = 0; row < std::min(target.size(), has_value.size()); ++row)
      has_value[row] = has_value[row] || is_present(target[row]);
  }
  return has_value;
}

}  // namespace

WindowResult Window::take_result() {
  if (!forecast.mean.empty()) result.set_numbers(std::exchange(forecast, {}));
  return std::move(result);
}

RegularSeries Window::history(Duplicates duplicates) const {
  RegularSeries series = cut ? cut() : member->history->window(cutoff, duplicates);
  series.at_baseline = at_baseline;
  return series;
}

Group::Group(SeriesGroup input, int64_t number, const JobSettings& settings, bool fits)
    : settings_(settings),
      number_(number),
      is_explicit_(input.is_explicit),
      series_count_(input.members.size()) {
  std::vector<int64_t> order(input.members.size());
  std::iota(order.begin(), order.end(), 0);
  if (order.size() > 1)
    std::ranges::stable_sort(order, {},
                             [&](int64_t i) -> const std::string& { return input.members[i].key; });
  members.reserve(order.size() * settings.target_count());
  for (const int64_t place : order) add_members(std::move(input.members[place]), place, fits);
}

void Group::add_members(Series series, int64_t place, bool fits) {
  constexpr size_t kLongestKey = 200;
  const std::vector<std::string>& names = settings_.options.value_cols;
  const std::string key = shorten(std::exchange(series.key, {}), kLongestKey);
  std::optional<SeriesError> refusal;
  try {
    check_size(series, fits);
  } catch (const SeriesError& error) {
    refusal = error;
  }
  const Weekdays closed_weekdays = refusal ? 0 : add_closed_weekdays(series, settings_.rules);
  const std::vector<bool> has_any_target = rows_with_a_value(series);
  std::vector<std::vector<double>> targets = std::exchange(series.targets, {});
  if (names.empty()) targets.insert(targets.begin(), std::exchange(series.values, {}));
  targets.resize(settings_.target_count());

  for (size_t i = 0; i < targets.size(); ++i) {
    Member& member = members.emplace_back(Member{.key = key, .result = {{}, place}});
    member.closed_weekdays = closed_weekdays;
    if (!names.empty()) member.result.target = names[i];
    try {
      if (refusal) throw SeriesError(*refusal);
      Series rows = i + 1 < targets.size() ? Series(series) : std::exchange(series, {});
      rows.values = std::move(targets[i]);
      member.history = std::make_unique<History>(
          sort_rows(std::move(rows), settings_.rules, has_any_target), settings_.rules);
    } catch (const SeriesError& error) {
      refuse(member, error, member.result);
    }
  }
}

void Group::check_size(const Series& series, bool fits) const {
  if (const int64_t most = settings_.limits.max_points; std::ssize(series.times) > most) {
    throw SeriesError(SeriesStatus::kTooLarge,
                      "the series has {} rows, above the node's limit of {}; filter out the "
                      "oldest, or raise max_points under [limits]{}",
                      series.times.size(), most, kInTheConfig);
  }
  if (const int64_t bytes = static_cast<int64_t>(series_count_) * settings_.target_count() *
                            settings_.window_bytes(settings_.rules.horizon);
      bytes > kMostResultBytes) {
    throw SeriesError(SeriesStatus::kTooLarge,
                      "the results of the series that are forecast together would take {}, and the "
                      "limit is {}; use smaller groups, or fewer value_cols, steps or quantiles",
                      format_bytes(bytes), format_bytes(kMostResultBytes));
  }
  if (!fits && (is_explicit_ || series.targets.size() > 1)) {
    throw SeriesError(SeriesStatus::kTooLarge,
                      "the series that are forecast together take more than the node may hold, "
                      "with their working copies and results; use smaller groups, or fewer "
                      "value_cols, rows, windows or steps");
  }
  if (!fits) {
    throw SeriesError(
        SeriesStatus::kTooLarge,
        "the series takes {}, and with its working copies and results more than the node may hold; "
        "filter out its oldest rows, or raise max_queued_memory under [limits]{}",
        format_bytes(series.size_bytes()), kInTheConfig);
  }
  if (const size_t named = settings_.options.value_cols.size();
      !series.times.empty() && series.targets.size() != named) {
    throw SeriesError(SeriesStatus::kBadValue,
                      "the job names {} value_cols, but the series has {} targets", named,
                      series.targets.size());
  }
}

void Group::refuse(const Member& member, const SeriesError& error, WindowResult& result) const {
  if (settings_.on_error == OnError::kFail) {
    const TimeType type = settings_.rules.timeline.type;
    fail(ErrorCode::kBadSeries, "series {}{} is {}{}: {}",
         member.key.empty() ? formatted("number {}", number_ + 1) : member.key,
         member.result.target.empty() ? "" : ", target " + sql_text(member.result.target) + ",",
         name_of(error.status()),
         result.cutoff ? " at the cut-off " + format_time(*result.cutoff, type) : "", error.what());
  }
  result.refuse(error);
}

std::vector<Window*> Group::add_last_windows() {
  std::vector<Window*> windows;
  for (Member& member : members) {
    if (member.history) windows.push_back(&member.windows.emplace_back(&member));
  }
  return windows;
}

void Group::require_room_for(int64_t windows) const {
  const int64_t most =
      kMostResultBytes / settings_.window_bytes(settings_.rules.horizon) / std::ssize(members);
  if (members.size() == 1 || windows <= most || settings_.returns_scores()) return;
  throw SeriesError(SeriesStatus::kTooLarge,
                    "the series has {} windows or points, and each of {} series that are forecast "
                    "together may have {}; ask for fewer, or use smaller groups",
                    windows, members.size(), most);
}

int64_t Group::size_bytes() const {
  int64_t bytes = 0;
  for (const Member& member : members) {
    const bool has_own_horizon = settings_.rules.until && !member.windows.empty();
    const int64_t steps =
        has_own_horizon ? std::ssize(member.windows.front().result.times) : settings_.rules.horizon;
    bytes += kKiB + member.other_bytes + (member.history ? member.history->size_bytes() : 0) +
             std::ssize(member.windows) * settings_.window_bytes(steps);
  }
  return bytes;
}

SeriesResult Group::take_result() {
  SeriesResult all;
  if (!is_explicit_ && settings_.options.value_cols.empty()) {
    all = std::move(members.front().result);
  } else {
    for (Member& member : members) all.members.push_back(std::move(member.result));
    std::ranges::stable_sort(all.members, {}, &SeriesResult::index);
  }
  all.index = number_;
  return all;
}

}  // namespace ainode
