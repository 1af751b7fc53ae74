-- needs chronos-2
-- needs timesfm-2.5
-- reads cases/cases.md
-- The inputs that provoke faults reported of other forecasting tools, by their numbers there.

SET TimeZone = 'UTC';
CREATE MACRO file(number) AS '$SHARED/cases/' || number || '*.csv';
CREATE MACRO rows_of(number) AS 'FROM read_csv(''' || file(number) || ''')';
CREATE MACRO run(input, h := 2, m := 'chronos-2', step_text := NULL, zone := NULL, up_to := NULL, known := NULL,
  gaps := NULL, band := NULL, levels := NULL) AS TABLE
SELECT * FROM ainode.forecast(input, time_col => 'ts', value_col => 'y', id_cols => ARRAY['id'], horizon => h, model => m,
  freq => step_text, timezone => zone, as_of => up_to, future_covariate_cols => known, fill => gaps, level => band, quantiles => levels);
CREATE MACRO times(number, h := 2, step_text := NULL, zone := NULL) AS TABLE
SELECT string_agg(coalesce(ts::VARCHAR, status), ', ' ORDER BY id, step) FROM run(file(number), h := h, step_text := step_text, zone := zone);
CREATE MACRO counts(number, step_text := NULL) AS TABLE SELECT points, gaps, duplicates
FROM ainode.inspect(file(number), time_col => 'ts', value_col => 'y', id_cols => ARRAY['id'], freq => step_text)

SELECT * FROM counts('01', '1 month') UNION ALL SELECT * FROM counts('05') UNION ALL SELECT * FROM counts('07-j')
----
2 | 4 | 0
55 | 0 | 0
60 | 0 | 0

SELECT * FROM times('01', step_text := '1 month') UNION ALL SELECT * FROM times('02', 3) UNION ALL SELECT * FROM times('04')
UNION ALL SELECT * FROM times('05', zone := 'America/New_York') UNION ALL SELECT * FROM times('06', zone := 'Europe/Berlin')
UNION ALL SELECT * FROM times('07-j') UNION ALL SELECT * FROM times('07-i') UNION ALL SELECT * FROM times('23') UNION ALL SELECT * FROM times('23', step_text := '1 week')
----
too_short
2026-01-01, 2026-02-01, 2026-03-01
2024-02-29, 2024-03-31, 2018-03-01, 2018-06-01
2024-11-03 11:00:00+00, 2024-11-03 12:00:00+00
2025-03-29 23:00:00+00, 2025-03-30 22:00:00+00
2025-05-06 11:00:00, 2025-05-06 11:01:00
51, 52
2025-07-05, 2025-07-12, 2025-07-02, 2025-07-09
2025-07-05, 2025-07-12, 2025-07-02, 2025-07-09

SELECT cutoff, min(ts), max(ts), array_agg(actual::INTEGER ORDER BY ts) FROM ainode.backtest(file('03'), time_col => 'ts',
  value_col => 'y', id_cols => ARRAY['id'], horizon => 3, windows => 2, model => 'chronos-2') GROUP BY 1 ORDER BY 1
----
2025-06-01 | 2025-07-01 | 2025-09-01 | [131, 132, 133]
2025-09-01 | 2025-10-01 | 2025-12-01 | [134, 135, 136]

-- Files of two series that must give the same.
CREATE TABLE twins AS SELECT '08' AS number, * FROM run(file('08'), 7)
UNION ALL SELECT '12', * FROM run(file('12'), 3, up_to := '2017-06-01')
UNION ALL SELECT '28', * FROM run(file('28'), 7, step_text := '1 day', gaps := 'zero', up_to := '2025-03-31')

SELECT number, min(ts), count(*), max(abs(a.forecast - b.forecast)) < 1e-4
FROM twins a JOIN twins b USING (number, ts) WHERE a.id < b.id GROUP BY 1 ORDER BY 1
----
08 | 2025-03-03 | 7 | true
12 | 2017-07-01 | 3 | true
28 | 2025-04-01 | 7 | true

SELECT status, count(*), count(forecast), min(id) FROM run(file('10')) GROUP BY 1 ORDER BY 1
----
ok | 198 | 198 | s001
too_short | 1 | 0 | s057

SELECT * FROM ainode.forecast(file('10'), time_col => 'ts', value_col => 'y', id_cols => ARRAY['id'], horizon => 2, on_error => 'fail')
---- error
s057

SELECT status, forecast FROM run('SELECT id, ts, y::FLOAT8 AS y ' || rows_of('11'))
----
no_data | NULL

SELECT id, min(ts), max(abs(a.forecast - b.forecast)) < 1e-3 FROM run(file('13'), 7, known := ARRAY['promo']) a
JOIN (SELECT * FROM run('SELECT * ' || rows_of('13') || ' WHERE id = ''early''', 7, known := ARRAY['promo'])
  UNION ALL SELECT * FROM run('SELECT * ' || rows_of('13') || ' WHERE id = ''late''', 7, known := ARRAY['promo'])) b USING (id, ts) GROUP BY 1 ORDER BY 1
----
early | 2025-03-03 | true
late | 2025-03-17 | true

