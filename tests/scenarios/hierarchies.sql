-- needs chronos-2

-- Three shops in two regions, which sell two products. One shop's region is not known.
CREATE TABLE sales AS
SELECT CASE shop WHEN 0 THEN 'north' WHEN 1 THEN 'north' END AS region, shop, product, DATE '2025-01-01' + t::INT AS day,
  (10 + 20 * shop) * (1 + product) + 6 * sin(t * 0.9 + shop) + (t * t * (shop + 2 * product + 3)) % 11 AS units, (t % 9 = shop)::INT AS promo
FROM range(3) a(shop), range(2) b(product), range(90) c(t);
CREATE MACRO planned(source, method := NULL, totalled := NULL, filling := NULL) AS TABLE
SELECT * FROM ainode.forecast(source, time_col => 'day', value_col => 'units', id_cols => ARRAY['region', 'shop', 'product'], horizon => 4,
  grouping_sets => ARRAY['', 'region', 'product', 'region, shop'], reconcile => method, cumulative => totalled, fill => filling);
-- How far the means of the levels are from each other, at the worst step.
CREATE MACRO spread(source, method := NULL, totalled := NULL) AS TABLE
SELECT max(high - low) AS spread FROM (SELECT max(mean) AS high, min(mean) AS low
  FROM (SELECT ts, sum(mean) AS mean FROM planned(source, method, totalled) GROUP BY ts, grouped_by) a GROUP BY ts) b;
CREATE TABLE result AS SELECT * FROM planned('sales')

-- A key that is summed over is NULL, and grouped_by tells that from a key that is NULL.
SELECT '(' || grouped_by || ')', count(*), count(region), count(shop), count(product), min(status), count(message) FROM result WHERE step = 1
GROUP BY grouped_by ORDER BY length(grouped_by)
----
() | 1 | 0 | 0 | 0 | ok | 0
(region) | 2 | 1 | 0 | 0 | ok | 0
(product) | 2 | 0 | 0 | 2 | ok | 0
(region, shop) | 3 | 2 | 3 | 0 | ok | 0
(region, shop, product) | 6 | 4 | 6 | 6 | ok | 0

SELECT count(*) FROM result a WHERE grouped_by = 'region' AND abs(mean - (SELECT sum(mean) FROM result b
  WHERE b.product IS NOT NULL AND b.shop IS NOT NULL AND b.ts = a.ts AND b.region IS NOT DISTINCT FROM a.region)) < 1e-9
----
8

-- Every method makes the levels add up, which they do not by themselves.
SELECT (SELECT spread < 1e-9 FROM spread('sales', 'bottom_up')), (SELECT spread < 1e-9 FROM spread('sales', 'ols')),
  (SELECT spread < 1e-9 FROM spread('sales', 'wls_struct')), (SELECT spread < 1e-9 FROM spread('sales', 'mint_shrink')),
  (SELECT spread < 1e-9 FROM spread('sales', NULL, true)), (SELECT spread > 0.1 FROM spread('sales', 'none'))
----
true | true | true | true | true | true

SELECT count(*) FROM result a JOIN planned('sales', 'wls_var') b USING (grouped_by, ts, mean) WHERE a.lower < a.forecast AND a.forecast < a.upper
----
56

-- A total's own forecast is that of its sum, and a series' is as it is without totals.
SELECT count(*) FROM planned('sales', 'none') a JOIN (
  SELECT ts, mean FROM ainode.forecast('SELECT day, sum(units) AS units FROM sales GROUP BY day', time_col => 'day', value_col => 'units', horizon => 4)
  UNION ALL SELECT ts, mean FROM ainode.forecast('sales', time_col => 'day', value_col => 'units', id_cols => ARRAY['shop', 'product'], horizon => 4)) b
ON a.ts = b.ts AND abs(a.mean - b.mean) < 1e-6
----
28

-- Neither a filter on the result nor the order of the rows changes a number.
SELECT count(*) FROM result a JOIN (SELECT * FROM planned('SELECT * FROM sales ORDER BY day DESC, shop DESC') WHERE shop = 1) b
USING (grouped_by, ts, mean, lower)
----
12

