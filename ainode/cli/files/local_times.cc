#include "ainode/cli/files/local_times.h"

#include "ainode/forecasting/calendar/zone.h"

namespace ainode {

std::string define_local_times(const Database& database, const std::optional<std::string>& name) {
  const std::string wanted =
      name ? *name : database.table("SELECT current_setting('TimeZone')")[0][0];
  const std::optional<Zone> zone = Zone::find(wanted);
  if (zone) {
    database.define("to_local", [own = *zone](int64_t time) { return own.to_local(time); });
  } else {
    // A name that only DuckDB has, such as PST. The call itself refuses one that nobody has.
    database.execute(
        formatted("CREATE MACRO to_local(t) AS epoch_us(timezone({}, make_timestamptz(t)))",
                  sql_text(wanted)));
  }
  database.execute(R"(
    CREATE MACRO wall_clock(t) AS make_timestamp(to_local(epoch_us(t)));
    CREATE MACRO minutes_east(t) AS (to_local(epoch_us(t)) - epoch_us(t)) // 60000000;
    CREATE MACRO with_offset(t) AS wall_clock(t)::VARCHAR || if(minutes_east(t) < 0, '-', '+') ||
      replace(printf('%02d:%02d', abs(minutes_east(t)) // 60, abs(minutes_east(t)) % 60), ':00', ''))");
  // The extension passes a name with a colon in front to the node as it is.
  return zone ? ":" + wanted : wanted;
}

}  // namespace ainode
