-- Rows find their slots, and slots their values. With a season of 4, seasonal naive shows the last
-- four slots of the history as the node reads it.

CREATE MACRO seen(source, step_text := NULL, dup := NULL, how := NULL, gaps := NULL, up_to := NULL) AS TABLE
SELECT coalesce(min(ts)::VARCHAR, min(status)), array_agg(forecast ORDER BY step)
FROM ainode.forecast(source, time_col => 't', value_col => 'y', horizon => 4, model => 'seasonal-naive',
  options => '{"season": 4}', freq => step_text, duplicates => dup, align => how, fill => gaps, as_of => up_to);
CREATE TABLE events AS SELECT t::TIMESTAMP AS t, y FROM (VALUES
  ('2025-03-01 09:10', 1), ('2025-03-02 23:59:59', 2), ('2025-03-03 07:00', 8), ('2025-03-03 20:30', 2),
  ('2025-03-03 21:00', NULL), ('2025-03-04 00:00', 3), ('2025-03-04 00:00', 3), ('2025-03-05 08:00', 4)) v(t, y)

-- The last day may not be over, so its sum and count are not read.
SELECT * FROM seen('events', '1 day', 'sum') UNION ALL SELECT * FROM seen('events', '1 day', 'count')
UNION ALL SELECT * FROM seen('events', '1 day', 'avg', 'floor') UNION ALL SELECT * FROM seen('events', '1 day', 'min', 'floor')
UNION ALL SELECT * FROM seen('events', '1 day', 'max', 'floor') UNION ALL SELECT * FROM seen('events', '1 day', 'first', 'floor')
UNION ALL SELECT * FROM seen('events', '1 day', 'last', 'floor') UNION ALL SELECT * FROM seen('events', '1 day', 'error', 'floor')
----
2025-03-05 00:00:00 | [1.0, 2.0, 10.0, 6.0]
2025-03-05 00:00:00 | [1.0, 1.0, 2.0, 2.0]
2025-03-06 00:00:00 | [2.0, 5.0, 3.0, 4.0]
2025-03-06 00:00:00 | [2.0, 2.0, 3.0, 4.0]
2025-03-06 00:00:00 | [2.0, 8.0, 3.0, 4.0]
2025-03-06 00:00:00 | [2.0, 8.0, 3.0, 4.0]
2025-03-06 00:00:00 | [2.0, 2.0, 3.0, 4.0]
duplicate_time | [NULL]

-- A bucket that as_of cuts short is dropped.
SELECT * FROM seen('events', '1 day', 'sum', up_to := '2025-03-05 12:00')
UNION ALL SELECT * FROM seen('events', '1 day', 'sum', up_to := TIMESTAMP '2025-03-05 23:59:59')
----
2025-03-05 00:00:00 | [1.0, 2.0, 10.0, 6.0]
2025-03-06 00:00:00 | [2.0, 10.0, 6.0, 4.0]

-- Days make weeks that end at as_of, and months from the first.
CREATE TABLE days AS SELECT DATE '2025-01-01' + i::INTEGER AS t, 1 AS y FROM range(130) r(i)

SELECT * FROM seen('days', '1 week', 'sum', up_to := DATE '2025-02-09') UNION ALL SELECT * FROM seen('days', '1 week', 'sum', up_to := '2025-02-08')
UNION ALL SELECT * FROM seen('days', '1 month', 'sum', up_to := '2025-05-10')
----
2025-02-10 | [7.0, 7.0, 7.0, 7.0]
2025-02-09 | [7.0, 7.0, 7.0, 7.0]
2025-05-01 | [31.0, 28.0, 31.0, 30.0]

-- Totals that are in buckets already keep their anchor, and none is unfinished.
SELECT * FROM seen('SELECT last_day(t) AS t, y FROM days', '1 month', 'sum', up_to := '2025-04-30')
----
2025-05-31 | [31.0, 28.0, 31.0, 30.0]

-- Events that happen to be on the first of the month are no totals, and a weekend ends Friday.
SELECT * FROM seen('SELECT * FROM days WHERE t IN (''2025-01-01'', ''2025-03-01'')', '1 month', 'sum', gaps := 'zero', up_to := '2025-05-10')
UNION ALL SELECT * FROM seen('SELECT * FROM days WHERE isodow(t) < 6', 'business day', 'sum', up_to := '2025-03-28')
----
2025-05-01 | [1.0, 0.0, 1.0, 0.0]
2025-03-31 | [1.0, 1.0, 1.0, 1.0]

