-- With a level, detect_anomalies tests each point against the prediction interval of its own forecast.

CREATE TABLE load AS SELECT TIMESTAMP '2025-01-01' + to_hours(i) AS t,
  50 + 10 * sin(i * pi() / 12) + (i * i * 31 % 17) / 8.0 + CASE i WHEN 390 THEN 40 WHEN 396 THEN -40 ELSE 0 END AS y
FROM range(400) r(i) WHERE i <> 393

SELECT ts, sign(score)::INTEGER FROM ainode.detect_anomalies('load', time_col => 't', value_col => 'y', last_n => 12, level => 0.98, model => 'seasonal-naive')
WHERE is_anomaly
----
2025-01-17 06:00:00 | 1
2025-01-17 12:00:00 | -1

SELECT count(*), bool_and(is_anomaly = (actual NOT BETWEEN lower AND upper)), bool_and(is_anomaly = (abs(score) > 1)),
  array_agg(hour(ts) ORDER BY ts) FILTER (WHERE abs(actual - expected) > 30 AND is_anomaly)
FROM ainode.detect_anomalies('load', time_col => 't', value_col => 'y', since => '2025-01-17', level => 0.98)
----
15 | true | true | [6, 12]

-- A point is judged from earlier ones only.
CREATE MACRO judged(source) AS TABLE SELECT ts, round(expected, 3) AS expected, round(upper, 3) AS upper
FROM ainode.detect_anomalies(source, time_col => 't', value_col => 'y', since => '2025-01-17', level => 0.98)

SELECT max(hour(ts)) FROM (SELECT * FROM judged('load') INTERSECT SELECT * FROM judged('SELECT t, if(t >= ''2025-01-17 03:00'', 0, y) AS y FROM load')) s
----
3

-- Points with too little before them say so. After a constant, any change stands out.
SELECT ts, actual, is_anomaly, isfinite(score), status FROM ainode.detect_anomalies(
  'SELECT t, (t = 4)::INTEGER AS y FROM range(5) r(t)', time_col => 't', value_col => 'y', last_n => 3, level => 0.98)
----
2 | 0.0 | NULL | NULL | too_short
3 | 0.0 | false | true | ok
4 | 1.0 | true | true | ok

-- Where absent rows mean zero, an outage is judged too.
SELECT ts, actual, is_anomaly FROM ainode.detect_anomalies('SELECT t, 100 + t % 3 AS y FROM range(50) r(t)',
  time_col => 't', value_col => 'y', last_n => 1, level => 0.98, freq => '1', fill => 'zero', as_of => 50)
----
50 | 0.0 | true

-- A first Saturday is not judged by Monday's forecast.
SELECT ts, is_anomaly, status FROM ainode.detect_anomalies('SELECT DATE ''2025-01-06'' + i::INTEGER AS t, i AS y
  FROM range(20) r(i) WHERE i % 7 < 5 OR i = 19', time_col => 't', value_col => 'y', last_n => 1, level => 0.98)
----
2025-01-25 | NULL | irregular

SELECT ts, status FROM ainode.detect_anomalies('load', time_col => 't', value_col => 'y', since => '2026-01-01', level => 0.98)
----
NULL | no_data

SELECT count(*), count(event_start), count(kind) FROM ainode.detect_anomalies('load', time_col => 't', value_col => 'y', last_n => 12, level => 0.5)
----
12 | 0 | 0

SELECT * FROM ainode.detect_anomalies('load', time_col => 't', value_col => 'y', last_n => 1, level => 0.9, direction => 'up')
---- error
leave out level

-- The model is refused before it is downloaded.
SELECT * FROM ainode.detect_anomalies('load', time_col => 't', value_col => 'y', last_n => 1, level => 0.9, model => 'timer')
---- error
needs an interval
