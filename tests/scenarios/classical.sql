CREATE TABLE models AS SELECT unnest(['ets', 'theta', 'arima', 'stl']) AS m;
CREATE MACRO ramp(m) AS TABLE SELECT list(round(forecast, 6) ORDER BY step)
FROM ainode.forecast_values(range(1, 33), horizon => 3, model => m)

FROM ramp('ets') UNION ALL FROM ramp('arima')
----
[33.0, 34.0, 35.0]
[33.0, 34.0, 35.0]

-- The season comes from the step, and any level from the model's own distribution.
CREATE TABLE t AS SELECT DATE '2025-01-06' + i::INT AS ts, 50 + 20 * (i % 7 = 5)::INT + hash(i) % 100 / 100 AS y FROM range(70) r(i);
CREATE MACRO run(m, opts := NULL) AS TABLE FROM ainode.forecast('t', time_col => 'ts', value_col => 'y', horizon => 7,
  model => m, quantiles => [0.001, 0.999], options => opts)

SELECT model, dayname(arg_max(ts, forecast)), bool_and(quantiles[1] < lower AND lower < forecast AND forecast = mean
  AND forecast < upper AND upper < quantiles[2]), count(message)
FROM (FROM run('ets') UNION ALL FROM run('theta') UNION ALL FROM run('arima') UNION ALL FROM run('stl')) GROUP BY 1 ORDER BY 1
----
arima@1 | Saturday | true | 0
ets@1 | Saturday | true | 0
stl@1 | Saturday | true | 0
theta@1 | Saturday | true | 0

SELECT DISTINCT status, message FROM run('stl', '{"season": 40}')
----
ok | the history that is read has less than two seasons of 40 steps, so the forecast has no season

SELECT mase < 0.9 * baseline_mase, coverage > 0.5 FROM ainode.evaluate('t', time_col => 'ts', value_col => 'y', horizon => 7, windows => 4, model => 'ets')
----
true | true

SELECT model, state, weight_bytes, peak_bytes <= budget_bytes FROM ainode.pools() WHERE model = 'arima'
----
arima | ready | 0 | true

FROM run('ets', '{"num_samples": 5}')
---- error
options has 'num_samples', but the model 'ets' takes only season

SELECT id, state, output, built_in FROM ainode.models() WHERE id IN ('ets', 'naive') ORDER BY id
----
ets | loaded | normal | true
naive | ready | normal | true

SELECT list(id ORDER BY id) FROM ainode.models() WHERE note LIKE '%not against the published%'
----
[sundial, timer]
