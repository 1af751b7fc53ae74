CREATE MACRO ramp(m) AS TABLE SELECT array_agg(round(forecast, 6) ORDER BY step)
FROM ainode.forecast_values((SELECT array_agg(i ORDER BY i) FROM range(1, 33) r(i)), horizon => 3, model => m)

SELECT * FROM ramp('ets') UNION ALL SELECT * FROM ramp('arima')
----
[33.0, 34.0, 35.0]
[33.0, 34.0, 35.0]

-- The season comes from the step, and any level from the model's own distribution.
CREATE TABLE t AS SELECT DATE '2025-01-06' + i::INT AS ts, 50 + 20 * (i % 7 = 5)::INT + i * i * 7919 % 101 / 101.0 AS y FROM range(70) r(i);
CREATE MACRO run(m, opts := NULL) AS TABLE SELECT * FROM ainode.forecast('t', time_col => 'ts', value_col => 'y', horizon => 7,
  model => m, quantiles => ARRAY[0.001, 0.999], options => opts)

SELECT model, (array_agg(isodow(ts) ORDER BY forecast DESC))[1], bool_and(quantiles[1] < lower AND lower < forecast AND forecast = mean
  AND forecast < upper AND upper < quantiles[2]), count(message)
FROM (SELECT * FROM run('ets') UNION ALL SELECT * FROM run('theta') UNION ALL SELECT * FROM run('arima') UNION ALL SELECT * FROM run('stl')) s GROUP BY 1 ORDER BY 1
----
arima@2 | 6 | true | 0
ets@2 | 6 | true | 0
stl@2 | 6 | true | 0
theta@2 | 6 | true | 0

SELECT DISTINCT status, message FROM run('stl', '{"season": 40}')
----
ok | the history that is read has less than two seasons of 40 steps, so the forecast has no season

SELECT mase < 0.9 * baseline_mase, coverage BETWEEN 0.7 AND 0.9 FROM ainode.evaluate('t', time_col => 'ts', value_col => 'y', horizon => 7, windows => 4, model => 'ets')
----
true | true

SELECT model, state, weight_bytes, peak_bytes <= budget_bytes FROM ainode.pools()
----
ets,theta,arima,stl | ready | 0 | true

SELECT * FROM run('ets', '{"num_samples": 5}')
---- error
options has 'num_samples', but the model 'ets' takes only season

SELECT id, state, output, built_in FROM ainode.models() WHERE id IN ('ets', 'naive') ORDER BY id
----
ets | loaded | normal | true
naive | ready | normal | true

SELECT id, checked, note LIKE '%ainode model check ' || id || '%', licence FROM ainode.models()
WHERE id IN ('chronos-2', 'chronos-2-small', 'ets', 'sundial', 'timer') ORDER BY id
----
chronos-2 | true | NULL | apache-2.0
chronos-2-small | false | true | apache-2.0
ets | true | NULL | apache-2.0
sundial | false | true | apache-2.0
timer | false | true | NULL
