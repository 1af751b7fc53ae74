-- needs chronos-2
-- What is set right in a model's numbers, and what `message` tells of the input.

CREATE MACRO run(source, h, m := 'chronos-2', as_is := NULL, low_end := NULL, high_end := NULL) AS TABLE
SELECT * FROM ainode.forecast(source, time_col => 't', value_col => 'y', horizon => h, model => m, raw => as_is,
  min_value => low_end, max_value => high_end);
CREATE VIEW spike AS SELECT i AS t, if(i = 13, 20, 0) AS y FROM range(14) r(i)

-- One order does not make a month of demand, as it does in the model's own tail.
SELECT sum(mean) BETWEEN 10 AND 200 FROM ainode.forecast_values(ARRAY[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 20], horizon => 28, model => 'chronos-2')
UNION ALL SELECT sum(mean) BETWEEN 10 AND 200 FROM run('spike', 28, 'chronos-bolt-tiny')
UNION ALL SELECT sum(mean) > 1500 FROM run('spike', 28, as_is := true)
----
true
true
true

SELECT min(message) LIKE '%the history is short or spiky, so mean is drawn towards its level%' FROM run('spike', 28)
----
true

-- After one accident, a series that sells 12 a day stays within twice that. Raw, it gets 562.
CREATE VIEW accident AS SELECT i AS t, if(i = 3, 5000, 10 + i * i * 7 % 5) AS y FROM range(40) r(i)

SELECT avg(mean) BETWEEN 6 AND 24 FROM run('accident', 28) UNION ALL SELECT avg(mean) BETWEEN 6 AND 24 FROM run('accident', 28, 'chronos-bolt-tiny')
----
true
true

-- A slow seller's mean is its rate.
SELECT abs(avg(mean) - 0.8) < 0.1 FROM ainode.forecast('SELECT DATE ''2025-01-01'' + 5 * i::INTEGER AS t, 4 AS y FROM range(30) r(i)',
  time_col => 't', value_col => 'y', freq => '1 day', duplicates => 'sum', horizon => 10, model => 'chronos-2')
----
true

SELECT ts, forecast, mean FROM ainode.forecast('SELECT TIMESTAMP ''2025-01-01'' + to_hours(i) AS t, 2 AS y FROM range(252) r(i)',
  time_col => 't', value_col => 'y', freq => '1 day', duplicates => 'sum', horizon => 2, model => 'chronos-2')
----
2025-01-11 00:00:00 | 48.0 | 48.0
2025-01-12 00:00:00 | 48.0 | 48.0

-- Within bounds, the mean is that of the bounded distribution, for every kind of model.
CREATE VIEW slow AS SELECT i AS t, if(i * i % 11 = 3, 1 + i % 4, 0) AS y FROM range(90) r(i);
CREATE TABLE floored AS SELECT * FROM run('slow', 14, low_end := 0) UNION ALL SELECT * FROM run('slow', 14, 'chronos-bolt-tiny', low_end := 0)
UNION ALL SELECT * FROM run('slow', 14, 'naive', low_end := 0) UNION ALL SELECT * FROM run('slow', 14, 'theta', low_end := 0)

SELECT count(*) FILTER (WHERE upper > 0) > 20, count(*) FILTER (WHERE upper > 0 AND mean <= 0), min(lower) FROM floored
----
true | 0 | 0.0

-- Half of a normal distribution is moved onto its centre, which takes 0.4 deviations off the mean.
CREATE VIEW zigzag AS SELECT i AS t, 10.5 + i % 2 AS y FROM range(40) r(i)

SELECT forecast, round(mean, 2) FROM run('zigzag', 1, 'naive', high_end := 11.5)
----
11.5 | 11.1

-- Counts stop at 0. Other series, and counts with a lower min_value, do not.
CREATE VIEW fading AS SELECT i AS t, 62 - i + i * i % 5 AS y FROM range(60) r(i)

SELECT min(lower), min(message) LIKE '%the history has no negative value, so nothing goes below 0%' FROM run('fading', 28)
----
0.0 | true

SELECT min(lower) < 0 FROM run('fading', 28, low_end := -1000) UNION ALL SELECT min(lower) < 0 FROM run('fading', 28, 'theta', as_is := true)
UNION ALL SELECT min(lower) < 0 FROM run('SELECT t, y + 0.25 AS y FROM fading', 28)
UNION ALL SELECT min(lower) < 0 FROM run('SELECT t, if(t = 30, -1, y) AS y FROM fading', 28)
----
true
true
true
true

-- A running total never falls, in any of its lines.
CREATE VIEW total AS SELECT t, 1000 + sum(y) OVER (ORDER BY t) AS y FROM slow;
CREATE TABLE totals AS SELECT * FROM run('total', 14) UNION ALL SELECT * FROM run('total', 14, 'ets')

SELECT count(*), bool_and(b.forecast >= a.forecast AND b.mean >= a.mean AND b.lower >= a.lower AND b.upper >= a.upper),
  min(a.lower) >= (SELECT max(y) FROM total)
FROM totals a JOIN totals b ON a.model = b.model AND b.step = a.step + 1
----
26 | true | true

-- A few rises are no running total, nor are sums of orders, nor a series with a negative min_value.
SELECT min(lower) < 112 FROM run('SELECT i AS t, 100 + 3 * i AS y FROM range(5) r(i)', 1, 'naive')
UNION ALL SELECT min(lower) < 64 FROM run('SELECT i AS t, greatest(i - 20, 0) ^ 3 AS y FROM range(25) r(i)', 1, 'naive')
UNION ALL SELECT min(lower) < (SELECT max(y) FROM total) FROM run('total', 1, 'naive', low_end := -50)
UNION ALL SELECT min(lower) < (SELECT max(y) FROM total) FROM ainode.forecast('total', time_col => 't', value_col => 'y', horizon => 1,
  freq => '1', duplicates => 'sum', model => 'naive')
