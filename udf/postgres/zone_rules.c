#include "udf/postgres/zone_rules.h"

#include <pgtime.h>

#include "udf/postgres/report.h"

// As in ainode/common/base/zone_changes.h.
static const pg_time_t kFirstSecond = -5364662400;
static const pg_time_t kEndSecond = 4102444800;

static pg_tz* find_zone(const char* name) {
  if (name == NULL) return session_timezone;
  // PostgreSQL would read '+03:00' and 'UTC+3' as POSIX does, which is west of Greenwich.
  const bool has_offset = strpbrk(name, "0123456789") != NULL && strchr(name, '/') == NULL;
  return has_offset ? NULL : pg_tzset(name);
}

void add_zone_rules(AinodeCall* call, const char* name) {
  const pg_tz* zone = find_zone(name);
  for (pg_time_t time = kFirstSecond; zone != NULL && time < kEndSecond;) {
    long offset = 0;
    long next_offset = 0;
    int is_summer = 0;
    pg_time_t next_time = 0;
    const int found = pg_next_dst_boundary(&time, &offset, &is_summer, &next_time, &next_offset,
                                           &is_summer, zone);
    if (found < 0) elog(ERROR, "cannot read the rules of the time zone");
    check(ainode_add_zone_offset(call, time, offset));
    time = found > 0 ? next_time : kEndSecond;
  }
}
