-- The shape of the result, and what the arguments do to its numbers.

CREATE TABLE sales AS
SELECT store, DATE '2025-01-01' + day::INTEGER AS day, level + 10 * sin(2 * pi() * day / 7) AS units
FROM (VALUES ('north', 100), ('south', 5000)) s(store, level), range(140) d(day);
CREATE MACRO f(horizon, level := NULL, quantiles := NULL, context := NULL, low := NULL, high := NULL)
AS TABLE SELECT * FROM ainode.forecast('sales', time_col => 'day', value_col => 'units', id_cols => ARRAY['store'],
  horizon => horizon, level => level, quantiles => quantiles, context => context, min_value => low,
  max_value => high)

-- only duckdb
SELECT column_name, column_type FROM (DESCRIBE FROM f(2))
----
store | VARCHAR
ts | DATE
step | INTEGER
forecast | DOUBLE
mean | DOUBLE
lower | DOUBLE
upper | DOUBLE
quantiles | DOUBLE[]
model | VARCHAR
freq | VARCHAR
status | VARCHAR
message | VARCHAR

SELECT store, ts, step, quantiles, split_part(model, '@', 1), freq, status, message FROM f(2)
----
north | 2025-05-21 | 1 | NULL | chronos-bolt-tiny | 1 day | ok | NULL
north | 2025-05-22 | 2 | NULL | chronos-bolt-tiny | 1 day | ok | NULL
south | 2025-05-21 | 1 | NULL | chronos-bolt-tiny | 1 day | ok | NULL
south | 2025-05-22 | 2 | NULL | chronos-bolt-tiny | 1 day | ok | NULL

-- It continues the wave.
SELECT max(abs(forecast - if(store = 'north', 100, 5000) - 10 * sin(2 * pi() * (139 + step) / 7))) < 2,
  bool_and(lower < forecast AND forecast < upper AND lower < mean AND mean < upper)
FROM f(14)
----
true | true

-- A horizon of several passes.
SELECT count(*), max(ts), bool_and(isfinite(forecast)) FROM f(200)
----
400 | 2025-12-06 | true

SELECT bool_and(quantiles[1] = upper AND quantiles[2] = forecast AND quantiles[3] = lower)
FROM f(3, level := 0.6, quantiles := ARRAY[0.8, 0.5, 0.2])
----
true

SELECT bool_and(wide.lower < usual.lower AND usual.upper < wide.upper), min(wide.message)
FROM f(3) usual JOIN f(3, level := 0.9) wide USING (store, step)
----
true | extrapolated beyond the model's quantiles (0.1 to 0.9): 0.05, 0.95

SELECT min(least(lower, mean, quantiles[1])), max(greatest(upper, mean, quantiles[1]))
FROM f(7, quantiles := ARRAY[0.5], low := 98, high := 4000)
----
98.0 | 4000.0

SELECT max(abs(a.forecast - b.forecast)) < 1e-3
FROM f(3, context := 20) a
JOIN ainode.forecast('SELECT * FROM sales WHERE day > ''2025-04-30''', time_col => 'day', value_col => 'units',
  id_cols => ARRAY['store'], horizon => 3) b USING (store, ts)
----
true

-- Neither the order of rows nor the other series change an answer.
SELECT count(*), max(abs(a.forecast - b.forecast)) < 1e-3
FROM f(3) a
JOIN ainode.forecast('SELECT * FROM sales WHERE store = ''south'' ORDER BY md5(day::TEXT)', time_col => 'day',
  value_col => 'units', horizon => 3) b ON a.store = 'south' AND a.ts = b.ts
----
3 | true

-- The label of a result is accepted as a model.
CREATE TABLE label AS SELECT min(model) AS given FROM f(1)

-- only postgres
SELECT DISTINCT model = given FROM label, ainode.forecast('sales', time_col => 'day',
  value_col => 'units', id_cols => '{store}', horizon => 1, model => given)
----
true

-- only duckdb
SET VARIABLE label = (FROM label)

-- only duckdb
SELECT DISTINCT model = getvariable('label') FROM ainode.forecast('sales', time_col => 'day',
  value_col => 'units', id_cols => 'store', horizon => 1, model => getvariable('label'))
----
true
