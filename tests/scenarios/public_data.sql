-- needs chronos-2
-- reads data/bike_daily.csv.gz
-- reads data/tourism_monthly.csv.gz
-- Scores within 0.5% of those from chronos-forecasting 3.0.0 and statsforecast 2.0.3.

CREATE MACRO near(ours, theirs) AS abs(ours / theirs - 1) < 0.005;
CREATE VIEW bikes AS SELECT * FROM read_csv('$SHARED/data/bike_daily.csv.gz');
CREATE MACRO scored(known) AS TABLE SELECT * FROM ainode.evaluate('bikes', time_col => 'ts', value_col => 'y', horizon => 28,
  windows => 6, model => 'chronos-2', future_covariate_cols => known)

SELECT near(mase, 1.1758), near(wql, 0.13615), near(baseline_mase, 1.4102) FROM scored(NULL)
----
true | true | true

-- Known weather cuts the error by a fifth.
SELECT near(mase, 0.9471), near(wql, 0.10951) FROM scored(ARRAY['holiday', 'workingday', 'weather', 'temp', 'humidity', 'windspeed'])
----
true | true

SELECT near(avg(mase), 1.6309), near(sum(wql * sum_abs_actual) / sum(sum_abs_actual), 0.08595)
FROM ainode.evaluate('$SHARED/data/tourism_monthly.csv.gz', time_col => 'ts', value_col => 'y',
  id_cols => ARRAY['id'], horizon => 24, model => 'seasonal-naive')
----
true | true
