CREATE TABLE line AS SELECT t, 10 * t AS y FROM range(1, 21) r(t)

-- The steps of the gap are forecast, but neither returned nor scored. Windows still follow each other.
SELECT cutoff, ts, step, forecast, actual FROM ainode.backtest('line', time_col => 't', value_col => 'y',
  horizon => 2, windows => 2, gap => 3, model => 'naive')
----
13 | 17 | 4 | 130.0 | 170.0
13 | 18 | 5 | 130.0 | 180.0
15 | 19 | 4 | 150.0 | 190.0
15 | 20 | 5 | 150.0 | 200.0

SELECT points, mae, mase, baseline_mase FROM ainode.evaluate('line', time_col => 't', value_col => 'y',
  horizon => 2, windows => 2, gap => 3, model => 'naive')
----
4 | 45.0 | 4.5 | 4.5

SELECT step FROM ainode.backtest('line', time_col => 't', value_col => 'y', horizon => 1, gap => 0, model => 'naive')
----
1

SELECT * FROM ainode.backtest('line', time_col => 't', value_col => 'y', horizon => 1, gap => -1)
---- error
gap must be at least 0

SELECT * FROM ainode.forecast('line', time_col => 't', value_col => 'y', horizon => 1, gap => 1)
---- error
forecast takes no gap

CREATE MACRO cutoffs(source, every, ahead := 1) AS TABLE
SELECT cutoff, status FROM ainode.backtest(source, time_col => 't', value_col => 'y', horizon => ahead, windows => 3,
  stride => every, timezone => 'Europe/Berlin', model => 'naive') WHERE coalesce(step, 1) = 1;
SET TIME ZONE 'Europe/Berlin';
CREATE TABLE hours AS SELECT TIMESTAMPTZ '2025-03-20 00:00:00+01' + n * INTERVAL '1 hour' AS t, n % 7 AS y FROM range(276) r(n);
CREATE TABLE days AS SELECT DATE '2024-10-01' + n::INTEGER AS t, n % 7 AS y FROM range(183) r(n)

-- Cut-offs keep their time of day when the clocks change.
SELECT cutoff FROM cutoffs('hours', '1 day')
----
2025-03-29 11:00:00+01
2025-03-30 11:00:00+02
2025-03-31 11:00:00+02

SELECT cutoff FROM cutoffs('days', INTERVAL '1 month')
----
2025-01-31
2025-02-28
2025-03-31

SELECT cutoff FROM cutoffs('days', 'business day')
----
2025-03-27
2025-03-28
2025-03-31

-- A closed day has no cut-off.
SELECT cutoff FROM cutoffs('SELECT t::TIMESTAMP AS t, y FROM hours WHERE extract(isodow FROM t) < 6 AND extract(hour FROM t) BETWEEN 9 AND 16', '1 day')
----
2025-03-27 11:00:00
2025-03-28 11:00:00
2025-03-31 11:00:00

-- A window before the series' start says so.
SELECT status FROM cutoffs('days', '4 months')
----
too_short
ok
ok

SELECT status FROM cutoffs('days', '1 hour') UNION ALL SELECT status FROM cutoffs('line', '1 day')
----
irregular
irregular

SELECT * FROM cutoffs('days', 'fortnightly')
---- error
stride must be a number of steps, or a duration such as '1 day'

SELECT * FROM ainode.forecast('days', time_col => 't', value_col => 'y', horizon => 1, stride => '1 day')
---- error
forecast takes no stride

-- only postgres
PREPARE untyped AS SELECT count(*) FROM ainode.backtest('days', time_col => 't', value_col => 'y', horizon => 1,
  windows => 2, stride => $1, model => 'naive')

-- only postgres
EXECUTE untyped(3)
----
2
