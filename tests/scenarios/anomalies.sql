-- Hourly values around 100, with a daily cycle and a noise of about 1.2.
CREATE TABLE calm AS SELECT i, TIMESTAMP '2025-01-01' + to_hours(i) AS t,
  100 + 20 * sin(i * pi() / 12) + (i * i * 7919 + i * 104729) % 10007 / 2500.0 - 2 AS y FROM range(1200) r(i);
CREATE MACRO scan(source, n := 600, up_to := NULL, way := NULL, nearest := NULL, sense := NULL, twice := NULL) AS TABLE
SELECT * FROM ainode.detect_anomalies(source, time_col => 't', value_col => 'y', last_n => n, as_of => up_to,
  direction => way, min_deviation => nearest, sensitivity => sense, duplicates => twice);
CREATE MACRO with_values(formula) AS 'SELECT t, ' || formula || ' AS y FROM calm';
CREATE MACRO alerts(formula, way := NULL, nearest := NULL, sense := NULL) AS TABLE
SELECT string_agg(ts::VARCHAR || ' ' || kind, ', ' ORDER BY ts)
FROM scan(with_values(formula), way := way, nearest := nearest, sense := sense) WHERE ts = event_start

SELECT count(*), count(*) FILTER (WHERE is_anomaly), count(event_start), count(kind) FROM scan('calm')
----
600 | 0 | 0 | 0

-- A spike, also one that stays within the series' range, and one after a far larger one.
SELECT * FROM alerts('y + if(i = 1000, 15, 0)') UNION ALL SELECT * FROM alerts('y + if(i = 1002, 25, 0)')
UNION ALL SELECT * FROM alerts('y + if(i = 900, 1e6, 0) + if(i = 1000, 15, 0)')
----
2025-02-11 16:00:00 spike
2025-02-11 18:00:00 spike
2025-02-07 12:00:00 spike, 2025-02-11 16:00:00 spike

-- However often a burst has come at odd times, the next is an alert.
SELECT count(*) FROM scan(with_values('y + if(i > 600 AND i % 125 < 5, 60, 0)')) WHERE ts = event_start
----
5

-- A lasting shift is one alert, and becomes the new normal.
SELECT count(DISTINCT event_start), min(ts), max(ts) < TIMESTAMP '2025-02-14', count(*) FILTER (WHERE kind = 'shift') > 10
FROM scan(with_values('y + if(i >= 800, 40, 0)')) WHERE is_anomaly
----
1 | 2025-02-03 08:00:00 | true | true

-- So is an outage with its end, however long the model has had to get used to it.
SELECT * FROM alerts('if(i BETWEEN 700 AND 720, y / 20, y)') UNION ALL SELECT * FROM alerts('if(i BETWEEN 700 AND 950, y / 20, y)')
----
2025-01-30 04:00:00 spike
2025-01-30 04:00:00 spike

-- A value that sticks is an anomaly for as long as it stays.
SELECT count(*), count(DISTINCT event_start), min(kind), max(kind), min(message)
FROM scan(with_values('if(i >= 900, 100, y)'), n := 290) WHERE is_anomaly
----
290 | 1 | stuck | stuck | the value has not changed since 2025-02-07 12:00:00

-- Zeros that the series often has are not stuck, and a count that is sometimes 1 may be 1.
SELECT * FROM alerts('if(i % 24 < 14, 0, y)') UNION ALL SELECT * FROM alerts('if((i * i * 7919) % 10007 < 300, 1, 0)')
----
NULL
NULL

-- The score says where the value is in its range.
SELECT count(*) FILTER (WHERE is_anomaly), bool_and(is_anomaly = (actual NOT BETWEEN lower AND upper)),
  bool_and(abs(score - (actual - expected) / if(actual > expected, upper - expected, expected - lower)) < 1e-9)
FROM scan(with_values('y + CASE i WHEN 900 THEN 30 WHEN 1000 THEN -30 ELSE 0 END'))
----
2 | true | true

SELECT * FROM alerts('y + CASE i WHEN 900 THEN 30 WHEN 1000 THEN -60 ELSE 0 END', way := 'up')
UNION ALL SELECT * FROM alerts('y + CASE i WHEN 900 THEN 30 WHEN 1000 THEN -60 ELSE 0 END', way := 'down')
UNION ALL SELECT * FROM alerts('y + CASE i WHEN 900 THEN 30 WHEN 1000 THEN -60 ELSE 0 END', nearest := 45)
UNION ALL SELECT * FROM alerts('if(i >= 900, 0, y)', way := 'up') UNION ALL SELECT * FROM alerts('if(i >= 900, 0, y)', nearest := 500)
----
2025-02-07 12:00:00 spike
2025-02-11 16:00:00 spike
2025-02-11 16:00:00 spike
NULL
NULL

