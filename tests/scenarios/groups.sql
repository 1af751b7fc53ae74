-- needs chronos-2

-- Two categories of three products. Each category has a weekly pattern of its own.
CREATE TABLE sales AS
SELECT item, item % 2 AS category, t, 20 + item + 10 * sin((t + 3 * (item % 2)) * 0.9) + (t * t * (item + 3)) % 7 AS units
FROM range(6) a(item), range(60) b(t) WHERE item < 4 OR t >= 52;
CREATE MACRO grouped(source) AS TABLE
SELECT item, category, step, forecast, status, message FROM ainode.forecast(source, time_col => 't', value_col => 'units', model => 'chronos-2',
  horizon => 3, id_cols => ARRAY['item', 'category'], group_cols => ARRAY['category']);
CREATE TABLE together AS SELECT * FROM grouped('sales');
CREATE TABLE alone AS SELECT item, step, forecast FROM ainode.forecast('sales', time_col => 't', value_col => 'units',
  model => 'chronos-2', horizon => 3, id_cols => ARRAY['item'])

-- Every series learns from its group.
SELECT count(*), count(DISTINCT item) FILTER (WHERE abs(a.forecast - g.forecast) > 0.01), count(message)
FROM together g JOIN alone a USING (item, step)
----
18 | 6 | 0

-- It learns nothing from another group, or from the order of the rows.
SELECT count(*) FROM together a JOIN grouped('SELECT * FROM sales WHERE category = 1 ORDER BY t DESC, item DESC') b
USING (item, step) WHERE a.forecast = b.forecast
----
9

-- A filter on the result does not take series out of their group.
SELECT count(*) FROM together a JOIN (SELECT * FROM grouped('sales') WHERE item = 4) b USING (item, step) WHERE a.forecast = b.forecast
----
3

-- A bad series has its status, and the others are as if it were absent.
SELECT b.status, count(*), count(*) FILTER (WHERE a.forecast = b.forecast)
FROM grouped('SELECT * FROM sales UNION ALL SELECT 7, 1, t, ''inf''::FLOAT8 FROM sales WHERE item = 1') b
LEFT JOIN together a USING (item, step) GROUP BY 1 ORDER BY 1
----
bad_value | 1 | 0
ok | 18 | 18

-- One that ends earlier would see the others' later values as its present, so it is forecast apart.
SELECT min(message) LIKE 'forecast without 2 of its group''s 3 series%' FROM grouped('SELECT * FROM sales WHERE item <> 0 OR t < 50') WHERE item = 0
----
true

-- A backtest's window is the group's forecast as of its cut-off.
SELECT count(*) FROM (
  SELECT item, ts, forecast FROM ainode.backtest('sales', time_col => 't', value_col => 'units', model => 'chronos-2',
    horizon => 2, windows => 2, id_cols => ARRAY['item', 'category'], group_cols => ARRAY['category'])
  INTERSECT
  SELECT item, ts, forecast FROM ainode.forecast('sales', time_col => 't', value_col => 'units', model => 'chronos-2',
    horizon => 2, as_of => 55, id_cols => ARRAY['item', 'category'], group_cols => ARRAY['category'])) s
----
12

-- That holds too where another series of the group ends a step earlier.
SELECT count(*) FROM (
  SELECT item, ts, forecast FROM ainode.backtest('SELECT * FROM sales WHERE item <> 2 OR t < 59', time_col => 't', value_col => 'units',
    model => 'chronos-2', horizon => 2, windows => 2, id_cols => ARRAY['item', 'category'], group_cols => ARRAY['category'])
  INTERSECT
  SELECT item, ts, forecast FROM ainode.forecast('sales', time_col => 't', value_col => 'units', model => 'chronos-2',
    horizon => 2, as_of => 55, id_cols => ARRAY['item', 'category'], group_cols => ARRAY['category'])) s
----
10

-- A series whose range overflows fails alone.
SELECT status, count(DISTINCT item) FROM grouped('SELECT item, category, t,
  CASE WHEN item = 2 THEN (1 - 2 * (t % 2)) * 1.7e308::FLOAT8 ELSE units END AS units FROM sales') GROUP BY 1 ORDER BY 1
----
failed | 1
ok | 5

-- The memory that a group needs goes by the points to judge, and not by all of its rows.
-- only duckdb
SELECT status, count(*) FROM ainode.detect_anomalies('SELECT t, sin(t) AS a, cos(t) AS b, a + b AS c, a - b AS d, a * b AS e FROM range(100000) r(t)',
  time_col => 't', value_cols => ARRAY['a', 'b', 'c', 'd', 'e'], since => 99990, model => 'naive') GROUP BY 1
----
ok | 50

-- A large group goes in parts of 100 by key, and a small remainder stays with the last part.
CREATE TABLE many AS SELECT item, 0 AS category, t, sin(item + t * t) AS units FROM range(210) a(item), range(5) b(t);
CREATE TABLE parts AS SELECT * FROM grouped('many')

SELECT count(*) FROM parts a JOIN grouped('SELECT item, least(floor(item / 100), 1) AS category, t, units FROM many') b
USING (item, step) WHERE a.forecast = b.forecast
----
630

SELECT * FROM ainode.forecast('sales', time_col => 't', value_col => 'units', horizon => 1,
  id_cols => ARRAY['item'], group_cols => ARRAY['category'])
---- error
group_cols has 'category', which is not one of id_cols

SELECT * FROM ainode.forecast('sales', time_col => 't', value_col => 'units', horizon => 1,
  id_cols => ARRAY['item', 'category'], group_cols => ARRAY['category'])
---- error
'chronos-bolt-tiny' forecasts each series alone

SELECT * FROM ainode.inspect('sales', time_col => 't', value_col => 'units',
  id_cols => ARRAY['item', 'category'], group_cols => ARRAY['category'])
---- error
inspect takes no group_cols
