#include "ainode/forecasting/calendar/opening_hours.h"

#include <algorithm>
#include <array>

#include "ainode/common/base/text.h"
#include "ainode/common/base/units.h"
#include "ainode/forecasting/calendar/name_ranges.h"

namespace ainode {
namespace {

using Span = OpeningHours::Span;

// "9", "09:30" or "09:30:15".
std::optional<int64_t> parse_hour(std::string_view text) {
  int64_t time = 0;
  int64_t unit = kHourUs;
  for (const std::string_view digits : split(text, ':')) {
    const int64_t number = parse_integer(digits).value_or(-1);
    if (number < 0 || number > 59 || unit < kSecondUs) return std::nullopt;
    time += number * unit;
    unit /= 60;
  }
  return time <= kDayUs ? std::optional(time) : std::nullopt;
}

std::string format_hour(int64_t time_of_day) {
  const int64_t second = time_of_day / kSecondUs;
  const std::string text = formatted("{:02}:{:02}", second / 3600, second / 60 % 60);
  return second % 60 == 0 ? text : formatted("{}:{:02}", text, second % 60);
}

// Adds the hours "09:00-17:00" on each of the weekdays. False if the text is not such.
bool add_hours(std::string_view text, Weekdays weekdays, int64_t step, std::vector<Span>& spans) {
  const std::vector<std::string_view> ends = split(text, '-');
  if (ends.size() != 2) return false;
  const std::optional<int64_t> opens = parse_hour(ends[0]);
  const std::optional<int64_t> closes = parse_hour(ends[1]);
  if (!opens || !closes || *opens == kDayUs) return false;
  const int64_t steps = divide_up(floor_mod(*closes - *opens - 1, kDayUs) + 1, step);
  const int64_t before_midnight = std::min(steps, divide_up(kDayUs - *opens, step));
  for (int64_t day = 0; day < 7; ++day) {
    if (!has_member(weekdays, day)) continue;
    const int64_t start = day * kDayUs + *opens;
    spans.push_back({start, before_midnight});
    if (steps > before_midnight)
      spans.push_back({(start + before_midnight * step) % kWeekUs, steps - before_midnight});
  }
  return true;
}

// Sorts them, and joins those of one day that touch. False if any overlap.
bool put_in_order(std::vector<Span>& spans, int64_t step) {
  std::ranges::sort(spans);
  std::vector<Span> joined = {spans.front()};
  for (const Span& span : std::span(spans).subspan(1)) {
    Span& last = joined.back();
    const int64_t end = last.start_us + last.steps * step;
    if (span.start_us <= end - step) return false;
    if (span.start_us == end && end / kDayUs == last.start_us / kDayUs) {
      last.steps += span.steps;
    } else {
      joined.push_back(span);
    }
  }
  spans = std::move(joined);
  return true;
}

}  // namespace

OpeningHours::OpeningHours(int64_t step_us, std::vector<Span> spans)
    : step_us_(step_us), spans_(std::move(spans)), steps_before_(spans_.size() + 1) {
  for (size_t i = 0; i < spans_.size(); ++i)
    steps_before_[i + 1] = steps_before_[i] + spans_[i].steps;
}

OpeningHours OpeningHours::whole_days(Weekdays weekdays) {
  std::vector<Span> spans;
  for (int64_t day = 0; day < 7; ++day) {
    if (has_member(weekdays, day)) spans.push_back({day * kDayUs});
  }
  return {kDayUs, std::move(spans)};
}

std::optional<OpeningHours> OpeningHours::parse(std::string_view text, int64_t step_us) {
  std::string spaced(text);
  std::ranges::replace(spaced, ',', ' ');
  std::vector<Span> spans;
  Weekdays weekdays = 0;
  bool have_hours = false;
  for (const std::string_view word : split(spaced, ' ')) {
    if (word.empty()) continue;
    if (const std::optional<Weekdays> days = parse_weekdays(word)) {
      weekdays = *days | (have_hours ? 0 : weekdays);
      have_hours = false;
    } else if (step_us < kDayUs &&
               add_hours(word, weekdays == 0 ? kEveryDay : weekdays, step_us, spans)) {
      have_hours = true;
    } else {
      return std::nullopt;
    }
  }
  if (!have_hours) add_hours("0-24", weekdays, step_us, spans);
  if (spans.empty() || !put_in_order(spans, step_us)) return std::nullopt;
  return OpeningHours(step_us, std::move(spans));
}

std::string OpeningHours::format() const {
  std::array<std::string, 7> hours;
  for (const Span& span : spans_) {
    const int64_t opens = span.start_us % kDayUs;
    hours.at(span.start_us / kDayUs) += formatted(
        " {}-{}", format_hour(opens), format_hour(std::min(opens + span.steps * step_us_, kDayUs)));
  }
  std::vector<std::string> groups;
  for (auto* day = hours.begin(); day != hours.end(); ++day) {
    if (day->empty() || std::find(hours.begin(), day, *day) != day) continue;
    Weekdays alike = 0;
    for (size_t other = 0; other < hours.size(); ++other)
      alike |= (hours.at(other) == *day ? 1U : 0U) << other;
    const bool needs_no_hours = alike == weekdays() && *day == " 00:00-24:00";
    groups.push_back(format_weekdays(alike) + (needs_no_hours ? "" : *day));
  }
  return join(groups);
}

Weekdays OpeningHours::weekdays() const {
  Weekdays open = 0;
  for (const Span& span : spans_) open |= 1U << (span.start_us / kDayUs);
  return open;
}

int64_t OpeningHours::season() const {
  std::array<int64_t, 7> steps{};
  for (const Span& span : spans_) steps.at(span.start_us / kDayUs) += span.steps;
  const int64_t most = std::ranges::max(steps);
  const bool are_alike =
      std::ranges::all_of(steps, [&](int64_t each) { return each == 0 || each == most; });
  return are_alike && most > 1 ? most : steps_per_week();
}

int64_t OpeningHours::start_of(int64_t number) const {
  const int64_t week = floor_div(number, steps_per_week());
  const int64_t in_week = number - week * steps_per_week();
  const size_t span = std::ranges::upper_bound(steps_before_, in_week) - steps_before_.begin() - 1;
  return kFirstMondayUs + week * kWeekUs + spans_[span].start_us +
         (in_week - steps_before_[span]) * step_us_;
}

int64_t OpeningHours::number_at(int64_t time) const {
  const int64_t before_week = floor_div(time - kFirstMondayUs, kWeekUs) * steps_per_week();
  const int64_t in_week = floor_mod(time - kFirstMondayUs, kWeekUs);
  const auto next = std::ranges::upper_bound(spans_, in_week, {}, &Span::start_us);
  if (next == spans_.begin()) return before_week - 1;
  const Span& span = *(next - 1);
  return before_week + steps_before_[next - 1 - spans_.begin()] +
         std::min((in_week - span.start_us) / step_us_, span.steps - 1);
}

}  // namespace ainode