-- The end of an outage does not page someone who watches only for rises.
SELECT * FROM alerts('if(i BETWEEN 900 AND 1000, y / 20, y)', way := 'up')
----
NULL

SELECT count(lower), count(upper), min(score) FROM scan('calm', way := 'up')
----
0 | 600 | 0.0

-- The least sensitivity doubles the range, and the most halves it.
SELECT round(max((a.upper - a.expected) / (b.upper - b.expected)), 2), round(min((c.upper - c.expected) / (b.upper - b.expected)), 2)
FROM scan('calm', sense := 0) a JOIN scan('calm') b USING (ts) JOIN scan('calm', sense := 1) c USING (ts)
----
2.0 | 0.5

-- A silence has a row where it became too long, and while it lasts, one at as_of.
SELECT ts, actual, round(score, 1), event_start, kind, message FROM scan('calm', n := 2, up_to := '2025-02-20 08:30')
----
2025-02-20 02:00:00 | NULL | 1.5 | 2025-02-20 02:00:00 | silent | there has been no value since 2025-02-19 23:00:00
2025-02-20 08:00:00 | NULL | 4.5 | 2025-02-20 02:00:00 | silent | there has been no value since 2025-02-19 23:00:00

SELECT ts, is_anomaly FROM scan('calm', n := 1, up_to := '2025-02-20 01:59')
----
2025-02-19 23:00:00 | false

-- Later it is still there. NULLs are no values, and one that gets through does not end the outage.
SELECT * FROM alerts('if(i BETWEEN 900 AND 940 AND i <> 920, NULL, y)')
----
2025-02-07 14:00:00 silent

SELECT kind FROM scan(with_values('if(i = 1199, ''inf''::FLOAT8, y)'), n := 1, up_to := '2025-02-21')
----
silent

-- A shop's nights and weekends are no silence, but its absent Monday morning is.
CREATE TABLE shop AS SELECT t, y FROM calm WHERE hour(t) BETWEEN 9 AND 17 AND isodow(t::DATE) <= 5 AND t < '2025-02-15'

SELECT count(*) FILTER (WHERE is_anomaly) FROM scan('shop', n := 200, up_to := '2025-02-17 09:30')
UNION ALL SELECT count(*) FILTER (WHERE kind = 'silent') FROM scan('shop', n := 200, up_to := '2025-02-17 11:00')
----
0
1

