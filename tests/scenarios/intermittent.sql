CREATE MACRO of_values(demand, name) AS TABLE
SELECT step, forecast, round(mean::NUMERIC, 3)::FLOAT8 AS mean, lower, upper FROM ainode.forecast_values(demand, horizon => 2, model => name)

-- The mean is statsforecast's, and the quantiles are counts.
SELECT * FROM of_values(ARRAY[0, 0, 3, 0, 1, 0, 0, 0, 5, 0, 2, 0, 0, 1, 0, 0, 0, 0, 4, 0], 'imapa')
----
1 | 0.0 | 0.867 | 0.0 | 3.0
2 | 0.0 | 0.867 | 0.0 | 3.0

SELECT mean, upper FROM of_values(ARRAY[0, 0, 0, 0], 'croston') WHERE step = 1
----
0.0 | 0.0

SELECT * FROM of_values(ARRAY[0, 2, -1, 0], 'tsb')
---- error
the model 'tsb' forecasts demand, but the value at 3 is negative

-- A table of sales has no rows for the days without any.
CREATE TABLE sales AS SELECT 3 * n AS t, 2 AS y FROM range(10) r(n) UNION ALL SELECT 28, 2

SELECT mean > 1.5, message FROM ainode.forecast('sales', time_col => 't', value_col => 'y', horizon => 1, freq => '1', model => 'adida')
----
true | steps with no row count as missing (if no row means 0, give freq and duplicates 'sum')

SELECT mean < 1, message FROM ainode.forecast('sales', time_col => 't', value_col => 'y', horizon => 1, freq => '1', fill => 'zero', model => 'adida')
----
true | NULL

-- A band of counts holds more than its level, and `calibrate` does not narrow it.
SELECT lower, upper FROM ainode.forecast_values(ARRAY[0, 0, 3, 0, 1, 0, 0, 0, 5, 0, 2, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0], horizon => 1, model => 'croston', calibrate => true)
EXCEPT SELECT lower, upper FROM of_values(ARRAY[0, 0, 3, 0, 1, 0, 0, 0, 5, 0, 2, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0], 'croston')
----

SELECT * FROM ainode.forecast_values(ARRAY[0, 2, 0], horizon => 1, model => 'imapa', options => '{"strategy": "mean"}')
---- error
the model 'imapa' takes only season

-- A table with no row for a day without a sale gets a hint, whatever the model.
SELECT message FROM ainode.forecast('SELECT t, 1 + t % 3 AS y FROM range(100) a(t) WHERE t % 7 IN (0, 1) OR t % 11 = 0', time_col => 't', value_col => 'y',
  horizon => 1, freq => '1', model => 'naive', min_value => -9)
----
steps with no row count as missing (if no row means 0, give freq and duplicates 'sum')

-- So does revenue, however few its rows. One outage is no such sign, nor are gaps among zeros or among negative readings.
CREATE MACRO hint(source) AS TABLE
SELECT coalesce(message, '') LIKE '%if no row means 0%' FROM ainode.forecast(source, time_col => 't', value_col => 'y', horizon => 1, freq => '1', model => 'naive')

SELECT * FROM hint('SELECT t, 19.5 + t AS y FROM range(100) a(t) WHERE t % 7 IN (0, 1)')
UNION ALL SELECT * FROM hint('SELECT t, 19.5 + t AS y FROM range(100) a(t) WHERE t IN (3, 20, 21, 60)')
----
true
true

SELECT * FROM hint('SELECT t, 19.5 + t AS y FROM range(100) a(t) WHERE t NOT BETWEEN 20 AND 80')
UNION ALL SELECT * FROM hint('SELECT t, t % 5 AS y FROM range(100) a(t) WHERE t % 7 IN (0, 1)')
UNION ALL SELECT * FROM hint('SELECT t, t % 5 - 2.5 AS y FROM range(100) a(t) WHERE t % 7 IN (0, 1)')
----
false
false
false

-- These order dates are near multiples of ten weeks only by chance.
CREATE TABLE rare_orders AS SELECT DATE '2024-05-21' + n AS t, 40.5 AS y FROM (VALUES (0), (46), (134), (195), (277), (346), (391), (538)) v(n)

SELECT status FROM ainode.inspect('rare_orders', time_col => 't', value_col => 'y')
----
irregular
