-- The step and its anchor come from each series' own times.

-- `moment` is an expression of i, which counts from 0.
CREATE MACRO after(moment, n := 12, keep := 'true', step_text := NULL, zone := NULL) AS TABLE
SELECT coalesce(min(freq), min(status)) AS spacing, string_agg(ts::VARCHAR, ', ' ORDER BY step) AS ahead
FROM ainode.forecast('SELECT ' || moment || ' AS t, i % 4 AS y FROM (SELECT j::INTEGER AS i FROM range('
    || n || ') r(j)) s WHERE ' || keep,
  time_col => 't', value_col => 'y', horizon => 2, freq => step_text, timezone => zone, model => 'naive');
SET TimeZone = 'UTC'

SELECT * FROM after('TIMESTAMP ''2025-03-01 10:00'' + i * INTERVAL ''15 minute''')
----
15 minutes | 2025-03-01 13:00:00, 2025-03-01 13:15:00

-- only duckdb
SELECT * FROM after('(TIMESTAMP ''1969-12-31 23:59:59'' + i * INTERVAL ''50 millisecond'')::TIMESTAMP_NS')
----
50 milliseconds | 1969-12-31 23:59:59.6, 1969-12-31 23:59:59.65

-- only duckdb
SELECT * FROM after('(TIMESTAMP ''2025-03-01 00:20'' + i * INTERVAL ''1 hour'')::TIMESTAMP_S')
----
1 hour | 2025-03-01 12:20:00, 2025-03-01 13:20:00

SELECT * FROM after('(5 * i - 100)::SMALLINT')
----
5 | -40, -35

-- only duckdb
SELECT DISTINCT typeof(ts) FROM ainode.forecast('SELECT i::UTINYINT AS t, i FROM range(9) r(i)',
  time_col => 't', value_col => 'i', horizon => 2)
----
UTINYINT

-- only duckdb
SELECT * FROM after('DATE ''2025-01-01'' + 2 * i', step_text := INTERVAL 1 DAY)
----
1 day | 2025-01-24, 2025-01-25

SELECT * FROM after('TIMESTAMP ''1999-12-31 23:59:59'' + to_milliseconds(50 * i)', n := 19)
----
50 milliseconds | 1999-12-31 23:59:59.95, 2000-01-01 00:00:00

-- Weeks keep their weekday, whether or not freq is given.
SELECT * FROM after('DATE ''2025-01-02'' + 7 * i') UNION ALL SELECT * FROM after('DATE ''2025-01-05'' + 7 * i', step_text := '1 week')
----
1 week | 2025-03-27, 2025-04-03
1 week | 2025-03-30, 2025-04-06

-- A holiday moves one week's report by a day.
SELECT * FROM after('DATE ''2025-01-06'' + 7 * i + (i IN (2, 5, 11))::INTEGER')
----
1 week | 2025-03-31, 2025-04-07

SELECT * FROM after('(DATE ''2023-02-01'' + i * INTERVAL ''1 month'')::DATE')
----
1 month | 2024-02-01, 2024-03-01

SELECT * FROM after('last_day(DATE ''2023-02-01'' + i * INTERVAL ''1 month'')')
----
1 month | 2024-02-29, 2024-03-31

SELECT * FROM after('(DATE ''2022-01-30'' + to_months(i + 1))::DATE')
----
1 month | 2023-02-28, 2023-03-30

SELECT * FROM after('(DATE ''1950-02-15'' + i * INTERVAL ''3 month'')::DATE')
----
1 quarter | 1953-02-15, 1953-05-15

SELECT * FROM after('last_day(DATE ''2021-03-01'' + i * INTERVAL ''3 month'')', n := 3)
----
1 quarter | 2021-12-31, 2022-03-31

-- Three new years are also 365 days apart, and 30 days are nearly a month.
SELECT * FROM after('make_date(1901 + i, 1, 1)', n := 3) UNION ALL SELECT * FROM after('DATE ''2025-01-01'' + 30 * i', n := 4)
----
1 year | 1904-01-01, 1905-01-01
30 days | 2025-05-01, 2025-05-31

-- The last working day of each month.
CREATE MACRO worked(d) AS d - greatest(isodow(d) - 5, 0)::INTEGER

SELECT * FROM after('worked(last_day(DATE ''2024-01-01'' + i * INTERVAL ''1 month''))')
----
1 month | 2025-01-31, 2025-02-28

SELECT * FROM after('(DATE ''2023-01-01'' + i * INTERVAL ''1 month'')::DATE', keep := 'i IN (0, 3, 4, 9, 11)')
----
1 month | 2024-01-01, 2024-02-01

-- Weekdays only, with a holiday, ending on a Friday.
SELECT * FROM after('DATE ''2025-06-02'' + i', n := 26, keep := 'i % 7 < 5 AND i <> 17')
----
1 business day | 2025-06-30, 2025-07-01

