-- Events that are summed or counted. With a season of 4, seasonal naive shows the last four buckets
-- of the history as the node reads it.

SET TimeZone = 'UTC';
CREATE MACRO seen(source, step_text := '1 day', dup := 'sum', gaps := NULL, up_to := NULL, as_is := NULL) AS TABLE
SELECT id, coalesce(min(ts)::VARCHAR, min(status)), array_agg(forecast ORDER BY step), min(message)
FROM ainode.forecast(source, time_col => 't', value_col => 'y', id_cols => ARRAY['id'], horizon => 4, model => 'seasonal-naive',
  options => '{"season": 4}', freq => step_text, duplicates => dup, fill => gaps, as_of => up_to, raw => as_is) GROUP BY id ORDER BY id;
CREATE TABLE orders AS SELECT id, DATE '2025-01-01' + i::INTEGER AS t, 4 AS y
FROM range(20) r(i), (VALUES ('daily', 1, 20), ('slow', 2, 20), ('stopped', 1, 17)) k(id, every, days) WHERE i % every = 0 AND i < days

-- A day with no order is 0, and every series runs to the end of the whole input.
SELECT * FROM seen('orders')
----
daily | 2025-01-21 | [4.0, 4.0, 4.0, 4.0] | the history is only 20 equal values, so the band is a guess
slow | 2025-01-21 | [4.0, 0.0, 4.0, 0.0] | empty buckets count as 0
stopped | 2025-01-21 | [4.0, 0.0, 0.0, 0.0] | empty buckets count as 0; the history has no negative value, so nothing goes below 0

SELECT * FROM seen('SELECT * FROM orders WHERE id = ''slow''', dup := 'count', up_to := '2025-01-22')
----
slow | 2025-01-23 | [1.0, 0.0, 0.0, 0.0] | empty buckets count as 0; the history has no negative value, so nothing goes below 0

-- The arguments that ask for gaps, and for each series' own end.
SELECT * FROM seen('SELECT * FROM orders WHERE id <> ''slow''', gaps := 'missing') WHERE id = 'stopped'
UNION ALL SELECT * FROM seen('orders', as_is := true) WHERE id = 'stopped'
----
stopped | 2025-01-21 | [4.0, 4.0, 4.0, 4.0] | the last value is at 2025-01-17; the history is only 17 equal values, so the band is a guess
stopped | 2025-01-18 | [4.0, 4.0, 4.0, 4.0] | NULL

-- The windows of a backtest end with the input too.
SELECT id, min(cutoff), sum(actual) FROM ainode.backtest('orders', time_col => 't', value_col => 'y', id_cols => ARRAY['id'],
  horizon => 4, freq => '1 day', duplicates => 'sum') GROUP BY id ORDER BY id
----
daily | 2025-01-16 | 16.0
slow | 2025-01-16 | 8.0
stopped | 2025-01-16 | 4.0

-- That holds for more series than one exchange carries, whichever of them is the latest.
CREATE TABLE many AS SELECT id, DATE '2025-01-01' + (i + if(id = 17000, 30, 0))::INTEGER AS t, 1 + i % 2 AS y
FROM range(20000) k(id), range(4) r(i)

SELECT min(ts), max(ts), count(forecast) FROM ainode.forecast('many', time_col => 't', value_col => 'y', id_cols => ARRAY['id'],
  horizon => 1, freq => '1 day', duplicates => 'sum', model => 'naive')
----
2025-02-04 | 2025-02-04 | 20000

-- Nor does it matter which series the query around the call keeps.
CREATE TABLE wanted AS SELECT 'stopped'::TEXT AS id

SELECT min(ts) FROM ainode.forecast('orders', time_col => 't', value_col => 'y', id_cols => ARRAY['id'], horizon => 1,
  freq => '1 day', duplicates => 'sum', model => 'naive') WHERE id = 'stopped'
UNION ALL SELECT min(ts) FROM ainode.forecast('orders', time_col => 't', value_col => 'y', id_cols => ARRAY['id'], horizon => 1,
  freq => '1 day', duplicates => 'sum', model => 'naive') JOIN wanted USING (id)
