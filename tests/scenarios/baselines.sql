-- Moves of 3 and 4 have a root mean square of 3.536, and the band grows with the root of the step.
SELECT step, forecast, mean, round(upper, 3), round(quantiles[1], 3)
FROM ainode.forecast_values(ARRAY[10, 13, 9], horizon => 2, model => 'naive', level => 0.95, quantiles => ARRAY[0.16])
----
1 | 9.0 | 9.0 | 15.93 | 5.484
2 | 9.0 | 9.0 | 18.8 | 4.028

SELECT forecast, round(upper - forecast, 3) FROM ainode.forecast_values(ARRAY[1, 10, 2, 11, NULL, 12], horizon => 3,
  model => 'seasonal-naive', options => '{"season": 2}')
----
2.0 | 1.812
12.0 | 1.282
2.0 | 2.22

SELECT count(*), max(abs(forecast - 2)) < 2 FROM ainode.forecast_values((SELECT array_agg(i % 5 ORDER BY i) FROM range(99) r(i)), horizon => 1)
----
1 | true

-- The mean is 10.667 with a deviation of 2.082, which its own error widens by the root of 4/3.
SELECT round(forecast, 3), round(upper - forecast, 3) FROM ainode.forecast_values(ARRAY[10, 13, NULL, 9], horizon => 1,
  model => 'naive', level => 0.95, options => '{"strategy": "mean"}')
----
10.667 | 4.711

SELECT forecast FROM ainode.forecast_values(ARRAY[1, 10, 3, 12], horizon => 2,
  model => 'seasonal-naive', options => '{"season": 2, "strategy": "mean"}')
----
2.0
11.0

-- The slope is 2, and the moves miss it by 1, 1 and 0.
SELECT forecast, round(upper - forecast, 3) FROM ainode.forecast_values(ARRAY[1, 4, 5, NULL, 9], horizon => 2,
  model => 'naive', level => 0.95, options => '{"strategy": "drift"}')
----
11.0 | 2.191
13.0 | 3.395

SELECT * FROM ainode.forecast_values(ARRAY[1, 4, 5], horizon => 2, model => 'ets', options => '{"strategy": "drift"}')
---- error
takes only season

-- It has no status column, so a bad array fails the query.
SELECT * FROM ainode.forecast_values(ARRAY[1, 2], horizon => 1)
---- error
too_short

-- Four points are enough for a band, and less than a season is noted.
CREATE TABLE few AS SELECT DATE '2025-01-01' + i::INTEGER AS t, (ARRAY[55, 59, 56, 58])[i + 1] AS y FROM range(4) r(i);
CREATE MACRO by_model(source, name) AS TABLE SELECT * FROM ainode.forecast(source, time_col => 't', value_col => 'y', horizon => 3, model => name)

SELECT bool_and(lower < forecast AND forecast < upper), count(*), string_agg(DISTINCT message, ', ')
FROM (SELECT * FROM by_model('few', 'naive') UNION ALL SELECT * FROM by_model('few', 'seasonal-naive@1') UNION ALL SELECT * FROM by_model('few', 'chronos-bolt-tiny')) s
----
true | 9 | the history has less than a season of 7 steps, so its last value is repeated

-- A constant stays what it is.
CREATE TABLE flat AS SELECT t, 0.1::FLOAT8 AS y FROM range(50) r(t)

SELECT DISTINCT forecast, mean, lower, upper FROM (SELECT * FROM by_model('flat', 'naive') UNION ALL SELECT * FROM by_model('flat', 'chronos-bolt-tiny')) s
----
0.1 | 0.1 | 0.1 | 0.1

-- A fallback is labelled, and keeps the reason.
CREATE TABLE flawed AS SELECT id, DATE '2025-01-01' + i::INTEGER AS t, CASE
    WHEN id = 'infinite' AND i = 3 THEN 'inf'::FLOAT8 WHEN id <> 'empty' THEN 50 + i % 7 END AS y
FROM range(30) r(i), (VALUES ('good', 30), ('infinite', 30), ('two', 2), ('one', 1), ('empty', 30)) k(id, n) WHERE i < n

SELECT id, status, split_part(model, '@', 1), if(id = 'good', NULL, forecast), lower IS NULL, split_part(message, ':', 1)
FROM ainode.forecast('flawed', time_col => 't', value_col => 'y', id_cols => ARRAY['id'], horizon => 1, freq => '1 day', on_error => 'fallback')
----
empty | no_data | chronos-bolt-tiny | NULL | true | the series has no values
good | ok | chronos-bolt-tiny | NULL | false | NULL
infinite | fallback | seasonal-naive | 52.0 | false | bad_value
one | fallback | naive | 50.0 | true | too_short
two | fallback | naive | 51.0 | false | too_short

SELECT model, status FROM ainode.evaluate('SELECT * FROM flawed WHERE id = ''infinite''', time_col => 't', value_col => 'y',
  horizon => 3, on_error => 'fallback')
----
seasonal-naive@1 | fallback

-- An infinity is left out, and not taken for a day with no sales.
SELECT forecast FROM ainode.forecast_values(ARRAY[5, 6, 7, 'inf'::FLOAT8], horizon => 1, fill => 'zero', on_error => 'fallback')
----
7.0

SELECT * FROM ainode.forecast('few', time_col => 't', value_col => 'y', horizon => 1, fill => 'zero')
---- error
fill 'zero' needs freq

SELECT * FROM ainode.forecast('few', time_col => 't', value_col => 'y', horizon => 1, as_of => '03/01/2025')
---- error
as_of must be a date or a time