-- A series whose last rows are late is forecast from the same cut-off, and stays in its totals.
CREATE VIEW late AS SELECT * FROM sales WHERE shop <> 2 OR product <> 1 OR day < '2025-03-29'

SELECT min(ts), max(ts), count(*), min(status), max(status), (SELECT spread < 1e-9 FROM spread('late')) FROM planned('late')
----
2025-04-01 | 2025-04-04 | 56 | ok | ok | true

SELECT abs(a.mean / b.mean - 1) < 0.05, a.message FROM planned('late') a JOIN result b USING (grouped_by, step) WHERE grouped_by = '' AND step = 1
----
true | missing values are interpolated: 1 of 6 series (region = NULL, shop = 2, product = 1)

-- One that stopped long ago counts as 0, unless fill is given.
CREATE VIEW closed AS SELECT * FROM sales WHERE shop <> 2 OR product <> 1 OR day < '2025-02-15'

SELECT (mean / 50)::INT, status, message FROM planned('closed') WHERE step = 1 AND (grouped_by = '' OR (shop = 2 AND product = 1)) ORDER BY 1
----
0 | ok | the last value is at 2025-02-14; the series seems to have ended, so it is forecast as 0 (fill 'missing' forecasts it anyway)
4 | ok | ended, and so forecast as 0: 1 of 6 series (region = NULL, shop = 2, product = 1)

SELECT (mean / 50)::INT FROM planned('closed', filling := 'missing') WHERE step = 1 AND grouped_by = ''
----
6

SELECT abs(a.mean / b.mean - 1) < 0.05, a.status, a.message
FROM planned('SELECT * FROM sales WHERE shop <> 2 OR day > ''2025-02-15''') a JOIN result b USING (grouped_by, step) WHERE grouped_by = '' AND step = 1
----
true | ok | started late: 2 of 6 series (such as region = NULL, shop = 2, product = 0)

-- A total that lacks a series says so in its status, and is the sum of the others.
CREATE VIEW broken AS SELECT region, shop, product, day, CASE WHEN shop = 2 AND day = '2025-02-01' THEN 'inf'::FLOAT8 ELSE units END AS units FROM sales

SELECT '(' || grouped_by || ')', status, count(*), count(mean) FROM planned('broken') GROUP BY grouped_by, status ORDER BY length(grouped_by), 2
----
() | partial | 4 | 4
(region) | bad_value | 1 | 0
(region) | ok | 4 | 4
(product) | partial | 8 | 8
(region, shop) | bad_value | 1 | 0
(region, shop) | ok | 8 | 8
(region, shop, product) | bad_value | 2 | 0
(region, shop, product) | ok | 16 | 16

SELECT a.message, abs(a.mean - b.mean) < 1e-9 FROM planned('broken') a JOIN planned('SELECT * FROM sales WHERE shop < 2') b USING (grouped_by, step)
WHERE grouped_by = '' AND step = 1
----
left out for lack of a forecast: 2 of 6 series (such as region = NULL, shop = 2, product = 0) | true

-- So does one with a series of another step.
SELECT status, left(message, 45) FROM planned('SELECT * FROM sales WHERE shop + product > 0 OR isodow(day) = 1')
WHERE coalesce(step, 1) = 1 AND (grouped_by = '' OR shop + product = 0) ORDER BY 1
----
irregular | its step is 1 week and most series' is 1 day,
partial | left out for lack of a forecast: 1 of 6 serie

-- A shop that alone is closed on Sundays sells 0 then, and stays in its totals.
SELECT count(*), max(status), min(ts), bool_and((mean + upper = 0) = (isodow(ts) = 7)) FILTER (WHERE shop = 2 AND product = 1),
  min(message) FILTER (WHERE shop = 2 AND product = 1) LIKE 'it has no rows on some weekdays that other series have, so those count as 0%'
