-- Where rows come from, and what becomes of names and keys.

CREATE SCHEMA shop;
CREATE TABLE shop.sales AS SELECT * FROM read_csv('examples/sales.csv');
CREATE TEMP TABLE "my north" AS SELECT * FROM shop.sales WHERE store = 'north';
CREATE VIEW "values" AS SELECT * FROM shop.sales;
CREATE MACRO steps(source) AS TABLE SELECT count(*) AS n FROM ainode.forecast(source, time_col => 'day',
  value_col => 'units', id_cols => ARRAY['store'], horizon => 1)

SELECT * FROM steps('shop.sales'), steps('my north'), steps('"my north"'), steps('values'),
  steps(' select * from shop.sales where store < ''o''; '), steps('(SELECT * FROM shop.sales)')
----
3 | 1 | 1 | 3 | 1 | 3

SELECT * FROM steps('SELECT * FROM shop.sales WHERE false')
----
0

SELECT * FROM steps('SELECT * FROM shop.sales; DROP TABLE shop.sales')
---- error
single SELECT statement

-- A prepared statement reads its table anew each time, uncommitted rows too.
PREPARE north AS SELECT n::VARCHAR FROM steps('my north')

EXECUTE north
----
1

BEGIN; INSERT INTO "my north" SELECT * FROM shop.sales WHERE store = 'south'

EXECUTE north
----
2

ROLLBACK

-- only duckdb
FROM steps('examples/sales.csv'), steps('examples/s*.csv'), steps('read_csv(''examples/sales.csv'')'), steps('FROM shop.sales')
----
3 | 3 | 3 | 3

-- only duckdb
WITH two AS (FROM shop.sales WHERE store <> 'north')
SELECT count(*) FROM ainode.forecast('two', time_col => 'day', value_col => 'units',
  id_cols => ['store'], horizon => 1)
----
2

-- only duckdb
PREPARE ahead AS SELECT count(*)::VARCHAR FROM ainode.forecast($1, time_col => 'day',
  value_col => 'units', id_cols => ['store'], horizon => $2)

-- only duckdb
EXECUTE ahead('my north', 4)
----
4

-- only duckdb
EXECUTE ahead('shop.sales', 2)
----
6

-- Keys keep their names and types, and NULL is one of them.
-- only duckdb
CREATE TABLE odd AS
SELECT "Shop", "a""; --", model, model AS model_key, t AS "when?", t % 3 AS "it's"
FROM (VALUES (1::SMALLINT, [1, 2], '007'), (NULL, NULL, NULL)) k("Shop", "a""; --", model), range(9) r(t);
CREATE VIEW odd_forecast AS FROM ainode.forecast('odd', time_col => 'WHEN?', value_col => 'it''s',
  id_cols => ['shop', 'a"; --', 'model', 'model_key'], horizon => 1)

-- only duckdb
SELECT column_name, column_type FROM (DESCRIBE odd_forecast) LIMIT 5
----
Shop | SMALLINT
a"; -- | INTEGER[]
model_key_key | VARCHAR
model_key | VARCHAR
ts | BIGINT

-- only duckdb
SELECT #1, #2, #3, ts, status FROM odd_forecast
----
1 | [1, 2] | 007 | 9 | ok
NULL | NULL | NULL | 9 | ok

-- Every numeric type gives the same forecast.
-- only duckdb
CREATE MACRO first_value_of(type) AS TABLE SELECT round(forecast, 3) FROM ainode.forecast(
  'SELECT t, (t % 5)::' || type || ' AS y FROM range(40) r(t)', time_col => 't', value_col => 'y',
  horizon => 1)

-- only duckdb
SELECT count(*) FROM (FROM first_value_of('DOUBLE') UNION FROM first_value_of('REAL')
  UNION FROM first_value_of('UTINYINT') UNION FROM first_value_of('HUGEINT')
  UNION FROM first_value_of('DECIMAL(4, 2)') UNION FROM first_value_of('DECIMAL(30, 9)'))
----
1

-- A macro may wrap a call, and a key's collation holds.
-- only duckdb
CREATE MACRO wrapped(name, h) AS TABLE SELECT store, max(step) FROM ainode.forecast(name, time_col => 'day',
  value_col => 'units (net)', id_cols => ['store'], horizon => h) GROUP BY store;
CREATE TABLE cased (store VARCHAR COLLATE NOCASE, day INTEGER, "Units (net)" INTEGER);
INSERT INTO cased VALUES ('a', 1, 1), ('A', 2, 2), ('a', 3, 3)

-- only duckdb
SELECT lower(store), #2 FROM wrapped('cased', 2)
----
a | 2

-- A call may run many times in a row, but not twice at once.
-- only duckdb
CREATE TABLE ones AS SELECT i // 10 AS k, i % 10 AS t, 1 AS y FROM range(30) r(i);
CREATE MACRO totals() AS TABLE FROM ainode.forecast('ones', time_col => 't', value_col => 'y',
  id_cols => ['k'], grouping_sets => [''], model => 'naive', horizon => 1)

-- only duckdb
WITH RECURSIVE sums(n, total) AS (SELECT 0, 0 UNION ALL
  SELECT n + 1, total + forecast::INTEGER FROM sums, totals() WHERE n < 3 AND k IS NULL)
SELECT max(total) FROM sums
----
9

-- only duckdb
WITH each_time AS NOT MATERIALIZED (FROM totals()) FROM each_time UNION ALL FROM each_time
---- error
runs one call twice at once

-- A filter may leave no series, and not even the row that stands in for none.
-- only duckdb
SELECT count(*) FROM ainode.forecast('ones', time_col => 't', value_col => 'y', id_cols => ['k'],
  model => 'naive', horizon => 1) WHERE k + 1 = 7
----
0
