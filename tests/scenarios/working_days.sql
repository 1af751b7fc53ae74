-- needs chronos-2

-- Replenishment: 300 store items with 120 days of sales, where no row means none sold. A promotion
-- triples demand, and is planned 28 days ahead. Every fiftieth item is three days old.
CREATE TABLE planned AS
SELECT store, item, DATE '2025-03-03' + i::INTEGER AS day, i, (i * i * 7919 + item * 31 + store * i) % 101 < 15 AS promo,
  (i * i * 104729 + item * item * 7 + store) % 97 / 97.0 AS luck
FROM range(10) a(store), range(30) b(item), range(148) c(i) WHERE (store * 30 + item) % 50 > 0 OR i >= 117;
CREATE TABLE sales AS SELECT * FROM (SELECT store, item, day, promo,
  if(i < 120, floor((2 + item % 9) * if(promo, 3, 1) * (0.3 + luck) * if(i % 7 = 5, 1.5, 1)), NULL) AS units
FROM planned) s WHERE units IS DISTINCT FROM 0

-- only postgres
CREATE VIEW source AS SELECT * FROM sales

-- A read-only database and a Parquet file.
-- only duckdb
ATTACH '$SCRATCH/shop.duckdb' AS shop;
CREATE TABLE shop.sold AS SELECT * FROM sales WHERE units IS NOT NULL;
DETACH shop;
COPY (SELECT * FROM sales WHERE units IS NULL) TO '$SCRATCH/plan.parquet';
SET VARIABLE digest = (SELECT md5(content) FROM read_blob('$SCRATCH/shop.duckdb'));
ATTACH '$SCRATCH/shop.duckdb' AS shop (READ_ONLY);
CREATE VIEW source AS FROM shop.sold UNION ALL FROM '$SCRATCH/plan.parquet'

CREATE TABLE orders AS SELECT * FROM ainode.forecast('source',
  time_col => 'day', value_col => 'units', id_cols => ARRAY['store', 'item'], horizon => 28, freq => '1 day', fill => 'zero',
  as_of => '2025-06-30', future_covariate_cols => ARRAY['promo'], min_value => 0, on_error => 'fallback', model => 'chronos-2')

-- only duckdb
DETACH shop

-- only duckdb
SELECT md5(content) = getvariable('digest') FROM read_blob('$SCRATCH/shop.duckdb')
----
true

SELECT count(DISTINCT (store, item)), count(forecast), min(ts), max(ts), min(least(lower, forecast, mean)) >= 0 FROM orders
----
300 | 8400 | 2025-07-01 | 2025-07-28 | true

SELECT avg(mean) FILTER (WHERE promo) > 2 * avg(mean) FILTER (WHERE NOT promo)
FROM orders JOIN planned ON (orders.store, orders.item, ts) = (planned.store, planned.item, planned.day)
----
true

-- Choosing a model: eight windows on a temporary table of 20 series.
CREATE TEMP TABLE candidates AS SELECT store * 30 + item AS id, day, 10 + 5 * (i % 7) + 8 * luck AS y
FROM planned WHERE store = 1 AND item < 20 AND i < 120;
CREATE MACRO scored(name, its_mase, its_coverage) AS TABLE SELECT count(*), min(windows), abs(avg(mase) / its_mase - 1) < 0.02,
  abs(avg(coverage) - its_coverage) < 0.02, avg(mase) < avg(baseline_mase)
FROM ainode.evaluate('candidates', time_col => 'day', value_col => 'y', id_cols => ARRAY['id'], horizon => 7, windows => 8, model => name)

-- The tiny model flattens a sharp weekly pattern.
SELECT * FROM scored('chronos-2', 0.793, 0.710) UNION ALL SELECT * FROM scored('chronos-bolt-tiny', 1.709, 0.887)
UNION ALL SELECT * FROM scored('seasonal-naive', 0.995, 0.772)
----
20 | 8 | true | true | true
20 | 8 | true | true | false
20 | 8 | true | true | false

CREATE MACRO tested(source) AS TABLE SELECT * FROM ainode.backtest(source, time_col => 'day', value_col => 'y', id_cols => ARRAY['id'], horizon => 7, windows => 8);
CREATE TABLE steps AS SELECT * FROM tested('candidates')

SELECT bool_and(abs(mae - by_hand) < 1e-4) FROM (SELECT id, avg(abs(forecast - actual)) AS by_hand FROM steps GROUP BY id) s
JOIN ainode.evaluate('candidates', time_col => 'day', value_col => 'y', id_cols => ARRAY['id'], horizon => 7, windows => 8) USING (id)
----
true

SELECT cutoff <= '2025-06-02', max(abs(a.forecast - b.forecast)) < 1e-3
FROM steps a JOIN tested('SELECT id, day, if(day > ''2025-06-02'', 9000, y) AS y FROM candidates') b USING (id, cutoff, ts)
GROUP BY 1 ORDER BY 1
----
false | false
true | true