FROM planned('SELECT * FROM sales WHERE (shop <> 2 OR isodow(day) < 7) AND day < ''2025-03-28''')
UNION ALL SELECT count(*), max(status), min(ts), bool_and(freq = '1 day on Mon-Sat'), true
FROM planned('SELECT * FROM sales WHERE isodow(day) < 7 - (shop > 0)::INT AND day < ''2025-03-30''')
----
56 | ok | 2025-03-28 | true | true
56 | ok | 2025-03-31 | true | true

-- That it closed on Sundays later does not reach a window from before.
SELECT mean > 50 FROM ainode.backtest('SELECT * FROM sales WHERE shop <> 2 OR isodow(day) < 7 OR day < ''2025-01-28''', time_col => 'day', value_col => 'units',
  id_cols => ARRAY['shop', 'product'], horizon => 7, windows => 9, grouping_sets => ARRAY['']) WHERE shop = 2 AND product = 1 AND ts IN ('2025-02-02', '2025-03-30') ORDER BY ts
----
true
false

-- Times that spell dates end together too.
SELECT min(ts), max(ts), count(lower) FROM ainode.forecast('SELECT s, (202001 + t % 12 + (t - t % 12) / 12 * 100)::BIGINT AS m, 9 + s + t * t % 5 AS y
  FROM range(2) a(s), range(36) b(t) WHERE s + t < 36', time_col => 'm', value_col => 'y', id_cols => ARRAY['s'], horizon => 2, grouping_sets => ARRAY[''])
----
202301 | 202302 | 6

CREATE TABLE flat AS SELECT s, t, DATE '2020-01-01' + to_months(t) AS ts, (90 + (t * t * (s + 5) + 3 * t) % 21) * CASE s WHEN 2 THEN 10 ELSE 1 END AS y
FROM range(3) a(s), range(48) b(t);
CREATE MACRO flat_total(source, chosen := 'ets', last_read := NULL) AS TABLE SELECT * FROM ainode.forecast(source, time_col => 'ts', value_col => 'y',
  id_cols => ARRAY['s'], horizon => 1, grouping_sets => ARRAY[''], model => chosen, as_of => last_read)

-- A large series that has just ended or begun moves neither the others nor the total's band.
SELECT bool_and(abs(mean - 100) < 15) FILTER (WHERE s < 2), max(lower) > 170, max(upper) < 230 FROM flat_total('SELECT * FROM flat WHERE s < 2 OR t < 45')
UNION ALL SELECT bool_and(abs(mean - 100) < 15) FILTER (WHERE s < 2), max(lower) > 160, max(upper) < 240
FROM flat_total('SELECT * FROM flat WHERE s < 2 OR t < 45', 'seasonal-naive')
UNION ALL SELECT bool_and(abs(mean - 100) < 15) FILTER (WHERE s < 2), max(lower) > 1000, max(upper) < 1400 FROM flat_total('SELECT * FROM flat WHERE s < 2 OR t > 41')
UNION ALL SELECT bool_and(abs(mean - 100) < 15) FILTER (WHERE s < 2), max(lower) > 170, max(upper) < 230 FROM flat_total('SELECT * FROM flat WHERE s = 0 OR (s = 1 AND t > 41)')
----
true | true | true
true | true | true
true | true | true
true | true | true

-- A row that is dated too late, or a stale input, does not close every shop.
SELECT status, count(*), count(mean) FROM flat_total('SELECT * FROM flat UNION ALL SELECT 2, 0, DATE ''2024-04-01'', 1000') GROUP BY 1
UNION ALL SELECT status, count(*), count(mean) FROM flat_total('flat', 'ets', '2024-06-01') GROUP BY 1 ORDER BY 1, 2
----
no_data | 2 | 0
no_data | 4 | 0
ok | 1 | 1
partial | 1 | 1

-- Nor does a row between two steps make the others skip one.
SELECT DISTINCT ts::DATE FROM flat_total('SELECT * FROM flat UNION ALL SELECT 3, 0, DATE ''2023-12-20'', 5') WHERE ts IS NOT NULL
----
2024-01-01

-- A series is in its total's history however many steps it has been silent, and a counter has no first step.
SELECT (mean / 50)::INT FROM flat_total('SELECT s, TIMESTAMP ''2024-10-20'' + to_minutes(t) AS ts, 95 + t * t % 11 AS y FROM range(2) a(s), range(12000) b(t)
  WHERE s = 0 OR t < 1000', 'naive') WHERE s IS NULL
UNION ALL SELECT (lower / 100)::INT FROM ainode.forecast('SELECT s, t, sum(y) OVER (PARTITION BY s ORDER BY t) AS y FROM flat WHERE s < 2 AND t < 10', time_col => 't',
  value_col => 'y', id_cols => ARRAY['s'], horizon => 1, grouping_sets => ARRAY[''], model => 'theta', counter => true) WHERE s IS NULL
----
4
2

SELECT status FROM flat_total('SELECT s, ts, 1e308::FLOAT8 AS y FROM flat') WHERE s IS NULL
----
failed

-- Floors and ceilings hold, even where a gap is spread evenly over large and tiny series.
CREATE TABLE uneven AS SELECT item, t, CASE WHEN item < 2 THEN 500 + (t * t * (item + 7)) % 401 ELSE (t % (item + 9) = 0)::INT END AS y
FROM range(8) a(item), range(60) b(t)

SELECT min(least(mean, lower, forecast)) >= 0, max(upper) FILTER (WHERE item IS NOT NULL) <= 800, max(upper) > 1200,
  abs(sum(CASE WHEN item IS NULL THEN mean ELSE -mean END)) < 1e-9
FROM ainode.forecast('uneven', time_col => 't', value_col => 'y', id_cols => ARRAY['item'], horizon => 12, grouping_sets => ARRAY[''],
  reconcile => 'ols', max_value => 800)
----
true | true | true | true

-- Order lines are summed into days before the totals are made, and slow sellers stay counts.
SELECT count(*), count(DISTINCT ts), bool_and(upper = round(upper) AND lower = 0) FILTER (WHERE item IS NOT NULL),
  abs(sum(CASE WHEN item IS NULL THEN mean ELSE -mean END)) < 1e-9
FROM ainode.forecast('SELECT item, TIMESTAMP ''2025-01-01 09:00'' + to_days(t) + to_minutes(item * t) AS at_time, y FROM uneven WHERE item > 1 AND y > 0',
  time_col => 'at_time', value_col => 'y', id_cols => ARRAY['item'], horizon => 3, freq => '1 day', duplicates => 'sum', model => 'imapa',
  grouping_sets => ARRAY[''])
----
21 | 3 | true | true

-- With a known covariate, the totals are sums by default, so that they keep its effect.
SELECT count(*) FROM (
  SELECT shop, ts, mean FROM ainode.forecast('sales', time_col => 'day', value_col => 'units', id_cols => ARRAY['shop', 'product'], horizon => 4,
    as_of => '2025-03-20', model => 'chronos-2', future_covariate_cols => ARRAY['promo'], grouping_sets => ARRAY[''])
  INTERSECT
  SELECT shop, ts, mean FROM ainode.forecast('sales', time_col => 'day', value_col => 'units', id_cols => ARRAY['shop', 'product'], horizon => 4,
    as_of => '2025-03-20', model => 'chronos-2', future_covariate_cols => ARRAY['promo'])) s
----
24

-- A backtest's window is the forecast as of its cut-off, whatever comes later.
CREATE MACRO tested(source, skipped := 0, totalled := NULL) AS TABLE
SELECT * FROM ainode.backtest(source, time_col => 'day', value_col => 'units', id_cols => ARRAY['region', 'shop', 'product'],
  horizon => 4 - skipped, gap => skipped, windows => 3, stride => 4, grouping_sets => ARRAY['', 'region', 'product', 'region, shop'], cumulative => totalled)

SELECT count(*) FROM tested('sales') a JOIN planned('SELECT * FROM sales WHERE day <= ''2025-03-19''') b USING (grouped_by, ts, step, mean, upper)
----
56

SELECT count(*) FROM tested('sales', 1) a JOIN tested('sales') b USING (grouped_by, cutoff, ts, step, mean, upper, actual)
----
126

SELECT count(*) FROM tested('sales', 1, true) a WHERE grouped_by = ''
  AND abs(actual - (SELECT sum(units) FROM sales WHERE day > a.cutoff AND day <= a.ts)) < 1e-9 AND abs(mean / actual - 1) < 0.1
----
9

-- A series that starts after a cut-off is not missing from that window's total.
SELECT cutoff, status, (actual / 100)::INT FROM tested('SELECT * FROM sales WHERE shop <> 2 OR day > ''2025-03-20''') WHERE grouped_by = '' AND step = 1 ORDER BY 1
----
2025-03-19 | ok | 2
2025-03-23 | ok | 3
2025-03-27 | ok | 3

-- evaluate scores the reconciled forecasts of every level.
SELECT count(*), min(e.windows), min(e.points), bool_and(e.baseline_mase > 0 AND e.wql > 0)
FROM ainode.evaluate('sales', time_col => 'day', value_col => 'units', id_cols => ARRAY['region', 'shop', 'product'], horizon => 4, windows => 3,
  grouping_sets => ARRAY['', 'region', 'product', 'region, shop']) e
JOIN (SELECT grouped_by, avg(abs(forecast - actual)) AS mae FROM tested('sales') GROUP BY grouped_by, region, shop, product) b
ON e.grouped_by = b.grouped_by AND abs(e.mae - b.mae) < 1e-9
----
14 | 3 | 12 | true

-- Each target has its totals, and groups inform each other as they do without.
SELECT target, count(*), abs(sum(CASE WHEN grouped_by = 'product' THEN mean ELSE -mean END)) < 1e-9, (sum(mean) / 1000)::INT
FROM ainode.forecast('SELECT *, 10 * units AS revenue FROM sales', time_col => 'day', value_cols => ARRAY['units', 'revenue'], model => 'chronos-2',
  id_cols => ARRAY['product', 'shop'], group_cols => ARRAY['product'], until => '2025-04-02', grouping_sets => ARRAY['(PRODUCT)', 'product', 'shop,product'])
GROUP BY 1 ORDER BY 1
----
revenue | 16 | true | 12
units | 16 | true | 1

SELECT count(*) FROM planned('SELECT * FROM sales WHERE shop < 0')
----
0

SELECT * FROM ainode.forecast('sales', time_col => 'day', value_col => 'units', id_cols => ARRAY['shop', 'product'], horizon => 1, grouping_sets => ARRAY['shop, region'])
---- error
grouping_sets has 'region', which is not one of id_cols

SELECT * FROM ainode.forecast('sales', time_col => 'day', value_col => 'units', horizon => 1, grouping_sets => ARRAY[''])
---- error
grouping_sets needs id_cols

SELECT * FROM ainode.forecast('sales', time_col => 'day', value_col => 'units', horizon => 1, reconcile => 'ols')
---- error
reconcile needs grouping_sets

SELECT * FROM planned('sales', 'top_down')
---- error
reconcile must be one of 'bottom_up'

SELECT * FROM ainode.inspect('sales', time_col => 'day', value_col => 'units', id_cols => ARRAY['shop'], grouping_sets => ARRAY[''])
---- error
inspect takes no grouping_sets; forecast, backtest and evaluate do

-- only postgres
-- A key that is summed over is absent from id, and one that is NULL is not.
SELECT id::TEXT FROM ainode.forecast ('sales', time_col => 'day', value_col => 'units', id_cols => ARRAY['region', 'shop', 'product'], horizon => 1,
  grouping_sets => ARRAY['', 'region']) WHERE grouped_by IN ('', 'region') ORDER BY length(id::TEXT)
----
{}
{"region": null}
{"region": "north"}
