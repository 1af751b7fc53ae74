-- needs chronos-2
-- A disk that fills by 1% a day goes on filling for a month. It takes the model half a minute.
-- only duckdb
SELECT abs(forecast - 104) < 3, 104 BETWEEN lower AND upper, message LIKE '%steady trend is carried on%'
FROM ainode.forecast('SELECT TIMESTAMP ''2025-01-01'' + to_minutes(5 * i) AS t, 60 + i / 288.0 AS y FROM range(4032) r(i)',
  time_col => 't', value_col => 'y', horizon => 8640, model => 'chronos-2') WHERE step = 8640
----
true | true | true
