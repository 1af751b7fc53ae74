-- needs chronos-2
-- reads data/bike_daily.csv.gz
-- reads data/tourism_monthly.csv.gz
-- Scores within 0.5% of those from chronos-forecasting 3.0.0 and statsforecast 2.0.3, raw and corrected.

CREATE MACRO near(ours, theirs) AS abs(ours / theirs - 1) < 0.005;
CREATE VIEW bikes AS SELECT * FROM read_csv('$SHARED/data/bike_daily.csv.gz');
CREATE MACRO scored(known, as_is) AS TABLE SELECT * FROM ainode.evaluate('bikes', time_col => 'ts', value_col => 'y', horizon => 28,
  windows => 6, model => 'chronos-2', future_covariate_cols => known, raw => as_is)

SELECT near(mase, 1.1758), near(wql, 0.13615), near(baseline_mase, 1.4102) FROM scored(NULL, true)
UNION ALL SELECT near(mase, 1.1758), near(wql, 0.13615), near(baseline_mase, 1.4102) FROM scored(NULL, false)
----
true | true | true
true | true | true

-- Known weather cuts the error by a fifth.
CREATE MACRO with_weather(as_is) AS TABLE
SELECT near(mase, 0.9471), near(wql, 0.10951) FROM scored(ARRAY['holiday', 'workingday', 'weather', 'temp', 'humidity', 'windspeed'], as_is)

SELECT * FROM with_weather(true) UNION ALL SELECT * FROM with_weather(false)
----
true | true
true | true

SELECT near(avg(mase), 1.6309), near(sum(sum_quantile_loss) / sum(sum_abs_actual), 0.08595)
FROM ainode.evaluate('$SHARED/data/tourism_monthly.csv.gz', time_col => 'ts', value_col => 'y',
  id_cols => ARRAY['id'], horizon => 24, model => 'seasonal-naive', raw => true)
----
true | true
