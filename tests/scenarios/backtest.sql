CREATE TABLE months AS SELECT last_day(DATE '2022-01-01' + to_months(i)) AS t, 100.0 + i AS y FROM range(26) r(i)

SELECT cutoff, ts, step, forecast, actual FROM ainode.backtest('months', time_col => 't', value_col => 'y',
  horizon => 2, windows => 2, stride => 3, model => 'naive')
----
2023-09-30 | 2023-10-31 | 1 | 120.0 | 121.0
2023-09-30 | 2023-11-30 | 2 | 120.0 | 122.0
2023-12-31 | 2024-01-31 | 1 | 123.0 | 124.0
2023-12-31 | 2024-02-29 | 2 | 123.0 | 125.0

-- A window is the forecast that as_of gives.
SELECT count(*) FROM (
  SELECT ts, round(forecast, 3), round(lower, 3) FROM ainode.backtest('months', time_col => 't', value_col => 'y', horizon => 3, windows => 4)
  INTERSECT
  SELECT ts, round(forecast, 3), round(lower, 3) FROM ainode.forecast('months', time_col => 't', value_col => 'y', horizon => 3, as_of => '2023-08-31')) s
----
3

-- Each window gives all its steps or one row.
CREATE TABLE ages AS SELECT id, t, t AS y FROM range(30) r(t), (VALUES ('old', 0), ('young', 17), ('new', 28)) k(id, born) WHERE t >= born

SELECT id, cutoff, status, count(*), count(forecast), count(actual) FROM ainode.backtest('ages', time_col => 't',
  value_col => 'y', id_cols => ARRAY['id'], horizon => 5, windows => 3, model => 'naive') GROUP BY 1, 2, 3 ORDER BY 1, 2
----
new | 14 | too_short | 1 | 0 | 0
new | 19 | too_short | 1 | 0 | 0
new | 24 | too_short | 1 | 0 | 0
old | 14 | ok | 5 | 5 | 5
old | 19 | ok | 5 | 5 | 5
old | 24 | ok | 5 | 5 | 5
young | 14 | too_short | 1 | 0 | 0
young | 19 | ok | 5 | 5 | 5
young | 24 | ok | 5 | 5 | 5

SELECT * FROM ainode.backtest('SELECT * FROM ages WHERE id = ''young''', time_col => 't', value_col => 'y', id_cols => ARRAY['id'],
  horizon => 5, windows => 3, on_error => 'fail')
---- error
series id = young is too_short at the cut-off 14

-- Neither a line through a gap, nor the step, is taken from beyond the cut-off.
SELECT forecast, actual FROM ainode.backtest('SELECT t, t * t AS y FROM range(10) r(t) WHERE t NOT IN (6, 7, 8)',
  time_col => 't', value_col => 'y', horizon => 2, fill => 'linear', model => 'naive')
----
25.0 | NULL
25.0 | 81.0

SELECT cutoff, freq, ts, actual FROM ainode.backtest('SELECT t, t AS y FROM range(31) r(t) WHERE t % 2 = 0 OR t > 10',
  time_col => 't', value_col => 'y', horizon => 2, windows => 2, stride => 18, model => 'naive')
----
10 | 2 | 12 | 12.0
10 | 2 | 14 | 14.0
28 | 1 | 29 | 29.0
28 | 1 | 30 | 30.0

-- Windows share the series' buckets, also across a clock change.
SELECT count(*), min(forecast), min(actual) FROM ainode.backtest(
  'SELECT TIMESTAMPTZ ''2025-10-19 23:00:00+00'' + to_hours(i) AS t, 1 AS y FROM range(168) r(i)', time_col => 't', value_col => 'y',
  horizon => 2, windows => 4, freq => '6 hours', duplicates => 'sum', timezone => 'Europe/Berlin', model => 'naive')
----
8 | 6.0 | 6.0

-- A bad value spoils only the windows that see it.
SELECT cutoff, status, actual, message FROM ainode.backtest('SELECT t, if(t = 8, ''inf''::FLOAT8, 100 - t) AS y FROM range(10) r(t)',
  time_col => 't', value_col => 'y', horizon => 1, windows => 3, model => 'naive')
----
6 | ok | 93.0 | NULL
7 | ok | NULL | the actual at 8 is left out as bad_value
8 | bad_value | NULL | the value is infinite at 8; replace it with NULL

-- More windows than the node holds requests for at once.
SELECT count(DISTINCT cutoff), count(forecast) FROM ainode.backtest('SELECT t, sin(t) AS y FROM range(3000) r(t)',
  time_col => 't', value_col => 'y', horizon => 1, windows => 1200)
----
1200 | 1200

SELECT * FROM ainode.forecast('months', time_col => 't', value_col => 'y', horizon => 2, windows => 2)
---- error
forecast takes no windows; backtest and evaluate do

SELECT * FROM ainode.backtest('months', time_col => 't', value_col => 'y', horizon => 10000, windows => 10000)
---- error
ask for fewer windows
