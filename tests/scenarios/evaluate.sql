CREATE TABLE t AS SELECT id, DATE '2025-01-01' + i::INTEGER AS day, CASE id
    WHEN 'weekly' THEN 20 + 3 * (i % 7) + i * i % 5 WHEN 'jump' THEN if(i < 46, 2, 8) WHEN 'asleep' THEN if(i < 20, i, 0) END AS y
FROM range(50) r(i), (VALUES ('weekly'), ('jump'), ('asleep'), ('empty')) k(id)

-- A zero denominator gives NULL.
SELECT id, windows, points, mae, rmse, mase IS NULL, wape, bias, status
FROM ainode.evaluate('SELECT * FROM t WHERE id <> ''weekly''', time_col => 'day', value_col => 'y', id_cols => ARRAY['id'], horizon => 4, model => 'naive')
----
asleep | 1 | 4 | 0.0 | 0.0 | false | NULL | 0.0 | ok
empty | 0 | 0 | NULL | NULL | true | NULL | NULL | no_data
jump | 1 | 4 | 6.0 | 6.0 | true | 0.75 | -6.0 | ok

-- The formulas of docs/sql.md, on the rows of a backtest.
CREATE VIEW weekly AS SELECT * FROM t WHERE id = 'weekly';
CREATE MACRO tested(name) AS TABLE SELECT * FROM ainode.backtest('weekly', time_col => 'day', value_col => 'y', horizon => 5,
  windows => 3, level => 0.6, model => name, quantiles => ARRAY[0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]);
CREATE MACRO scale_at(cut) AS (SELECT avg(abs(a.y - b.y)) FROM weekly a JOIN weekly b ON a.day = b.day + 7 WHERE a.day <= cut);
CREATE TABLE by_hand AS SELECT ARRAY[sum(abs(actual)), avg(abs(forecast - actual)), sqrt(avg((forecast - actual) ^ 2)),
  avg(abs(forecast - actual) / scale_at(cutoff)), sum(abs(forecast - actual)) / sum(abs(actual)),
  sum((SELECT avg(2 * greatest(i / 10.0 * (actual - quantiles[i]), (1 - i / 10.0) * (quantiles[i] - actual))) FROM range(1, 10) r(i)))
    / sum(abs(actual)),
  avg(forecast - actual), avg((actual BETWEEN lower AND upper)::INTEGER),
  (SELECT avg(abs(forecast - actual) / scale_at(cutoff)) FROM tested('seasonal-naive'))] AS scores
FROM tested('chronos-bolt-tiny')

SELECT windows, points, (SELECT sqrt(sum(coalesce(scores[i] - (ARRAY[sum_abs_actual, mae, rmse, mase, wape, wql, bias, coverage,
  baseline_mase])[i], 1) ^ 2)) FROM range(1, 10) r(i)) < 1e-4
FROM ainode.evaluate('weekly', time_col => 'day', value_col => 'y', horizon => 5, windows => 3, level => 0.6), by_hand
----
3 | 15 | true

SELECT mase = baseline_mase FROM ainode.evaluate('weekly', time_col => 'day', value_col => 'y', horizon => 5,
  model => 'naive', options => '{"season": 1}')
----
true

SELECT windows, status, message FROM ainode.evaluate('weekly', time_col => 'day', value_col => 'y', horizon => 12, windows => 5)
----
3 | ok | 2 of 5 windows are left out, the last as too_short: a forecast needs 3 values, and the history has 2
