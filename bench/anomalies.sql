-- Plants spikes in the last 300 hours of each of ETTh1's seven columns, and prints the share that
-- ainode.detect_anomalies finds, and the share of the other points that it flags.
--
--   bin/ainode sql -cmd "SET VARIABLE file = 'ETTh1.csv'" -f bench/anomalies.sql
--
-- The variables `model` and `context` are passed on, if set.

CREATE TABLE readings AS
SELECT *, row_number() OVER (PARTITION BY id ORDER BY date DESC) AS age,
  y - lag(y) OVER (PARTITION BY id ORDER BY date) AS change
FROM (UNPIVOT (FROM read_csv(getvariable('file'))) ON COLUMNS(* EXCLUDE date) INTO NAME id VALUE y);

-- Every 23rd hour, up and down in turn, by five standard deviations of the values, or of their changes.
CREATE TABLE planted AS
SELECT sigma, id, date, age <= 300 AND age % 23 = 0 AS is_spike,
  y + if(is_spike, if(age % 2 = 0, 5, -5), 0) * if(sigma = 'values', of_values, of_changes) AS y
FROM readings
JOIN (SELECT id, stddev(y) AS of_values, stddev(change) AS of_changes FROM readings GROUP BY id) USING (id),
  (VALUES ('values'), ('changes')) sigmas(sigma);

SELECT sigma, count(*) FILTER (is_spike) AS spikes,
  round(100 * avg(is_anomaly::INTEGER) FILTER (is_spike), 1) AS found_percent,
  count(*) FILTER (NOT is_spike) AS others,
  round(100 * avg(is_anomaly::INTEGER) FILTER (NOT is_spike), 1) AS false_alarm_percent
FROM ainode.detect_anomalies('planted', time_col => 'date', value_col => 'y', id_cols => ['sigma', 'id'],
  last_n => 300, model => getvariable('model'), context => getvariable('context'))
JOIN (SELECT sigma, id, date AS ts, is_spike FROM planted) USING (sigma, id, ts)
GROUP BY sigma ORDER BY sigma DESC;
