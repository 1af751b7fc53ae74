#include "ainode/series/zone.h"

#include <algorithm>
#include <vector>

#include "ainode/base/error.h"
#include "ainode/series/times.h"

namespace ainode {
namespace {

namespace chrono = std::chrono;

// Within a few centuries of today, since the rules are expanded year by year up to the time asked.
chrono::seconds seconds_for_lookup(int64_t time) {
  constexpr int64_t kReachSeconds = int64_t{500} * 365 * 86'400;
  return chrono::seconds(std::clamp(floor_div(time, kSecondUs), -kReachSeconds, kReachSeconds));
}

}  // namespace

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

Zone Zone::named(std::string_view name) {
  Zone zone;
  const std::string wanted = lower_case(trim(name));
  // Spares most calls the reading of the database.
  if (wanted == "utc" || wanted == "etc/utc") return zone;
  if (const std::optional<int64_t> offset = parse_utc_offset(wanted)) {
    zone.fixed_offset_us_ = *offset;
    return zone;
  }
  const chrono::tzdb& database = chrono::get_tzdb();
  std::vector<std::string_view> names;
  names.reserve(database.zones.size() + database.links.size());
  for (const chrono::time_zone& known : database.zones) names.push_back(known.name());
  for (const chrono::time_zone_link& link : database.links) names.push_back(link.name());
  const auto found = std::ranges::find(names, wanted, lower_case);
  if (found == names.end()) {
    fail_invalid("unknown timezone '", name, "'; the nearest is '", nearest_name(name, names),
                 "'. Give timezone a name such as 'Europe/Berlin', or an offset such as '+05:30'");
  }
  zone.rules_ = database.locate_zone(*found);
  return zone;
}

int64_t Zone::to_local(int64_t utc) const {
  if (rules_ == nullptr) return utc + fixed_offset_us_;
  const chrono::sys_seconds moment(seconds_for_lookup(utc));
  return utc + rules_->get_info(moment).offset.count() * kSecondUs;
}

int64_t Zone::to_utc(int64_t local) const {
  if (rules_ == nullptr) return local - fixed_offset_us_;
  const chrono::local_seconds moment(seconds_for_lookup(local));
  return local - rules_->get_info(moment).first.offset.count() * kSecondUs;
}

}  // namespace ainode