-- A nightly job is normal, though the model reads too few minutes to foresee it. At noon it is not.
SELECT string_agg(ts::VARCHAR, ', ') FROM scan('SELECT TIMESTAMP ''2025-01-01'' + to_minutes(i) AS t,
  (i * i * 7919) % 10007 / 2500.0 + if(i % 1440 BETWEEN 120 AND 140 OR i = 6480, 50, 0) AS y FROM range(7200) r(i)', n := 4320)
WHERE ts = event_start AND abs(score) > 2
----
2025-01-05 12:00:00

-- A job that has been punctual is missed when it does not run.
SELECT string_agg(ts::VARCHAR, ', ') FROM scan('SELECT TIMESTAMP ''2025-01-01'' + to_minutes(i) AS t,
  (i * i * 7919) % 10007 / 2500.0 + if(i % 1440 BETWEEN 120 AND 150 AND i < 8640, 50, 0) AS y FROM range(9000) r(i)', n := 1000)
WHERE ts = event_start
----
2025-01-07 02:05:00

-- A health check that has had blips still alerts when it stays down.
SELECT * FROM alerts('if(i IN (100, 101, 300, 301, 302) OR i >= 1150, 0, 1)')
----
2025-02-18 00:00:00 shift

-- Each of five outages is one alert.
SELECT count(*), count(*) FILTER (WHERE actual < 10) FROM scan('SELECT TIMESTAMP ''2025-01-01'' + to_minutes(5 * i) AS t,
  (i * i * 7919) % 10007 / 2500.0 + if(i > 2000 AND i % 410 < 40, 0, 100) AS y FROM range(4000) r(i)', n := 2000) WHERE ts = event_start
----
5 | 5

-- A job that asks each minute gets a bucket once, when it is finished.
CREATE MACRO run_at(minute) AS TABLE SELECT count(*) FILTER (WHERE ts = event_start) FROM ainode.detect_anomalies(
  'SELECT t + to_minutes(m) AS t, y + if(i = 1000, 50, 0) AS y FROM calm, range(0, 3) r(m)', time_col => 't', value_col => 'y', freq => '1 hour', duplicates => 'sum',
  since => TIMESTAMP '2025-02-11 16:00:00.001' + to_minutes(minute - 1), as_of => TIMESTAMP '2025-02-11 16:00' + to_minutes(minute))

SELECT * FROM run_at(59) UNION ALL SELECT * FROM run_at(60) UNION ALL SELECT * FROM run_at(61)
----
0
1
0

-- A new metric's first morning is no incident.
SELECT count(*) FILTER (WHERE is_anomaly), count(*) FILTER (WHERE status = 'too_short') FROM scan('SELECT TIMESTAMP ''2025-01-01'' + to_minutes(5 * i) AS t,
  (i * i * 7919) % 10007 / 2500.0 - 40 * cos(i * pi() / 144) AS y FROM range(280) r(i)')
----
0 | 12

-- Rows are judged at their own times, however irregular.
CREATE TABLE irregular AS SELECT t + to_seconds((i * i * 7919) % 3400) AS t, 100 + (i * i * 104729) % 10007 / 2500.0 + if(i = 1001, 50, 0) AS y
FROM calm WHERE (i * i * 31 + i) % 7 <> 3 OR i = 1001

SELECT count(*), count(t), count(*) FILTER (WHERE status = 'ok'), max(actual) FILTER (WHERE ts = event_start) > 150
FROM scan('irregular') s LEFT JOIN irregular ON t = ts
----
600 | 600 | 600 | true

-- A bad row costs only its own verdict.
CREATE TABLE faulty AS SELECT t, if(i = 1197, 'inf'::FLOAT8, y) AS y FROM calm UNION ALL SELECT t, y + 1 FROM calm WHERE i = 1198

SELECT hour(ts), is_anomaly, status, message FROM scan('faulty', n := 3)
UNION ALL SELECT hour(ts), is_anomaly, status, message FROM scan('faulty', n := 2, twice := 'error')
----
21 | NULL | bad_value | the value is infinite; replace it with NULL
22 | false | ok | rows with different values are averaged, so check id_cols or set duplicates
23 | false | ok | NULL
22 | NULL | duplicate_time | the rows of this step differ; set duplicates
23 | false | ok | NULL

-- With freq the points are buckets, and where events are counted, an empty one is 0.
SELECT ts, actual, kind FROM ainode.detect_anomalies('SELECT t, y FROM calm WHERE i NOT BETWEEN 1152 AND 1175', time_col => 't', value_col => 'y',
  freq => '1 day', duplicates => 'sum', last_n => 10) WHERE is_anomaly
----
2025-02-18 00:00:00 | 0.0 | spike

-- Integers that spell dates have no gap at the end of a month.
SELECT count(*), count(kind) FROM scan('SELECT a * 100 + m AS t, m AS y FROM range(2021, 2026) p(a), range(1, 13) q(m)', n := 30)
----
30 | 0

-- A promotion that is known in advance is no anomaly.
-- needs chronos-2
SELECT count(*) FILTER (WHERE is_anomaly), avg(abs(actual - expected)) < 5 FROM ainode.detect_anomalies(
  'SELECT t, (i * i * 7919) % 10007 < 2500 AS promo, y + if((i * i * 7919) % 10007 < 2500, 60, 0) AS y FROM calm WHERE i < 600',
  time_col => 't', value_col => 'y', last_n => 100, future_covariate_cols => ARRAY['promo'], model => 'chronos-2')
----
0 | true

SELECT ts, status FROM ainode.detect_anomalies('calm', time_col => 't', value_col => 'y', since => '2026-01-01')
----
NULL | no_data

SELECT * FROM ainode.detect_anomalies('calm', time_col => 't', value_col => 'y')
---- error
give either last_n

SELECT * FROM scan('calm', sense := 1.5)
---- error
sensitivity must be from 0 to 1

SELECT * FROM scan('calm', nearest := -1)
---- error
min_deviation must be at least 0

SELECT * FROM scan('calm', way := 'above')
---- error
direction must be one of 'both', 'up', 'down'

SELECT * FROM ainode.forecast('calm', time_col => 't', value_col => 'y', horizon => 1, sensitivity => 0.5)
---- error
forecast takes no sensitivity; detect_anomalies does