-- A local day has 23 hours when the clocks go forward, and hours start on the local hour.
SET TimeZone = 'Europe/Lisbon'

SELECT * FROM seen('SELECT TIMESTAMPTZ ''2025-03-28'' + to_hours(i) AS t, 1 AS y FROM range(95) r(i)', '1 day', 'count')
----
2025-04-01 00:00:00+01 | [24.0, 24.0, 23.0, 24.0]

SET TimeZone = 'Asia/Kolkata'

SELECT * FROM seen('SELECT TIMESTAMPTZ ''2025-03-28'' + to_minutes(10 * i) AS t, 1 AS y FROM range(24) r(i)', '1 hour', 'count')
----
2025-03-28 04:00:00+05:30 | [6.0, 6.0, 6.0, 6.0]

CREATE TABLE holes AS SELECT * FROM (VALUES (1, 9), (2, 6), (3, 7), (4, 8), (5, 10), (7, NULL), (8, 40)) v(t, y)

SELECT * FROM seen('holes') UNION ALL SELECT * FROM seen('holes', '1', gaps := 'zero') UNION ALL SELECT * FROM seen('holes', gaps := 'linear')
UNION ALL SELECT * FROM seen('holes', gaps := 'previous') UNION ALL SELECT * FROM seen('holes', gaps := 'error')
----
9 | [10.0, 6.0, 7.0, 40.0]
9 | [10.0, 0.0, 0.0, 40.0]
9 | [10.0, 20.0, 30.0, 40.0]
9 | [10.0, 10.0, 10.0, 40.0]
irregular | [NULL]

-- Filling reads nothing after as_of.
SELECT * FROM seen('holes', gaps := 'linear', up_to := 7) UNION ALL SELECT * FROM seen('holes', '1', gaps := 'zero', up_to := 10)
----
8 | [8.0, 10.0, 6.0, 7.0]
11 | [0.0, 40.0, 0.0, 0.0]

-- An absent row equals a NULL, and days without a sale equal zeros written out.
CREATE TABLE pairs AS SELECT DATE '2025-01-01' + i::INTEGER AS t, if(i % 5 = 0 AND i < 50, 1 + i % 3, 0) AS y, i
FROM range(70) r(i);
CREATE MACRO ahead(source, gaps := NULL) AS TABLE SELECT ts, round(forecast, 4) AS forecast, round(upper, 4) AS upper
FROM ainode.forecast(source, time_col => 't', value_col => 'y', horizon => 3, freq => '1 day', fill => gaps, as_of => '2025-03-11')

SELECT count(*) FROM (SELECT * FROM ahead('SELECT * FROM pairs WHERE i <> 60') INTERSECT SELECT * FROM ahead('SELECT t, if(i = 60, NULL, y) AS y FROM pairs')) s
UNION ALL SELECT count(*) FROM (SELECT * FROM ahead('pairs') INTERSECT SELECT * FROM ahead('SELECT * FROM pairs WHERE y > 0', 'zero')) s
UNION ALL SELECT count(*) FROM (SELECT * FROM ahead('pairs') INTERSECT SELECT * FROM ahead('SELECT * FROM pairs UNION ALL SELECT t + 70, 9000, 0 FROM pairs')) s
----
3
3
3

-- Every series starts after as_of, and runs to until.
SELECT id, status, min(ts), max(ts), min(message) FROM ainode.forecast('
  SELECT id, t, 50.5 + i % 3 AS y FROM pairs, (VALUES (''on'', 0, 70), (''stale'', 0, 20), (''unborn'', 65, 70)) k(id, lo, hi)
  WHERE i >= lo AND i < hi', time_col => 't', value_col => 'y', id_cols => ARRAY['id'], as_of => '2025-02-28', until => DATE '2025-03-04')
GROUP BY id, status ORDER BY id
----
on | ok | 2025-03-01 | 2025-03-04 | NULL
stale | ok | 2025-03-01 | 2025-03-04 | the last value is at 2025-01-20
unborn | no_data | NULL | NULL | the series has no values up to as_of

SELECT status FROM ainode.forecast('pairs', time_col => 't', value_col => 'y', until => '2025-03-11')
UNION ALL SELECT status FROM ainode.forecast('pairs', time_col => 't', value_col => 'y', until => '2125-03-11')
----
no_data
too_large

-- The grid is never built.
SELECT * FROM seen('SELECT * FROM (VALUES (TIMESTAMP ''1925-01-01'', 1), (TIMESTAMP ''2025-01-01'', 2)) v(t, y)', '1 second', gaps := 'zero')
----
too_large | [NULL]