----
true
true
true
true

-- Summed revenue has fractions and no zeros, and still stops at 0.
SELECT min(lower) FROM ainode.forecast('SELECT i AS t, 400.5 - 10 * i + sin(i) AS y FROM range(39) r(i)', time_col => 't', value_col => 'y',
  horizon => 28, freq => '1', duplicates => 'sum')
----
0.0

-- A disk that fills by 1% a day goes on filling under noise and a daily pattern.
CREATE VIEW disk AS SELECT TIMESTAMP '2025-01-01' + to_minutes(5 * i) AS t, 60 + i / 288.0 AS y, i FROM range(4032) r(i)

SELECT max(abs(forecast - truth)) < 1, avg(if(truth BETWEEN lower AND upper, 1, 0)) > 0.7 FROM (
  SELECT *, 60 + (4031 + step) / 288.0 + sin(2 * pi() * (4031 + step) / 288) AS truth
  FROM run('SELECT t, y + sin(2 * pi() * i / 288) + (i * i % 17 - 8) / 20.0 AS y FROM disk', 2016, 'chronos-bolt-tiny') WHERE step > 1728) s
----
true | true

-- It does so through a bad reading, a cleanup and many gaps, and if it began to fill only lately.
CREATE MACRO ends_near(formula, goal) AS TABLE SELECT abs(forecast - goal) < 3, goal BETWEEN lower AND upper
FROM run('SELECT i AS t, 0.1 * sin(i * i) + ' || formula || ' AS y FROM range(400) r(i)', 300) WHERE step = 300

SELECT * FROM ends_near('if(i = 350, 0, 20 + i / 10.0)', 90) UNION ALL SELECT * FROM ends_near('20 + i / 10.0 - if(i < 300, 0, 25)', 65)
UNION ALL SELECT * FROM ends_near('20 + i / 10.0 - if(i < 395, 0, 25)', 65) UNION ALL SELECT * FROM ends_near('if(i % 5 IN (1, 2), NULL, 20 + i / 10.0)', 90)
UNION ALL SELECT * FROM ends_near('20 + greatest(i - 280, 0) / 10.0', 62)
----
true | true
true | true
true | true
true | true
true | true

-- A fitted model does not follow a typo.
CREATE VIEW typo AS SELECT DATE '2025-01-01' + i::INTEGER AS t, if(i = 80, 5000, 50 + i % 7 + i * i % 3) AS y FROM range(84) r(i)

SELECT max(forecast) < 60, min(message) FROM run('typo', 7, 'stl') UNION ALL SELECT max(forecast) < 60, min(message) FROM run('typo', 7, 'theta')
----
true | the fit leaves out 1 outlier, the last at 2025-03-22
true | the fit leaves out 1 outlier, the last at 2025-03-22

-- Bulk orders that recur are a part of demand.
SELECT sum(mean) BETWEEN 400 AND 800 FROM run('SELECT i AS t, if(i IN (10, 40), 200, 1 + i * i * 7 % 5) AS y FROM range(60) r(i)', 60, 'ets')
----
true

-- A few equal values leave doubt, and many leave none.
SELECT forecast, lower < 5 AND upper > 5, message FROM run('SELECT i AS t, 5 AS y FROM range(3) r(i)', 1)
UNION ALL SELECT forecast, lower < 5 OR upper > 5, message FROM run('SELECT i AS t, 5 AS y FROM range(50) r(i)', 1)
----
5.0 | true | the history is only 3 equal values, so the band is a guess
5.0 | false | NULL

-- Covariates that the history cannot speak for are named.
CREATE MACRO told(price_then, kind_then) AS TABLE SELECT DISTINCT message FROM ainode.forecast(
  'SELECT i AS t, if(i < 40, 50.5 + i % 7, NULL) AS y, if(i < 41, 10 + i % 3, ' || price_then || ') AS price,
    if(i < 41, if(i % 5 = 0, ''flyer'', ''none''::TEXT), ''' || kind_then || ''') AS kind FROM range(42) r(i)',
  time_col => 't', value_col => 'y', horizon => 2, model => 'chronos-2', future_covariate_cols => ARRAY['price', 'kind'])

SELECT * FROM told(13, 'flyer') UNION ALL SELECT * FROM told(1200, 'none') UNION ALL SELECT * FROM told(11, 'radio')
----
NULL
covariate 'price' reaches 1200, far outside its past range of 10 to 12
covariate 'kind' has 'radio', which the history lacks

-- So is a last row that lies far from the others, also by inspect.
SELECT message FROM ainode.inspect('SELECT DATE ''2025-01-01'' + if(i = 30, 395, i)::INTEGER AS t, i % 7 AS y FROM range(31) r(i)',
  time_col => 't', value_col => 'y')
----
the last value stands alone after 365 absent days, at 2026-01-31

SELECT message FROM ainode.inspect('SELECT DATE ''2025-01-01'' + (i + if(i < 50, 0, 90) + if(i < 98, 0, 245))::INTEGER AS t, i % 7 AS y
  FROM range(100) r(i)', time_col => 't', value_col => 'y')
----
the last 2 values stand alone after 245 absent days, from 2026-03-10
