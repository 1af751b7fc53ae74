CREATE TABLE t AS
SELECT 'clean' AS id, TIMESTAMP '2025-01-01' + to_hours(i) AS t, i::FLOAT8 AS y FROM range(30) r(i)
UNION ALL SELECT 'holes', TIMESTAMP '2025-01-01' + to_hours(i), nullif(i, 20) FROM range(30) r(i) WHERE i NOT IN (4, 5, 9)
UNION ALL SELECT 'resent', TIMESTAMP '2025-01-01' + to_hours(i % 10), i % 10 FROM range(13) r(i)
UNION ALL SELECT 'clash', TIMESTAMP '2025-01-01' + to_hours(i % 10), i FROM range(12) r(i)
UNION ALL SELECT 'jitter', TIMESTAMP '2025-01-01' + to_seconds(600 * i + i * i % 7 - 3), i FROM range(30) r(i)
UNION ALL SELECT 'events', TIMESTAMP '2025-01-01' + to_seconds(i * i * i), i FROM range(30) r(i)
UNION ALL SELECT 'one', TIMESTAMP '2025-01-01', 1
UNION ALL SELECT 'empty', TIMESTAMP '2025-01-01', NULL

SELECT id, first_ts, last_ts, points, freq, gaps, duplicates, status
FROM ainode.inspect('t', time_col => 't', value_col => 'y', id_cols => ARRAY['id'])
----
clash | 2025-01-01 00:00:00 | 2025-01-01 09:00:00 | 10 | 1 hour | 0 | 2 | duplicate_time
clean | 2025-01-01 00:00:00 | 2025-01-02 05:00:00 | 30 | 1 hour | 0 | 0 | ok
empty | NULL | NULL | 0 | NULL | NULL | 0 | no_data
events | 2025-01-01 00:00:00 | 2025-01-01 06:46:29 | 30 | NULL | NULL | 0 | irregular
holes | 2025-01-01 00:00:00 | 2025-01-02 05:00:00 | 26 | 1 hour | 3 | 0 | ok
jitter | 2025-01-01 00:00:00 | 2025-01-01 04:50:00 | 30 | 10 minutes | 0 | 0 | ok
one | 2025-01-01 00:00:00 | 2025-01-01 00:00:00 | 1 | NULL | NULL | 0 | too_short
resent | 2025-01-01 00:00:00 | 2025-01-01 09:00:00 | 10 | 1 hour | 0 | 3 | ok

-- Absent months are counted in the calendar.
SELECT points, gaps FROM ainode.inspect('SELECT * FROM (VALUES (DATE ''2023-11-30'', 1), (DATE ''2024-03-31'', 2)) v(t, y)',
  time_col => 't', value_col => 'y', freq => '1 month')
----
2 | 3

-- The hour that the clock repeats is no duplicate.
SELECT points, gaps, duplicates FROM ainode.inspect(
  'SELECT TIMESTAMPTZ ''2025-10-25 12:00:00+00'' + to_minutes(15 * i) AS t, i FROM range(100) r(i)',
  time_col => 't', value_col => 'i', timezone => 'Europe/London')
----
100 | 0 | 0

SELECT * FROM ainode.inspect('t', time_col => 't', value_col => 'y', horizon => 3)
---- error
inspect takes no horizon
