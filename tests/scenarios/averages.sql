CREATE TABLE sales AS
SELECT store, DATE '2025-01-01' + t::INTEGER AS day, 100 + t + 10 * sin(t * 0.9) + (t * t * (store + 2)) % 11 AS units, t % 2 AS promo
FROM range(3) a(store), range(70) b(t);
CREATE MACRO by_model(name) AS TABLE
SELECT store, step, forecast, mean, lower, upper, quantiles[1] AS q, model FROM ainode.forecast('sales', time_col => 'day',
  value_col => 'units', id_cols => ARRAY['store'], horizon => 4, quantiles => ARRAY[0.3], model => name)

-- Every number is the plain average of what the models give alone.
SELECT count(*), max(greatest(abs(a.forecast - b.forecast), abs(a.mean - b.mean), abs(a.lower - b.lower),
  abs(a.upper - b.upper), abs(a.q - b.q))) < 1e-9
FROM by_model('chronos-bolt-tiny, ets,theta,seasonal-naive') a JOIN (
  SELECT store, step, avg(forecast) AS forecast, avg(mean) AS mean, avg(lower) AS lower, avg(upper) AS upper, avg(q) AS q
  FROM (SELECT * FROM by_model('chronos-bolt-tiny') UNION ALL SELECT * FROM by_model('ets')
        UNION ALL SELECT * FROM by_model('theta') UNION ALL SELECT * FROM by_model('seasonal-naive')) s
  GROUP BY 1, 2) b USING (store, step)
----
12 | true

-- The column `model` can be given back as the argument.
SELECT DISTINCT model FROM by_model('ets@2,naive')
----
ets@2,naive@1

SELECT count(*), min(model), min(windows) FROM ainode.evaluate('sales', time_col => 'day', value_col => 'units',
  id_cols => ARRAY['store'], horizon => 4, windows => 3, model => 'theta,naive')
----
3 | theta@2,naive@1 | 3

SELECT * FROM by_model('ets,thetta')
---- error
thetta

SELECT * FROM by_model('ets,ets@2')
---- error
model names 'ets' twice

SELECT * FROM by_model('ets,')
---- error
model has an empty id

SELECT * FROM ainode.forecast('sales', time_col => 'day', value_col => 'units', id_cols => ARRAY['store'],
  horizon => 1, model => 'ets,naive', past_covariate_cols => ARRAY['promo'])
---- error
'ets,naive' takes no covariates

SELECT * FROM by_model('ets+theta')
---- error
put commas between them

-- only duckdb
SELECT * FROM by_model(['ets', 'theta'])
---- error
write them as one text

-- only duckdb
SELECT * FROM ainode.forecast('sales', time_col => 'day', value_col => ['units', 'promo'], horizon => 1)
---- error
give several columns as value_cols
