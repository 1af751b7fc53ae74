-- A day starts where the database's own clock shows midnight, whatever rules the node has.

CREATE MACRO days_from(first_day, zone := NULL) AS TABLE
SELECT count(*), min(freq), bool_and(hour(ts::TIMESTAMP) = 0) FROM ainode.forecast(
  'SELECT (DATE ''' || first_day || ''' + i::INTEGER)::TIMESTAMPTZ AS t, i % 3 AS y FROM range(20) r(i)',
  time_col => 't', value_col => 'y', horizon => 400, model => 'naive', timezone => zone)

-- These zones have changed their rules lately.
SET TimeZone = 'America/Vancouver'

SELECT * FROM days_from('2026-10-01') UNION ALL SELECT * FROM days_from('2026-10-25') UNION ALL SELECT * FROM days_from('2026-10-01', 'America/Vancouver')
----
400 | 1 day | true
400 | 1 day | true
400 | 1 day | true

SET TimeZone = 'Asia/Almaty'

SELECT * FROM days_from('2024-02-01')
----
400 | 1 day | true

-- Every name that the database takes for its own zone works.
-- only duckdb
SET TimeZone = 'PST'

-- only postgres
SET TimeZone = 'CET-1CEST,M3.5.0,M10.5.0/3'

SELECT * FROM days_from('2025-02-01')
----
400 | 1 day | true

-- only duckdb
SET TimeZone = 'IST'

-- only postgres
SET TIME ZONE -3.5

SELECT * FROM days_from('2025-02-01')
----
400 | 1 day | true

SELECT * FROM days_from('2025-02-01', 'Mars/Olympus')
---- error
Mars/Olympus

SELECT DISTINCT message FROM ainode.forecast('SELECT DATE ''2025-01-01'' + i::INTEGER AS t, 9.5 + i % 3 AS y FROM range(20) r(i)',
  time_col => 't', value_col => 'y', horizon => 1, model => 'naive', timezone => 'Europe/Berlin')
----
timezone has no effect, since the times have no zone

-- The fixed columns give times as timestamptz, which has no 02:00 on the day that clocks go forward.
-- only postgres
SET TimeZone = 'Europe/Berlin';
CREATE VIEW night AS SELECT TIMESTAMP '2025-03-29 12:00' + to_hours(i) AS t, i % 3 AS y FROM range(13) r(i)

-- only postgres
SELECT ts FROM ainode.forecast('night', time_col => 't', value_col => 'y', horizon => 3, model => 'naive')
---- error
2025-03-30 02:00:00
forecast_rows

-- only postgres
SELECT * FROM ainode.forecast_rows('night', time_col => 't', value_col => 'y', horizon => 3, model => 'naive') AS t(ts timestamp)
----
2025-03-30 01:00:00
2025-03-30 02:00:00
2025-03-30 03:00:00

-- A prepared statement goes by the zone of each execution. The clocks of New York change in between.
-- only duckdb
SET TimeZone = 'UTC';
CREATE TABLE before_spring AS
SELECT TIMESTAMPTZ '2024-03-01 05:00:00+00' + to_hours(24 * i) AS t, i AS y FROM range(10) r(i);
PREPARE next_hour AS SELECT (epoch(ts)::BIGINT // 3600 % 24)::VARCHAR
FROM ainode.forecast('before_spring', time_col => 't', value_col => 'y', horizon => 1)

-- only duckdb
EXECUTE next_hour
----
5

-- only duckdb
SET TimeZone = 'America/New_York'

-- only duckdb
EXECUTE next_hour
----
4
