-- needs chronos-2
-- reads cases/cases.md
-- reads data/grocery_orders.csv.gz
-- Inputs for which other forecasting tools are reported to give wrong numbers, and real orders.

CREATE MACRO run(name, h, known := NULL) AS TABLE SELECT * FROM ainode.forecast(name,
  time_col => 'ts', value_col => 'y', horizon => h, model => 'chronos-2', future_covariate_cols => known)

SELECT count(*), min(least(lower, forecast, mean)) >= 0 FROM run('$SHARED/cases/42-negative-counts.csv', 28)
----
28 | true

SELECT count(*), bool_and(rise >= 0), min(lower) >= 50672 FROM (
  SELECT lower, forecast - lag(forecast) OVER (ORDER BY step) AS rise FROM run('$SHARED/cases/43-running-total.csv', 14)) s
----
14 | true | true

SELECT abs(forecast - if(step = 1, 100, 180)) < 10, message FROM run('$SHARED/cases/48-categories.csv', 5, ARRAY['promo']) WHERE step <= 2
----
true | covariate 'promo' has 'tv', 'Flyer', which the history lacks
true | covariate 'promo' has 'tv', 'Flyer', which the history lacks

SELECT DISTINCT message FROM run('$SHARED/cases/49-stray-date.csv', 2)
----
the last value stands alone after 246 absent days, at 2025-12-03

CREATE VIEW orders AS SELECT * FROM read_csv('$SHARED/data/grocery_orders.csv.gz');
CREATE MACRO total(steps, m := 'chronos-2') AS TABLE SELECT sum(actual), abs(sum(mean) / sum(actual) - 1) < 0.15
FROM ainode.backtest('orders', time_col => 'ts', value_col => 'y', id_cols => ARRAY['id'], freq => '1 day', duplicates => 'sum',
  as_of => DATE '2017-11-15', horizon => 28, context => steps, model => m)

SELECT * FROM total(7) UNION ALL SELECT * FROM total(14) UNION ALL SELECT * FROM total(28) UNION ALL SELECT * FROM total(90)
UNION ALL SELECT * FROM total(NULL) UNION ALL SELECT * FROM total(7, 'chronos-bolt-tiny') UNION ALL SELECT * FROM total(NULL, 'chronos-bolt-tiny')
----
3570.0 | true
3570.0 | true
3570.0 | true
3570.0 | true
3570.0 | true
3570.0 | true
3570.0 | true

SELECT count(DISTINCT id), count(DISTINCT ts), count(forecast) FROM ainode.forecast('orders', time_col => 'ts', value_col => 'y',
  id_cols => ARRAY['id'], freq => '1 day', duplicates => 'sum', horizon => 28)
----
145 | 28 | 4060
