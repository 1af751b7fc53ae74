#include "ainode/cli/files/local_times.h"

#include <algorithm>

#include "ainode/cli/files/notes.h"

namespace ainode {
namespace {

// The machine's zone if it fits. Otherwise most zones change their clocks with one of these.
std::optional<std::string> find_zone(const std::string& own, const auto& fits) {
  for (const std::string& name : {own,
                                  std::string("Europe/Berlin"),
                                  {"Europe/London"},
                                  {"Europe/Athens"},
                                  {"America/New_York"},
                                  {"America/Chicago"},
                                  {"America/Denver"},
                                  {"America/Los_Angeles"},
                                  {"Australia/Sydney"},
                                  {"Pacific/Auckland"}}) {
    const std::optional<Zone> zone = Zone::find(name);
    if (!zone || !fits(*zone)) continue;
    if (name != own) note(formatted("guessed --timezone {} from the times' clock changes", name));
    return name;
  }
  return std::nullopt;
}

std::string zone_of_offsets(const std::string& own, const std::map<int64_t, int64_t>& offsets) {
  const auto fits = [&](const Zone& zone) {
    return std::ranges::all_of(
        offsets, [&](const auto& each) { return zone.offset_at(each.second) == each.first; });
  };
  const int64_t minutes = offsets.begin()->first / kMinuteUs;
  if (offsets.size() == 1) {
    // Times in UTC say nothing of where they were taken.
    if (minutes == 0 || fits(Zone::find(own).value_or(Zone()))) return own;
    return formatted("{}{:02}:{:02}", minutes < 0 ? '-' : '+', std::abs(minutes) / 60,
                     std::abs(minutes) % 60);
  }
  if (const std::optional<std::string> name = find_zone(own, fits)) return *name;
  note(
      formatted("the times have several offsets, so their days are those of {}; give their zone "
                "with --timezone",
                own));
  return own;
}

void define_macros(const Database& database, const std::string& name,
                   const std::optional<Zone>& zone) {
  // For a name that only DuckDB has, such as PST. The call itself refuses one that nobody has.
  std::string offset = formatted("epoch_us(timezone({}, t)) - epoch_us(t)", sql_text(name));
  if (zone) {
    const int64_t first =
        parse_integer(database.table("SELECT min(c0) FROM rows")[0][0]).value_or(0) - 400 * kDayUs;
    offset = "CASE WHEN false THEN 0";
    for (const int64_t second : zone->changes()) {
      const int64_t change = second * kSecondUs;
      if (change > first)
        offset += formatted(" WHEN t < make_timestamptz({}) THEN {}", change,
                            zone->offset_at(change - 1));
    }
    offset += formatted(" ELSE {} END", zone->offset_at(ZoneChanges::kEndSecond * kSecondUs - 1));
  }
  database.execute(formatted(R"(
    CREATE MACRO minutes_east(t) AS ({}) // 60000000;
    CREATE MACRO wall_clock(t) AS make_timestamp(epoch_us(t)) + to_minutes(minutes_east(t));
    CREATE MACRO offset_text(minutes) AS replace(printf('%02d:%02d', minutes // 60, minutes % 60), ':00', '');
    CREATE MACRO with_offset(t) AS wall_clock(t)::VARCHAR || if(minutes_east(t) < 0, '-', '+') || offset_text(abs(minutes_east(t))))",
                             offset));
}

}  // namespace

std::string settle_zone(const Database& database, const TimeSpelling& times, std::string_view keys,
                        const FileOptions& options) {
  const std::string own = database.table("SELECT current_setting('TimeZone')")[0][0];
  const std::optional<std::string> given = options.argument("timezone");
  if (times.type() == TimeType::kTimestampTz) {
    const std::string name = given ? *given : zone_of_offsets(own, times.offsets());
    const std::optional<Zone> zone = Zone::find(name);
    define_macros(database, name, zone);
    // The extension passes a name with a colon in front to the node as it is.
    return zone ? ":" + name : name;
  }
  if (given || times.type() != TimeType::kTimestamp || options.argument("duplicates"))
    return given.value_or("");
  const auto repeated =
      database.table(formatted("SELECT DISTINCT c0 FROM rows WHERE dayofweek(make_timestamp(c0)) = "
                               "0 GROUP BY c0{} HAVING count(*) > 1",
                               keys));
  const auto fits = [&](const Zone& zone) {
    return std::ranges::all_of(repeated, [&](const auto& row) {
      return zone.shows_twice(parse_integer(row[0]).value_or(0));
    });
  };
  return repeated.empty() ? "" : find_zone(own, fits).value_or("");
}

}  // namespace ainode
