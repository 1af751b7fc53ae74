-- needs chronos-2

CREATE MACRO noise(seed) AS (sin(seed * 12.9898) * 43758.5453 - floor(sin(seed * 12.9898) * 43758.5453));
-- A promotion adds 30. It is written down in four ways, and `junk` has no effect.
CREATE TABLE shops AS
SELECT shop, DATE '2024-01-01' + t::INT AS day, promo::INT AS flag, promo, CASE WHEN promo THEN 'flyer' ELSE 'none' END AS kind,
  CASE WHEN promo THEN 7.5 ELSE 9.99 END AS price, 10 * noise(seed + 5000) AS junk, t % 7 AS weekday,
  CASE WHEN t < 340 THEN 90 + 15 * sin(t * 2 * pi() / 7) + 30 * promo::INT + 12 * noise(seed + 9000) END AS units
FROM (SELECT shop, t, 400 * shop + t AS seed, noise(400 * shop + t) < 0.2 AS promo FROM range(8) a(shop), range(368) b(t)) s;
CREATE TABLE sales AS SELECT * FROM shops WHERE shop = 0;
CREATE MACRO explained(known, totalled := NULL) AS TABLE
SELECT * FROM ainode.explain('sales', time_col => 'day', value_col => 'units', horizon => 28, future_covariate_cols => known, model => 'chronos-2',
  cumulative => totalled);
CREATE MACRO found(known) AS TABLE
SELECT covariate, abs(avg(effect) FILTER (WHERE promo) / 30 - 1) < 0.15 AS is_planted, avg(abs(effect)) < 1.5 AS is_tiny, min(message) AS message
FROM ainode.explain('shops', time_col => 'day', value_col => 'units', id_cols => ARRAY['shop'], horizon => 28, future_covariate_cols => known,
  model => 'chronos-2') e JOIN shops s ON day = ts AND e.shop = s.shop GROUP BY 1

SELECT covariate, is_planted, is_tiny FROM found(ARRAY['flag', 'junk']) ORDER BY 1
----
flag | true | false
junk | false | true

SELECT * FROM (SELECT covariate, is_planted, message FROM found(ARRAY['flag']) UNION ALL SELECT covariate, is_planted, message FROM found(ARRAY['promo'])
  UNION ALL SELECT covariate, is_planted, message FROM found(ARRAY['kind']) UNION ALL SELECT covariate, is_planted, message FROM found(ARRAY['price'])) s ORDER BY 1
----
flag | true | the baseline of 'flag' is 0
kind | true | the baseline of 'kind' is 'none'
price | true | the baseline of 'price' is 9.99
promo | true | the baseline of 'promo' is 'false'

-- A flag that is blank when nothing runs is read as one with zeros.
SELECT count(*), min(b.message) FROM explained(ARRAY['flag']) a JOIN ainode.explain('SELECT day, units, nullif(flag, 0) AS flag FROM sales', time_col => 'day',
  value_col => 'units', horizon => 28, future_covariate_cols => ARRAY['flag'], model => 'chronos-2') b USING (ts, effect, forecast)
----
28 | covariate 'flag' has only one value, so its NULLs are read as 0; the baseline of 'flag' is 0

-- A covariate that only repeats the season does what it usually does.
SELECT max(abs(effect)) = 0, min(message) FROM explained(ARRAY['weekday'])
----
true | the baseline of 'weekday' is its usual value at each of a season's 7 steps

-- The effects and the baseline add up to the forecast, however many covariates there are.
CREATE MACRO adding_up(known, totalled) AS TABLE
WITH parts AS (SELECT ts, min(baseline) + sum(effect) AS total, max(forecast) AS forecast FROM explained(known, totalled) GROUP BY ts),
whole AS (SELECT * FROM ainode.forecast('sales', time_col => 'day', value_col => 'units', horizon => 28, future_covariate_cols => known,
  model => 'chronos-2', cumulative => totalled))
SELECT count(*) AS steps FROM parts JOIN whole USING (ts, forecast) WHERE abs(total - forecast) < 1e-9

SELECT * FROM adding_up(ARRAY['flag', 'junk', 'weekday'], false) UNION ALL SELECT * FROM adding_up(ARRAY['flag', 'junk', 'weekday', 'kind', 'price'], false)
UNION ALL SELECT * FROM adding_up(ARRAY['flag'], true)
----
28
28
28

-- The baseline is the forecast of a plan with no promotion.
SELECT count(*) FROM explained(ARRAY['flag']) a JOIN ainode.forecast('SELECT day, units, CASE WHEN units IS NULL THEN 0 ELSE flag END AS flag FROM sales',
  time_col => 'day', value_col => 'units', horizon => 28, future_covariate_cols => ARRAY['flag'], model => 'chronos-2') b ON a.ts = b.ts AND a.baseline = b.forecast
----
28

-- The holidays are a covariate too.
SELECT covariate, ts, effect < -20 FROM ainode.explain('SELECT DATE ''2022-01-01'' + t::INT AS day,
    100 + t * t % 7 - 60 * (right((DATE ''2022-01-01'' + t::INT)::TEXT, 5) IN (''12-25'', ''01-01'', ''07-04'', ''11-11'', ''06-19''))::INT AS y FROM range(1084) a(t)',
  time_col => 'day', value_col => 'y', horizon => 9, holidays => 'US', model => 'chronos-2') ORDER BY effect LIMIT 1
----
holidays | 2024-12-25 | true

SELECT min(message) LIKE '%the history has no ''Christmas Day'', so its effect is not known%'
FROM ainode.explain('sales', time_col => 'day', value_col => 'units', horizon => 28, holidays => 'US', model => 'chronos-2')
----
true

-- Each series has all its rows, or one that says why not.
SELECT shop, status, count(*), count(covariate), count(DISTINCT target)
FROM ainode.explain('SELECT *, 2 * units AS revenue FROM shops WHERE shop = 0 OR (shop = 1 AND day < ''2024-01-03'')', time_col => 'day',
  value_cols => ARRAY['units', 'revenue'], id_cols => ARRAY['shop'], horizon => 3, future_covariate_cols => ARRAY['flag', 'junk'], model => 'chronos-2')
GROUP BY 1, 2 ORDER BY 1
----
0 | ok | 12 | 12 | 2
1 | too_short | 2 | 0 | 2

SELECT * FROM ainode.explain('sales', time_col => 'day', value_col => 'units', horizon => 3)
---- error
explain needs future_covariate_cols or holidays

SELECT * FROM ainode.explain('sales', time_col => 'day', value_col => 'units', horizon => 3, holidays => 'US', model => 'ets')
---- error
the model 'ets' reads no holidays
