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
CREATE MACRO square_at(cut) AS (SELECT avg((a.y - b.y) ^ 2) FROM weekly a JOIN weekly b ON a.day = b.day + 7 WHERE a.day <= cut);
CREATE TABLE by_hand AS SELECT ARRAY[sum(abs(actual)), avg(abs(forecast - actual)), sqrt(avg((forecast - actual) ^ 2)),
  avg(abs(forecast - actual) / scale_at(cutoff)), sum(abs(forecast - actual)) / sum(abs(actual)),
  sum((SELECT avg(2 * greatest(i / 10.0 * (actual - quantiles[i]), (1 - i / 10.0) * (quantiles[i] - actual))) FROM range(1, 10) r(i)))
    / sum(abs(actual)),
  avg(forecast - actual), avg((actual BETWEEN lower AND upper)::INTEGER),
  (SELECT avg(abs(forecast - actual) / scale_at(cutoff)) FROM tested('seasonal-naive')),
  sum(abs(forecast - actual)),
  sum((SELECT avg(2 * greatest(i / 10.0 * (actual - quantiles[i]), (1 - i / 10.0) * (quantiles[i] - actual))) FROM range(1, 10) r(i))),
  avg(abs(forecast - actual) / abs(actual)), avg(mean - actual), sqrt(avg((mean - actual) ^ 2 / square_at(cutoff)))] AS scores
FROM tested('chronos-bolt-tiny')

SELECT windows, points, (SELECT sqrt(sum(coalesce(scores[i] - (ARRAY[sum_abs_actual, mae, rmse, mase, wape, wql, bias, coverage,
  baseline_mase, sum_abs_error, sum_quantile_loss, mape, mean_bias, rmsse])[i], 1) ^ 2)) FROM range(1, 15) r(i)) < 1e-4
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

SELECT windows, message FROM ainode.evaluate('SELECT * FROM weekly WHERE day NOT BETWEEN ''2025-02-10'' AND ''2025-02-14''',
  time_col => 'day', value_col => 'y', horizon => 5, windows => 3, model => 'naive')
----
2 | 1 of 3 windows are left out, since they have no actual value; the last value is at 2025-02-09

-- Pooled as docs/sql.md says, the errors of a series whose actuals are all 0 count too.
CREATE MACRO pooled(unit) AS TABLE
SELECT round(sum(sum_abs_error) / sum(sum_abs_actual), 6), round(sum(sum_quantile_loss) / sum(sum_abs_actual), 6)
FROM ainode.evaluate('SELECT id, i AS t, ' || unit || '::FLOAT8 * if(id = 1, 10, if(i < 36, 5, 0)) AS y FROM range(38) r(i), range(2) k(id)',
  time_col => 't', value_col => 'y', id_cols => ARRAY['id'], horizon => 2, model => 'naive')

SELECT * FROM pooled('1') UNION ALL SELECT * FROM pooled('1e300')
----
0.5 | 0.5
0.5 | 0.5

-- A key keeps its name where a score that came later has the same one.
SELECT mape, mape_result > 0 FROM ainode.evaluate('SELECT id AS mape, day, y FROM weekly', time_col => 'day', value_col => 'y',
  id_cols => ARRAY['mape'], horizon => 5)
----
weekly | true
