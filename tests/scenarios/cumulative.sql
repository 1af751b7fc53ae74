-- needs chronos-2

CREATE MACRO noise(seed) AS (sin(seed * 12.9898) * 43758.5453 - floor(sin(seed * 12.9898) * 43758.5453) - 0.5);
-- The steps of the first are independent, and the errors of the second pile up.
CREATE TABLE demand AS
SELECT 'steady' AS item, t, 100 + 30 * noise(t) AS y FROM range(400) a(t)
UNION ALL SELECT 'wandering', t, 500 + sum(10 * noise(t + 1000)) OVER (ORDER BY t) FROM range(400) a(t)
UNION ALL SELECT 'slow', t, (noise(t + 2000) > 0.42)::INT FROM range(400) a(t)
UNION ALL SELECT 'counted', t, round(8 + 10 * noise(t + 3000)) FROM range(400) a(t);
CREATE MACRO ahead(totalled, chosen := 'chronos-2') AS TABLE
SELECT item, step, forecast, mean, lower, upper, quantiles[1] AS high, status, message FROM ainode.forecast('demand', time_col => 't', value_col => 'y',
  id_cols => ARRAY['item'], horizon => 25, quantiles => ARRAY[0.95], cumulative => totalled, model => chosen);
CREATE TABLE totals AS SELECT * FROM ahead(true);
CREATE TABLE steps AS SELECT * FROM ahead(false)

-- The mean is the sum of the means, and the first step is its own total.
SELECT count(*), count(*) FILTER (WHERE a.step = 1 AND a.forecast = b.forecast AND a.high = b.high AND item IN ('steady', 'wandering'))
FROM totals a JOIN (SELECT item, step, forecast, high, sum(mean) OVER (PARTITION BY item ORDER BY step) AS mean FROM steps) b USING (item, step)
WHERE abs(a.mean - b.mean) < 1e-9 AND a.status = 'ok'
----
100 | 2

-- Over 25 independent steps, the band is a fifth of the sum of the bands. A wandering level leaves most of that.
SELECT item, (upper - lower) / summed BETWEEN 0.17 AND 0.3, (upper - lower) / summed > 0.6 FROM totals
JOIN (SELECT item, sum(upper - lower) AS summed FROM steps GROUP BY item) b USING (item) WHERE step = 25 AND item IN ('steady', 'wandering') ORDER BY 1
----
steady | true | false
wandering | false | true

-- Counts stay counts, and no quantile falls or crosses another.
SELECT item, bool_and(forecast = round(forecast) AND lower = round(lower) AND high = round(high)),
  bool_and(0 <= lower AND lower <= forecast AND forecast <= upper AND upper <= high AND high >= before)
FROM (SELECT *, lag(high, 1, 0::FLOAT8) OVER (PARTITION BY item ORDER BY step) AS before FROM totals) s GROUP BY 1 ORDER BY 1
----
counted | true | true
slow | true | true
steady | false | true
wandering | false | true

-- A slow seller's medians add up to nothing. It sells about 2 in 25 steps.
SELECT forecast BETWEEN 1 AND 3, high BETWEEN 4 AND 7, (SELECT sum(forecast) < 0.5 FROM steps WHERE item = 'slow') FROM totals WHERE item = 'slow' AND step = 25
UNION ALL SELECT forecast BETWEEN 1 AND 3, high BETWEEN 4 AND 7, true FROM ahead(true, 'imapa') WHERE item = 'slow' AND step = 25
----
true | true | true
true | true | true

-- The unit in which a slow seller is measured does not matter.
SELECT count(*) FROM totals a JOIN ainode.forecast('SELECT t, 2.5 * y AS y FROM demand WHERE item = ''slow''', time_col => 't', value_col => 'y', horizon => 25,
  quantiles => ARRAY[0.95], cumulative => true, model => 'chronos-2') b USING (step) WHERE item = 'slow' AND abs(b.quantiles[1] / 2.5 - high) <= 1
----
25

-- In a backtest, actual is a total too. It has the steps of a gap, and is unknown after a missing value.
CREATE MACRO tested(source, skipped) AS TABLE SELECT * FROM ainode.backtest(source, time_col => 't', value_col => 'y', horizon => 5 - skipped, gap => skipped,
  windows => 2, stride => 5, cumulative => true, model => 'naive')

SELECT cutoff, step, actual::INT FROM tested('SELECT t, CASE WHEN t <> 38 THEN t END AS y FROM range(40) a(t)', 2) ORDER BY 1, 2
----
29 | 3 | 93
29 | 4 | 126
29 | 5 | 160
34 | 3 | 108
34 | 4 | NULL
34 | 5 | NULL

-- Nothing after a cut-off moves its window.
SELECT count(*) FROM tested('SELECT * FROM demand WHERE item = ''steady''', 0) a
JOIN ainode.forecast('SELECT * FROM demand WHERE item = ''steady'' AND t < 390', time_col => 't', value_col => 'y', horizon => 5, cumulative => true, model => 'naive') b
USING (ts, forecast, lower, upper)
----
5

-- evaluate scores the totals, beside those of seasonal naive.
SELECT abs(mase / baseline_mase - 1) < 0.01, abs(mae - (SELECT avg(abs(forecast - actual)) FROM tested('SELECT * FROM demand WHERE item = ''steady''', 0))) < 1e-9
FROM ainode.evaluate('SELECT * FROM demand WHERE item = ''steady''', time_col => 't', value_col => 'y', horizon => 5, windows => 2, cumulative => true, model => 'naive')
----
true | true

-- Bounds are those of one step.
SELECT min(lower / step) >= 95, max(upper / step) <= 101, max(upper) > 900 FROM ainode.forecast('SELECT * FROM demand WHERE item = ''steady''',
  time_col => 't', value_col => 'y', horizon => 10, cumulative => true, min_value => 95, max_value => 101)
----
true | true | true

SELECT status, message, lower < upper FROM ainode.forecast('SELECT * FROM demand WHERE item = ''steady'' AND t < 4', time_col => 't', value_col => 'y',
  horizon => 6, cumulative => true, model => 'naive') WHERE step = 6
----
ok | the history is too short to show how the steps go together | true

-- A fallback is a total too.
SELECT status, mean::INT FROM ainode.forecast('SELECT t, 7 AS y FROM range(2) a(t)', time_col => 't', value_col => 'y', horizon => 3, cumulative => true,
  on_error => 'fallback', min_value => -100) WHERE step = 3
----
fallback | 21

SELECT status FROM ainode.forecast('SELECT t, 1e308::FLOAT8 AS y FROM range(40) a(t)', time_col => 't', value_col => 'y', horizon => 3, cumulative => true)
----
failed

SELECT * FROM ainode.detect_anomalies('demand', time_col => 't', value_col => 'y', last_n => 1, cumulative => true)
---- error
detect_anomalies takes no cumulative