SELECT ts, a.status, abs(a.forecast - b.forecast) > 0.1 FROM run(file('14'), known := ARRAY['temp']) a
JOIN run('SELECT id, ts, y, if(y IS NULL, 5, temp) AS temp ' || rows_of('14'), known := ARRAY['temp']) b USING (ts) ORDER BY ts
----
2025-07-03 00:00:00 | ok | true
2025-07-03 01:00:00 | ok | true

SELECT DISTINCT b.lower < a.lower AND b.upper > a.upper, a.message, b.message LIKE 'extrapolated%'
FROM run(file('15'), m := 'chronos-bolt-tiny') a JOIN run(file('15'), m := 'chronos-bolt-tiny', band := 0.9) b USING (ts)
----
true | NULL | true

CREATE MACRO every_model(number) AS TABLE SELECT * FROM run(file(number), 3) UNION ALL SELECT * FROM run(file(number), 3, 'chronos-bolt-tiny')
UNION ALL SELECT * FROM run(file(number), 3, 'naive') UNION ALL SELECT * FROM run(file(number), 3, 'seasonal-naive')
UNION ALL SELECT * FROM run(file(number), 3, 'timesfm-2.5')

SELECT count(*) FROM every_model('16') WHERE lower < forecast AND forecast < upper AND isfinite(upper - lower)
UNION ALL SELECT count(*) FROM every_model('17') WHERE abs(forecast - 7) < 0.01 AND upper - lower < 0.1
----
15
15

WITH r AS MATERIALIZED (SELECT * FROM run(file('18'), 24))
SELECT max(abs(a.forecast - 1e9 - b.forecast)) < 0.001, min(b.forecast) < -0.5, max(b.forecast) > 0.5
FROM r a JOIN r b USING (ts) WHERE a.id = 'shifted' AND b.id = 'unit'
----
true | true | true

SELECT DISTINCT a.quantiles = b.quantiles, a.message FROM run(file('21'), m := 'chronos-bolt-tiny', levels := ARRAY[0.1::REAL, 0.2::REAL]) a
JOIN run(file('21'), m := 'chronos-bolt-tiny', levels := ARRAY[0.1, 0.2]) b USING (ts)
----
true | NULL

SELECT DISTINCT id, round(log10(forecast)) FROM run(file('22'), 3) ORDER BY 2
----
a | 1.0
B | 2.0
10 | 3.0
2 | 4.0

SELECT id, status, count(*), count(forecast), min(cutoff) FROM ainode.backtest(file('24'), time_col => 'ts', value_col => 'y',
  id_cols => ARRAY['id'], horizon => 7, windows => 3, model => 'naive') GROUP BY 1, 2 ORDER BY 1, 2
----
new | too_short | 3 | 0 | 2025-03-10
old | ok | 21 | 21 | 2025-03-10
young | ok | 14 | 14 | 2025-03-17
young | too_short | 1 | 0 | 2025-03-10

SELECT id, if(id = 'normal', NULL, ARRAY[mae, wape, mase]), isfinite(mae + wape + mase)
FROM ainode.evaluate(file('25'), time_col => 'ts', value_col => 'y', id_cols => ARRAY['id'], horizon => 7, model => 'naive')
----
dormant | [0.0, NULL, NULL] | NULL
normal | NULL | true
step | [3.0, 0.375, NULL] | NULL

SELECT id, status, count(forecast), min(ts), message FROM run(file('27'), 7, known := ARRAY['promo'])
GROUP BY id, status, message ORDER BY id
----
cut | ok | 7 | 2025-03-03 | covariate 'promo' is missing at steps 4-7
full | ok | 7 | 2025-03-03 | NULL
hole | ok | 7 | 2025-03-03 | covariate 'promo' is missing at steps 4

CREATE MACRO fitted(number, h, m, opts := NULL) AS TABLE SELECT * FROM ainode.forecast(file(number), time_col => 'ts', value_col => 'y',
  id_cols => ARRAY['id'], horizon => h, model => m, options => opts, on_error => 'fallback')

WITH r AS MATERIALIZED (SELECT * FROM fitted('08', 7, 'ets'))
SELECT count(*), bool_and(a.forecast = b.forecast), (array_agg(ts ORDER BY a.forecast DESC))[1], max(a.forecast) > 60
FROM r a JOIN r b USING (ts) WHERE a.id = 'absent' AND b.id = 'blank'
----
7 | true | 2025-03-08 | true

SELECT id, array_agg(ts ORDER BY ts), bool_and(isfinite(forecast)), bool_and(coalesce(message, '') LIKE '%less than a season%')
FROM fitted('09', 2, 'ets', '{"season": 52}') GROUP BY id ORDER BY id
----
long | [2025-07-07, 2025-07-14] | true | false
short | [2025-07-07, 2025-07-14] | true | true

SELECT count(*) FROM (SELECT * FROM fitted('26', 14, 'ets', '{"season": 7}') UNION ALL SELECT * FROM fitted('26', 14, 'theta', '{"season": 7}')
  UNION ALL SELECT * FROM fitted('26', 14, 'arima', '{"season": 7}') UNION ALL SELECT * FROM fitted('26', 14, 'stl', '{"season": 7}')) s
WHERE status = 'ok' AND forecast BETWEEN -5 AND 10 AND upper < 25 AND isfinite(lower)
----
56
