-- A counter that is read each hour, and restarts from 0 just after the readings 200 and 340.
CREATE TABLE hours AS SELECT i, TIMESTAMP '2025-01-01' + to_hours(i) AS t, round(100 + 50 * sin(i * pi() / 12) + (i * i * 7919) % 10007 / 1000.0) AS rise FROM range(400) r(i);
CREATE TABLE readings AS SELECT i, t, sum(rise) OVER (PARTITION BY i > 200, i > 340 ORDER BY i) AS y FROM hours;
CREATE TABLE increases AS SELECT t, if(i > 0, rise, NULL) AS y FROM hours;
CREATE MACRO steps(source, step_text := NULL, twice := NULL) AS TABLE SELECT string_agg(coalesce(round(actual)::INTEGER::VARCHAR, status), ' ' ORDER BY ts)
FROM ainode.detect_anomalies(source, time_col => 't', value_col => 'y', counter => true, last_n => 99, level => 0.8, model => 'naive',
  freq => step_text, duplicates => twice);
CREATE MACRO of_values(list) AS 'SELECT * FROM (VALUES ' || list || ') v(t, y)'

-- Every function reads the increases.
SELECT count(*), max(abs(a.forecast - b.forecast)) < 0.01, min(a.message)
FROM ainode.forecast('readings', time_col => 't', value_col => 'y', horizon => 24, counter => true) a
JOIN ainode.forecast('increases', time_col => 't', value_col => 'y', horizon => 24) b USING (ts)
----
24 | true | the counter has 2 resets, the last at 2025-01-15 05:00:00

SELECT count(*), bool_and(actual = y), count(*) FILTER (WHERE message LIKE '%1 reset,%')
FROM ainode.backtest('readings', time_col => 't', value_col => 'y', horizon => 24, windows => 4, counter => true) b JOIN increases ON t = ts
----
96 | true | 48

SELECT abs(a.mase - b.mase) < 1e-3 FROM ainode.evaluate('readings', time_col => 't', value_col => 'y', horizon => 24, counter => true) a,
  ainode.evaluate('increases', time_col => 't', value_col => 'y', horizon => 24) b
----
true

SELECT points, status FROM ainode.inspect('readings', time_col => 't', value_col => 'y', counter => true)
----
399 | ok

SELECT forecast FROM ainode.forecast_values(ARRAY[10, 17, 24, 31, 7, 14], horizon => 1, counter => true, model => 'naive')
----
7.0

SELECT count(*), bool_and(actual = y), count(kind), max(message)
FROM ainode.detect_anomalies('readings', time_col => 't', value_col => 'y', last_n => 300, counter => true) d JOIN increases ON t = ts
----
300 | true | 0 | the counter was reset

-- Neither a restart just before a reading, nor lost readings, are a change of its rate. A burst is.
SELECT string_agg(ts::VARCHAR, ', ') FROM ainode.detect_anomalies('SELECT t, y - if(i > 340, (SELECT y FROM readings WHERE i = 341), 0)
  + if(i >= 380, 500, 0) AS y FROM readings WHERE i <> 300', time_col => 't', value_col => 'y', last_n => 200, counter => true) WHERE is_anomaly
----
2025-01-16 20:00:00

-- A restart; a gap; a replica that lags; a failed request that was stored as 0; a resent row;
-- two failed requests; a tiny fall after a burst; and a restart from a low count.
SELECT * FROM steps(of_values('(1, 50), (2, 60), (3, 70), (4, 4), (5, 14)'))
UNION ALL SELECT * FROM steps(of_values('(1, 0), (2, 10), (3, NULL), (5, 40), (6, 50)'), '1')
UNION ALL SELECT * FROM steps(of_values('(1, 9000), (2, 9010), (3, 9008), (4, 9030), (5, 9040)'))
UNION ALL SELECT * FROM steps(of_values('(1, 9000), (2, 9010), (3, 0), (4, 9030), (5, 9040)'))
UNION ALL SELECT * FROM steps(of_values('(1, 0), (2, 10), (2, 10), (3, 20), (4, 30)'))
UNION ALL SELECT * FROM steps(of_values('(1, 9000), (2, 9010), (3, 0), (4, 0), (5, 9040)'))
UNION ALL SELECT * FROM steps(of_values('(1, 5000), (2, 6000), (3, 6010), (4, 6009), (5, 6022)'))
UNION ALL SELECT * FROM steps(of_values('(1, 1), (2, 1), (3, 0), (4, 1)'))
----
10 10 4 10
10 10 10
10 0 20 10
10 0 20 10
10 10 10
10 0 0 30
1000 10 0 12
0 0 1

-- A weekend is one step of a counter that is read on working days.
SELECT min(actual), max(actual) FROM ainode.detect_anomalies('SELECT DATE ''2025-01-06'' + (i + 2 * floor(i / 5.0))::INTEGER AS t, 100 * i AS y FROM range(60) r(i)',
  time_col => 't', value_col => 'y', last_n => 20, counter => true)
----
100.0 | 100.0

-- In buckets, the increases add up.
SELECT count(*), bool_and(actual = (SELECT sum(y) FROM increases WHERE t::DATE = ts::DATE))
FROM ainode.backtest('readings', time_col => 't', value_col => 'y', horizon => 9, freq => '1 day', duplicates => 'sum', counter => true, model => 'naive')
----
9 | true

SELECT status FROM ainode.inspect(of_values('(1, 0), (2, 10), (2, 500), (3, 20), (4, 30)'), time_col => 't', value_col => 'y', counter => true)
----
duplicate_time

SELECT * FROM steps('readings', '1 day', 'count')
---- error
use 'sum' to add up its increases
