-- needs chronos-2
-- needs chronos-bolt-small
CREATE TABLE demand AS
SELECT item, 'all' AS shelf, DATE '2024-01-01' + t::INTEGER AS day, (t * t * 7 + t) % 23 % 6 = 0 AS promo, CASE item
  WHEN 'steady' THEN 100 + 0.2 * t + 10 * sin(t * 0.8976) + (t * t * 3) % 11
  WHEN 'slow' THEN greatest((t * t * t * 13 + t * 5) % 101 % 17 - 13, 0)
  WHEN 'weekend' THEN CASE WHEN t % 7 < 5 THEN 0 ELSE 6 + (t * t) % 5 END
  ELSE 5 END::FLOAT8 AS units
FROM (VALUES ('steady'), ('slow'), ('weekend'), ('flat')) a(item), range(140) b(t);
CREATE MACRO by_auto(source, band := 0.8) AS TABLE
SELECT item, step, forecast, mean, lower, upper, regexp_replace(model, '@[^,]*', '', 'g') AS models, message
FROM ainode.forecast(source, time_col => 'day', value_col => 'units', id_cols => ARRAY['item'], horizon => 7,
  model => 'auto', level => band)

-- The column `model` says what each series got, and `message` how much each model counted.
SELECT item, models, coalesce(message LIKE '%weights: chronos-2 %', false) FROM by_auto('demand') WHERE step = 1 ORDER BY 1
----
flat | chronos-2 | false
slow | imapa | false
steady | chronos-2,chronos-bolt-small,ets,theta,seasonal-naive | true
weekend | chronos-2,chronos-bolt-small | true

-- A series that is often 0 keeps its pattern.
SELECT step > 5, max(forecast) < 0.5, min(forecast) > 5, min(lower) >= 0 FROM by_auto('demand') WHERE item = 'weekend' GROUP BY 1 ORDER BY 1
----
false | true | false | true
true | false | true | true

-- Two years show a sharp season, and a closed day stays at 0.
SELECT step, round(forecast), regexp_replace(model, '@.*', '') FROM ainode.forecast('SELECT DATE ''2022-12-01'' + n * INTERVAL ''1 month'' AS t,
  CASE n % 12 WHEN 0 THEN 200 + n WHEN 11 THEN 70 + n ELSE 0 END AS y FROM range(24) r(n)', time_col => 't', value_col => 'y', horizon => 12, model => 'auto')
WHERE step <= 2
----
1 | 212.0 | seasonal-naive
2 | 0.0 | seasonal-naive

SELECT max(mean), max(upper) FROM ainode.forecast('SELECT * FROM demand WHERE item = ''steady'' AND extract(isodow FROM day) < 7 AND day < ''2024-03-10''',
  time_col => 'day', value_col => 'units', freq => '1 day', duplicates => 'sum', horizon => 7, model => 'auto') WHERE extract(isodow FROM ts) = 7
----
0.0 | 0.0

-- What a slow seller did years ago changes nothing, be it a return or large sales.
SELECT status, regexp_replace(model, '@.*', ''), upper BETWEEN 1 AND 3 FROM ainode.forecast('SELECT n AS t,
  CASE WHEN n = 5 THEN -1 WHEN n < 200 THEN 500 + n % 90 ELSE greatest((n * n * n * 13 + n * 5) % 101 % 17 - 13, 0) END AS y FROM range(1300) r(n)',
  time_col => 't', value_col => 'y', horizon => 1, model => 'auto')
----
ok | imapa | true

-- An answer depends neither on the other series, nor on the order of the rows, nor on `level`.
SELECT count(*), max(abs(a.forecast - b.forecast)) < 1e-3, max(abs(a.mean - b.mean)) < 1e-3, bool_and(b.upper > a.upper)
FROM by_auto('demand') a JOIN by_auto('SELECT * FROM demand WHERE item = ''steady'' ORDER BY units', band := 0.9) b USING (item, step)
----
7 | true | true | true

-- Only a model that reads the covariates forecasts with them, so their effect is whole.
CREATE TABLE promoted AS
SELECT day, promo, CASE WHEN day < DATE '2024-05-06' THEN units + 60 * promo::INTEGER END AS units, units AS usual FROM demand WHERE item = 'steady'

SELECT count(*) > 0, min(forecast - usual) > 45, min(regexp_replace(model, '@.*', '')), bool_or(model LIKE '%,%')
FROM ainode.forecast('SELECT day, promo, units FROM promoted', time_col => 'day', value_col => 'units', horizon => 14, model => 'auto',
  future_covariate_cols => ARRAY['promo']) f JOIN promoted p ON p.day = f.ts WHERE promo
----
true | true | chronos-2 | false

-- No choice, weight or band depends on a row after the cut-off. In the changed table the slow seller
-- then sells every day, the steady one stops, and a new series begins.
CREATE TABLE changed AS
SELECT item, shelf, day, CASE WHEN day <= DATE '2024-05-05' THEN units WHEN item = 'steady' THEN 0 ELSE 900 + units END AS units FROM demand
UNION ALL SELECT 'new', shelf, day, units FROM demand WHERE item = 'steady' AND day > DATE '2024-05-05';
CREATE MACRO tested(source, groups) AS TABLE
SELECT item, cutoff, step, forecast, mean, lower, upper, model, regexp_replace(message, 'forecast without[^;]*(; )?', '') AS message
FROM ainode.backtest(source, time_col => 'day', value_col => 'units', id_cols => ARRAY['shelf', 'item'], group_cols => groups,
  horizon => 7, windows => 2, model => 'auto', calibrate => true) WHERE status = 'ok'

SELECT cutoff, count(*), bool_and(a.model = b.model AND a.message = b.message), bool_and(greatest(abs(a.forecast - b.forecast),
  abs(a.mean - b.mean), abs(a.lower - b.lower), abs(a.upper - b.upper)) < 1e-3)
FROM tested('demand', NULL) a JOIN tested('changed', NULL) b USING (item, cutoff, step) GROUP BY 1 ORDER BY 1
----
2024-05-05 | 28 | true | true
2024-05-12 | 28 | false | false

SELECT cutoff, count(*), bool_and(a.model = b.model AND a.message = b.message), bool_and(greatest(abs(a.forecast - b.forecast),
  abs(a.mean - b.mean), abs(a.lower - b.lower), abs(a.upper - b.upper)) < 1e-3)
FROM tested('demand', ARRAY['shelf']) a JOIN tested('changed', ARRAY['shelf']) b USING (item, cutoff, step) GROUP BY 1 ORDER BY 1
----
2024-05-05 | 28 | true | true
2024-05-12 | 28 | false | false

SELECT * FROM ainode.forecast_values(ARRAY[1, 2, 3, 5], horizon => 1, model => 'auto,ets')
---- error
auto chooses its own models

SELECT * FROM ainode.forecast_values(ARRAY[1, 2, 3, 5], horizon => 1, model => 'auto', options => '{"strategy": "drift"}')
---- error
the model 'auto' takes only season