----
2025-01-21
2025-01-21

-- A row with no value, such as a future one, does not move the end.
SELECT * FROM seen('SELECT * FROM orders UNION ALL SELECT ''daily'', DATE ''2025-03-01'', NULL') WHERE id = 'stopped'
----
stopped | 2025-01-21 | [4.0, 0.0, 0.0, 0.0] | empty buckets count as 0; the history has no negative value, so nothing goes below 0

-- One mistyped year does not give every series a year of zeros.
CREATE TABLE typo AS SELECT id, DATE '2025-01-01' + i::INTEGER AS t, 40 + i % 2 AS y FROM range(60) r(i), (VALUES ('a'), ('b')) k(id)
UNION ALL VALUES ('b', DATE '2026-02-20', 1), ('c', DATE '2052-02-20', 1)

SELECT * FROM seen('typo') UNION ALL SELECT * FROM seen('SELECT * FROM typo WHERE id = ''b''')
----
a | 2025-03-02 | [40.0, 41.0, 40.0, 41.0] | NULL
b | 2025-03-02 | [40.0, 41.0, 40.0, 41.0] | the value at 2026-02-20 stands alone, months after the rest of the input, so it is not read; correct its time, or give as_of
c | no_data | [NULL] | the value at 2052-02-20 stands alone, months after the rest of the input, so it is not read; correct its time, or give as_of
b | 2025-03-02 | [40.0, 41.0, 40.0, 41.0] | the value at 2026-02-20 stands alone, months after the rest of the input, so it is not read; correct its time, or give as_of

SELECT min(ts), min(message) LIKE '%stands alone%' FROM ainode.forecast('SELECT * FROM typo WHERE id = ''b''', time_col => 't',
  value_col => 'y', horizon => 1, freq => '1 day', duplicates => 'sum', model => 'naive')
----
2025-03-02 | true

-- A long run of zeros at the end is pointed out, and so are NULLs that became zeros.
SELECT * FROM seen('SELECT * FROM typo WHERE id = ''a''', up_to := '2025-04-15')
UNION ALL SELECT * FROM seen('SELECT id, t, if(t = ''2025-01-09'', NULL, y) AS y FROM typo WHERE id = ''a''')
----
a | 2025-04-16 | [0.0, 0.0, 0.0, 0.0] | empty buckets count as 0; the last value is at 2025-03-01; the history has no negative value, so nothing goes below 0
a | 2025-03-02 | [40.0, 41.0, 40.0, 41.0] | empty buckets count as 0

-- A customer who orders on Wednesdays, or on the first of a month, has the same buckets as the rest.
CREATE TABLE habits AS SELECT 'any day' AS id, DATE '2024-01-01' + i::INTEGER AS t, 3 AS y FROM range(130) r(i)
UNION ALL SELECT 'wednesdays', DATE '2024-01-03' + 7 * i::INTEGER, 5 FROM range(18) r(i)
UNION ALL SELECT 'the first', DATE '2024-01-01', 5;
CREATE MACRO starts(step_text, up_to) AS TABLE SELECT min(ts), max(ts), count(ts) FROM ainode.forecast('habits', time_col => 't',
  value_col => 'y', id_cols => ARRAY['id'], horizon => 1, freq => step_text, duplicates => 'sum', as_of => up_to, model => 'naive')

SELECT * FROM starts('1 week', NULL::DATE) UNION ALL SELECT * FROM starts('1 week', DATE '2024-04-03')
UNION ALL SELECT * FROM starts('1 month', DATE '2024-05-01')
----
2024-05-06 | 2024-05-06 | 3
2024-04-04 | 2024-04-04 | 3
2024-05-01 | 2024-05-01 | 3

-- Half a day is not read as a whole one, at either end. A day whose last hour is there is whole.
CREATE TABLE hours AS SELECT 'a'::TEXT AS id, TIMESTAMP '2025-01-01' + to_hours(i) AS t, 2 + i % 2 AS y, i FROM range(24 * 41) r(i)

