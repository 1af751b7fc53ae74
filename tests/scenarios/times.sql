-- Evenly spaced and monthly series, in each type of time.

CREATE MACRO after(moment, step_text := NULL) AS TABLE
SELECT any_value(typeof(ts)), any_value(freq), list(ts::VARCHAR ORDER BY step) FROM ainode.forecast(
  'SELECT ' || moment || ' AS t, i % 4 AS y FROM (SELECT range::INTEGER AS i FROM range(12))',
  time_col => 't', value_col => 'y', horizon => 2, freq => step_text)

FROM after('TIMESTAMP ''2025-03-01 10:00'' + i * INTERVAL 15 MINUTE')
----
TIMESTAMP | 15 minutes | ['2025-03-01 13:00:00', '2025-03-01 13:15:00']

FROM after('(TIMESTAMP ''1969-12-31 23:59:59'' + i * INTERVAL 50 MILLISECOND)::TIMESTAMP_NS')
----
TIMESTAMP_NS | 50 milliseconds | ['1969-12-31 23:59:59.6', '1969-12-31 23:59:59.65']

FROM after('(TIMESTAMP ''2025-03-01'' + i * INTERVAL 1 HOUR)::TIMESTAMP_S')
----
TIMESTAMP_S | 1 hour | ['2025-03-01 12:00:00', '2025-03-01 13:00:00']

FROM after('DATE ''2025-01-04'' + 7 * i')
----
DATE | 1 week | [2025-03-29, 2025-04-05]

FROM after('(DATE ''2023-02-01'' + i * INTERVAL 1 MONTH)::DATE')
----
DATE | 1 month | [2024-02-01, 2024-03-01]

FROM after('last_day(DATE ''2023-02-01'' + i * INTERVAL 1 MONTH)')
----
DATE | 1 month | [2024-02-29, 2024-03-31]

FROM after('(DATE ''1950-03-15'' + i * INTERVAL 3 MONTH)::DATE')
----
DATE | 1 quarter | [1953-03-15, 1953-06-15]

FROM after('(5 * i - 100)::SMALLINT')
----
SMALLINT | 5 | [-40, -35]

FROM after('DATE ''2025-01-01'' + 2 * i', step_text := 'P1D')
----
DATE | 1 day | [2025-01-24, 2025-01-25]

-- An absent row is a missing value in its place.
SELECT count(*), count(DISTINCT round(forecast, 4)) FROM ainode.forecast('
  SELECT kind, t, if(t = 30, NULL, t % 7) AS y FROM range(60) r(t), (VALUES (''absent''), (''blank'')) k(kind)
  WHERE kind = ''blank'' OR t <> 30', time_col => 't', value_col => 'y', id_cols => ['kind'], horizon => 1)
----
2 | 1
