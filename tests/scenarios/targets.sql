-- `orders` is not yet known for the last day, and `returns` never is.
CREATE TABLE sales AS
SELECT store, DATE '2025-01-01' + t::INTEGER AS day, 100 + store + 10 * sin(t) AS units,
  if(t < 39, 7 + t % 5, NULL) AS orders, NULL::FLOAT8 AS returns, 'x' AS note
FROM range(2) a(store), range(40) b(t)

-- All targets of a series have the same steps. A bad target does not harm the others.
SELECT store, target, min(ts), count(*), min(status), bool_or(message LIKE '%the last value is at 2025-02-08%')
FROM ainode.forecast('sales', time_col => 'day', value_cols => ARRAY['units', 'orders', 'returns'], id_cols => ARRAY['store'], horizon => 2)
WHERE store = 1 AND target <> 'units' GROUP BY 1, 2 ORDER BY 2
----
1 | orders | 2025-02-10 | 2 | ok | true
1 | returns | NULL | 1 | no_data | false

-- A model that cannot forecast jointly gives each target what it would get alone.
SELECT count(*) FROM (
  SELECT store, ts, forecast FROM ainode.forecast('sales', time_col => 'day', value_cols => ARRAY['orders', 'units'],
    id_cols => ARRAY['store'], horizon => 2) WHERE target = 'units'
  INTERSECT
  SELECT store, ts, forecast FROM ainode.forecast('sales', time_col => 'day', value_col => 'units', id_cols => ARRAY['store'], horizon => 2)) s
----
4

SELECT target, windows, points FROM ainode.evaluate('SELECT * FROM sales WHERE store = 0', time_col => 'day',
  value_cols => ARRAY['units', 'orders'], horizon => 3, windows => 2, model => 'naive')
----
units | 2 | 6
orders | 2 | 5

SELECT target, ts, actual FROM ainode.backtest('SELECT * FROM sales WHERE store = 0', time_col => 'day',
  value_cols => ARRAY['orders'], horizon => 1, model => 'naive')
----
orders | 2025-02-08 | 10.0

SELECT target, max(ts) FROM ainode.detect_anomalies('sales', time_col => 'day', value_cols => ARRAY['units', 'orders'],
  id_cols => ARRAY['store'], last_n => 2) GROUP BY 1 ORDER BY 1
----
orders | 2025-02-08
units | 2025-02-09

SELECT target, points FROM ainode.inspect('SELECT * FROM sales WHERE store = 0', time_col => 'day', value_cols => ARRAY['units', 'orders'])
----
units | 40
orders | 39

SELECT * FROM ainode.forecast('sales', time_col => 'day', value_cols => ARRAY['units', 'returns'], id_cols => ARRAY['store'],
  horizon => 1, on_error => 'fail')
---- error
target 'returns', is no_data

SELECT * FROM ainode.forecast('sales', time_col => 'day', value_cols => ARRAY['units', 'note'], id_cols => ARRAY['store'], horizon => 1)
---- error
the target 'note' must be numeric

SELECT * FROM ainode.forecast('sales', time_col => 'day', value_col => 'units', value_cols => ARRAY['orders'], horizon => 1)
---- error
give value_col or value_cols, not both

SELECT * FROM ainode.forecast('sales', time_col => 'day', value_cols => ARRAY['units', 'Units'], horizon => 1)
---- error
value_cols names the column 'Units' twice