SELECT * FROM after('TIMESTAMP ''1960-05-02 16:00'' + i * INTERVAL ''1 day''', n := 4, step_text := 'business day')
----
1 business day | 1960-05-06 16:00:00, 1960-05-09 16:00:00

-- Days two to four apart are daily with gaps.
SELECT * FROM after('DATE ''2025-01-01'' + 3 * i + (i * i % 5 = 4)::INTEGER', n := 20)
----
1 day | 2025-02-28, 2025-03-01

SELECT * FROM after('DATE ''2025-01-01'' + 2 * i', step_text := 'P1D')
UNION ALL SELECT * FROM after('DATE ''2025-01-01'' + 2 * i', step_text := (INTERVAL '1 day')::TEXT)
----
1 day | 2025-01-24, 2025-01-25
1 day | 2025-01-24, 2025-01-25

-- Readings up to 20 seconds early or late, with an outage.
SELECT * FROM after('TIMESTAMP ''2025-05-01'' + to_seconds(300 * i + (i * i * 7 + i) % 41 - 20)', n := 200,
  keep := 'i NOT BETWEEN 50 AND 120')
----
5 minutes | 2025-05-01 16:40:00, 2025-05-01 16:45:00

-- Always a few seconds late, at half past.
SELECT * FROM after('TIMESTAMP ''2025-05-01 00:30'' + to_milliseconds(3600000 * i + 2000 + i * i * 131 % 3001)', n := 30)
----
1 hour | 2025-05-02 06:30:00, 2025-05-02 07:30:00

SELECT * FROM after('1700000040 + 60 * i + i * i % 5 - 2', n := 50)
----
60 | 1700003040, 1700003100

-- Readings late in a working day stay on that day, and a wide jitter in its minute.
SELECT spacing, left(ahead, 10) FROM after('TIMESTAMP ''2025-01-06 18:00'' + to_days(i) + to_minutes(i * i * 37 % 350)', n := 89, keep := 'i % 7 < 5')
----
1 business day | 2025-04-07

SELECT spacing, left(ahead, 16) FROM after('TIMESTAMP ''2025-01-01'' + to_seconds(60 * i + i * 7 % 36)', n := 72, step_text := '1 minute')
----
1 minute | 2025-01-01 01:12

-- One exact date in five is no stray.
SELECT * FROM after('make_date(2024, (ARRAY[1, 4, 7, 10, 12])[i + 1], 1)', n := 5)
UNION ALL SELECT * FROM after('make_date(2020, 1, 1) + to_months(18 * i)', n := 3, step_text := (INTERVAL '18 months')::TEXT)
----
1 month | 2025-01-01, 2025-02-01
6 quarters | 2024-07-01 00:00:00, 2026-01-01 00:00:00

-- Every third hour of the wall clock, across a clock change.
SELECT * FROM after('timezone(''Europe/Berlin'', TIMESTAMP ''2025-03-10'' + to_hours(3 * i))', n := 240, zone := 'Europe/Berlin')
----
3 hours | 2025-04-08 22:00:00+00, 2025-04-09 01:00:00+00

-- Raw events keep to no step.
SELECT * FROM after('TIMESTAMP ''2025-05-01'' + to_seconds(i * i * 7919 % 86399)', n := 150)
----
irregular | NULL

-- Hours are elapsed time, so the hour that a clock repeats is there twice.
SELECT * FROM after('TIMESTAMPTZ ''2025-10-25 13:00:00+00'' + to_hours(i)', n := 11, zone := 'Europe/Paris')
----
1 hour | 2025-10-26 00:00:00+00, 2025-10-26 01:00:00+00

-- Days follow the wall clock: of the argument, in any letter case, or else of the connection.
SELECT * FROM after('timezone(''America/Chicago'', TIMESTAMP ''2025-10-22'' + to_days(i))', n := 11, zone := 'america/chicago')
----
1 day | 2025-11-02 05:00:00+00, 2025-11-03 06:00:00+00

SET TimeZone = 'Australia/Sydney'

SELECT * FROM after('TIMESTAMPTZ ''2024-09-01'' + to_months(i)', n := 7)
----
1 month | 2025-04-01 00:00:00+11, 2025-05-01 00:00:00+10

-- Santiago's clocks skip this midnight.
SET TimeZone = 'America/Santiago'

SELECT * FROM after('TIMESTAMPTZ ''2025-09-01'' + to_days(i)', n := 6)
UNION ALL SELECT * FROM after('TIMESTAMPTZ ''2025-09-01'' + to_days(i)', n := 7)
----
1 day | 2025-09-07 01:00:00-03, 2025-09-08 00:00:00-03
1 day | 2025-09-08 00:00:00-03, 2025-09-09 00:00:00-03

SELECT * FROM after('i', zone := 'Europe/Berln')
---- error
unknown timezone 'Europe/Berln'; the nearest is 'Europe/Berlin'
