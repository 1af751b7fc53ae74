#include "ainode/forecasting/calendar/zone.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <mutex>
#include <vector>

#include "ainode/common/base/error.h"
#include "ainode/common/os/zone_database.h"
#include "ainode/forecasting/calendar/times.h"

namespace ainode {
namespace {

namespace chrono = std::chrono;

ZoneChanges list_changes(const chrono::time_zone& rules) {
  chrono::sys_info info =
      rules.get_info(chrono::sys_seconds(chrono::seconds(ZoneChanges::kFirstSecond)));
  ZoneChanges changes{.offsets = {info.offset.count()}};
  while (info.end.time_since_epoch().count() < ZoneChanges::kEndSecond) {
    const chrono::sys_seconds change = info.end;
    info = rules.get_info(change);
    if (info.offset.count() == changes.offsets.back()) continue;
    changes.times.push_back(change.time_since_epoch().count());
    changes.offsets.push_back(info.offset.count());
  }
  return changes;
}

// Rules go on for ever, so a time after the listed years is read in a listed year that has the same
// calendar. Any 28 years of one century have all the calendars that there are.
int64_t within_listed_years(int64_t time) {
  if (time < ZoneChanges::kEndSecond * kSecondUs) return time;
  const auto start_of = [](int64_t year) { return from_civil({.month = year * 12}); };
  const auto calendar_of = [&](int64_t year) {
    return std::pair(weekday_of(start_of(year) / kDayUs), days_in_month(year * 12 + 1));
  };
  const int64_t year = to_civil(time).month / 12;
  int64_t twin = to_civil(ZoneChanges::kEndSecond * kSecondUs).month / 12 - 1;
  while (calendar_of(twin) != calendar_of(year)) --twin;
  return time - start_of(year) + start_of(twin);
}

std::vector<std::string_view> names_in(const chrono::tzdb& database) {
  std::vector<std::string_view> names;
  names.reserve(database.zones.size() + database.links.size());
  for (const chrono::time_zone& known : database.zones) names.push_back(known.name());
  for (const chrono::time_zone_link& link : database.links) names.push_back(link.name());
  return names;
}

}  // namespace

// A zone's changes with an index, since every row of a daily series looks its offset up.
struct Zone::Rules : ZoneChanges {
  // About a year.
  static constexpr int64_t kPeriodSeconds = int64_t{1} << 25;

  explicit Rules(ZoneChanges changes) : ZoneChanges(std::move(changes)) {
    for (int64_t start = kFirstSecond; start <= kEndSecond + kPeriodSeconds;
         start += kPeriodSeconds)
      changes_before.push_back(std::ranges::lower_bound(times, start) - times.begin());
  }

  // Expanding a named zone's rules takes longer than a small job, so it is done once.
  static std::shared_ptr<const Rules> of(const chrono::time_zone* named) {
    static std::mutex mutex;
    static std::map<const chrono::time_zone*, std::shared_ptr<const Rules>> known;
    const std::scoped_lock lock(mutex);
    std::shared_ptr<const Rules>& rules = known[named];
    if (!rules) rules = std::make_shared<const Rules>(list_changes(*named));
    return rules;
  }

  // `second` is before kEndSecond.
  int64_t offset_seconds_at(int64_t second) const {
    const int64_t period = std::max<int64_t>(second - kFirstSecond, 0) / kPeriodSeconds;
    const auto next = std::upper_bound(times.begin() + changes_before[period],
                                       times.begin() + changes_before[period + 1], second);
    return offsets[next - times.begin()];
  }