SELECT * FROM seen('SELECT * FROM hours WHERE i < 24 * 40 + 12') UNION ALL SELECT * FROM seen('hours')
UNION ALL SELECT * FROM seen('SELECT * FROM hours WHERE i >= 12 AND i NOT BETWEEN 48 AND 60')
UNION ALL SELECT * FROM seen('SELECT * FROM hours WHERE i < 24 * 40 + 12', as_is := true)
----
a | 2025-02-10 00:00:00 | [60.0, 60.0, 60.0, 60.0] | the bucket at 2025-02-10 00:00:00 may be unfinished, so its rows are not read
a | 2025-02-11 00:00:00 | [60.0, 60.0, 60.0, 60.0] | NULL
a | 2025-02-11 00:00:00 | [60.0, 60.0, 60.0, 60.0] | the bucket at 2025-01-01 00:00:00 starts before the series, so its rows are not read
a | 2025-02-11 00:00:00 | [60.0, 60.0, 60.0, 30.0] | NULL

-- Nor is half a month of days, and weeks keep to Mondays.
CREATE TABLE days AS SELECT 'a'::TEXT AS id, DATE '2024-01-01' + i::INTEGER AS t, 1 + i % 2 AS y FROM range(500) r(i)

SELECT * FROM seen('days', '1 month', 'count') UNION ALL SELECT * FROM seen('days', '1 week', 'count')
----
a | 2025-05-01 | [31.0, 28.0, 31.0, 30.0] | the bucket at 2025-05-01 may be unfinished, so its rows are not read
a | 2025-05-12 | [7.0, 7.0, 7.0, 7.0] | the bucket at 2025-05-12 may be unfinished, so its rows are not read

-- Rows that are monthly totals already are whole.
SELECT * FROM seen('SELECT id, date_trunc(''month'', t)::DATE AS t, y FROM days', '1 month', 'count')
----
a | 2025-06-01 | [28.0, 31.0, 30.0, 14.0] | NULL

-- A date as as_of or until is the whole of that day, and a timestamp is that moment.
SELECT * FROM seen('hours', up_to := DATE '2025-02-05') UNION ALL SELECT * FROM seen('hours', up_to := '2025-02-05')
UNION ALL SELECT * FROM seen('hours', up_to := TIMESTAMP '2025-02-05 00:00')
----
a | 2025-02-06 00:00:00 | [60.0, 60.0, 60.0, 60.0] | NULL
a | 2025-02-06 00:00:00 | [60.0, 60.0, 60.0, 60.0] | NULL
a | 2025-02-05 00:00:00 | [60.0, 60.0, 60.0, 60.0] | the bucket at 2025-02-05 00:00:00 is cut short by as_of, so its rows are not read

SELECT min(ts), max(ts) FROM ainode.forecast('hours', time_col => 't', value_col => 'y', as_of => DATE '2025-02-05',
  until => DATE '2025-02-06', model => 'naive')
----
2025-02-06 00:00:00 | 2025-02-06 23:00:00

-- Buckets of several days end at as_of, or else with the input, so the forecast starts right after.
SELECT min(ts), min(forecast) FROM ainode.forecast('days', time_col => 't', value_col => 'y', horizon => 1, freq => '28 days',
  duplicates => 'count', as_of => DATE '2025-03-12', model => 'naive')
UNION ALL SELECT min(ts), min(forecast) FROM ainode.forecast('days', time_col => 't', value_col => 'y', horizon => 1, freq => '2 weeks',
  duplicates => 'count', as_of => DATE '2025-03-13', model => 'naive')
UNION ALL SELECT min(ts), min(forecast) FROM ainode.forecast('days', time_col => 't', value_col => 'y', horizon => 1, freq => '28 days',
  duplicates => 'count', model => 'naive')
----
2025-03-13 | 28.0
2025-03-14 | 14.0
2025-05-15 | 28.0