  // For the start of each period.
  std::vector<int64_t> changes_before;
};

std::optional<int64_t> parse_utc_offset(std::string_view text) {
  if (text == "Z" || text == "z") return 0;
  if (!text.starts_with('+') && !text.starts_with('-')) return std::nullopt;
  std::string digits(text.substr(1));
  std::erase(digits, ':');
  if (digits.empty() || digits.size() > 6 || digits.size() % 2 != 0 ||
      digits.find_first_not_of("0123456789") != std::string::npos) {
    return std::nullopt;
  }
  digits.resize(6, '0');
  const int64_t hhmmss = parse_integer(digits).value_or(0);
  if (hhmmss / 10'000 > 23 || hhmmss / 100 % 100 > 59) return std::nullopt;
  const int64_t seconds = hhmmss / 10'000 * 3600 + hhmmss / 100 % 100 * 60 + hhmmss % 100;
  return (text.starts_with('-') ? -seconds : seconds) * kSecondUs;
}

std::optional<Zone> Zone::find(std::string_view name) {
  Zone zone;
  // As in the variable TZ, a name may have a colon in front.
  take_prefix(name, {":"});
  const std::string wanted = lower_case(trim(name));
  // Spares most calls the reading of the database.
  if (wanted == "utc" || wanted == "etc/utc") return zone;
  if (const std::optional<int64_t> offset = parse_utc_offset(wanted)) {
    zone.fixed_offset_us_ = *offset;
    return zone;
  }
  const chrono::tzdb& database = newest_zone_database();
  const std::vector<std::string_view> names = names_in(database);
  const auto found = std::ranges::find(names, wanted, lower_case);
  if (found == names.end()) return std::nullopt;
  zone.rules_ = Rules::of(database.locate_zone(*found));
  return zone;
}

Zone Zone::named(std::string_view name) {
  if (std::optional<Zone> zone = find(name)) return std::move(*zone);
  fail_invalid(
      "unknown timezone '{}'; the nearest is '{}'. Give timezone a name such as 'Europe/Berlin', "
      "or an offset such as '+05:30'",
      name, nearest_name(name, names_in(newest_zone_database())));
}

Zone Zone::listed(ZoneChanges changes) {
  const auto is_under_a_day = [](int64_t offset) {
    return -kDayUs / kSecondUs < offset && offset < kDayUs / kSecondUs;
  };
  const auto is_in_range = [](int64_t second) {
    return second >= ZoneChanges::kFirstSecond && second <= ZoneChanges::kEndSecond;
  };
  if (changes.offsets.size() != changes.times.size() + 1 ||
      !std::ranges::is_sorted(changes.times) || !std::ranges::all_of(changes.times, is_in_range) ||
      !std::ranges::all_of(changes.offsets, is_under_a_day)) {
    fail_invalid(
        "zone_changes must ascend from 1800 to 2100, and zone_offsets must have one entry more, "
        "each of less than a day");
  }
  Zone zone;
  zone.rules_ = std::make_shared<const Rules>(std::move(changes));
  return zone;
}

int64_t Zone::offset_at(int64_t utc) const {
  if (!rules_) return fixed_offset_us_;
  return rules_->offset_seconds_at(floor_div(within_listed_years(utc), kSecondUs)) * kSecondUs;
}

std::span<const int64_t> Zone::changes() const {
  return rules_ ? rules_->times : std::span<const int64_t>();
}

std::optional<int64_t> Zone::last_change(int64_t utc) const {
  const auto next = std::ranges::upper_bound(changes(), floor_div(utc, kSecondUs));
  return next == changes().begin() ? std::nullopt : std::optional(*(next - 1) * kSecondUs);
}

bool Zone::shows_twice(int64_t local) const {
  const int64_t after = offset_at(local + kDayUs);
  return to_utc(local) != local - after && offset_at(local - after) == after;
}

int64_t Zone::to_local(int64_t utc) const { return utc + offset_at(utc); }

int64_t Zone::to_utc(int64_t local) const {
  // No offset is as long as a day, so these two are the ones around any change near this time.
  const int64_t before = offset_at(local - kDayUs);
  const int64_t after = offset_at(local + kDayUs);
  const bool is_after =
      before != after && offset_at(local - before) != before && offset_at(local - after) == after;
  return local - (is_after ? after : before);
}

}  // namespace ainode
