-- needs chronos-2
-- reads cases/cases.md
-- reads data/us_births.csv.gz
-- reads data/ercot_zones.csv.gz
-- The calendars that other forecasting tools are reported to get wrong, and real data with holidays and clock changes.

SET TimeZone = 'UTC';
CREATE MACRO file(number) AS '$SHARED/cases/' || number || '*.csv';
CREATE MACRO run(number, h, keys := NULL, zone := NULL, times := 'ts') AS TABLE SELECT * FROM ainode.forecast(file(number),
  time_col => times, value_col => 'y', id_cols => keys, horizon => h, model => 'chronos-2', timezone => zone);
CREATE MACRO near(value, expected) AS abs(value / expected - 1) < 0.1

SELECT min(freq), min(ts), max(ts), bool_and(near(forecast, (ARRAY[20, 35, 55, 90, 80, 50, 40, 25])[step])) FROM run('29', 8)
----
1 hour on Mon-Fri 09:00-17:00 | 2025-04-25 09:00:00 | 2025-04-25 16:00:00 | true

SELECT windows, points, status FROM ainode.evaluate(file('29'), time_col => 'ts', value_col => 'y', horizon => 8, windows => 3)
----
3 | 24 | ok

SELECT id, min(freq), min(ts), max(ts), bool_and(near(forecast, (if(id = 'mon_sat', ARRAY[100, 90, 95], ARRAY[170, 100, 90]))[step]))
FROM run('30', 3, ARRAY['id']) GROUP BY id ORDER BY id
----
mon_sat | 1 day on Mon-Sat | 2025-06-02 | 2025-06-04 | true
sun_thu | 1 day on Sun-Thu | 2025-06-01 | 2025-06-03 | true

SELECT min(freq), min(ts), max(ts), bool_and(near(forecast, 200)) FROM run('32', 3)
UNION ALL SELECT min(freq), min(ts), max(ts), bool_and(near(forecast, 100)) FROM run('34', 3)
UNION ALL SELECT min(freq), min(ts), max(ts), bool_and(status = 'ok') FROM run('35', 3)
----
1 day in Dec-Jan | 2025-12-01 | 2025-12-03 | true
1 month | 2025-01-01 | 2025-03-01 | true
16 days from each new year | 2025-01-01 | 2025-02-02 | true

SELECT id, min(freq), string_agg(ts::VARCHAR, ', ' ORDER BY step),
  bool_and(id = 'thrice' OR near(forecast, (if(id = 'twice', ARRAY[900, 300, 900], ARRAY[400, 400, 500]))[step]))
FROM run('36', 3, ARRAY['id']) GROUP BY id ORDER BY id
----
retail445 | 4-4-5 weeks | 2025-02-22, 2025-03-22, 2025-04-26 | true
thrice | days 1, 11, 21 of each month | 2025-01-01, 2025-01-11, 2025-01-21 | true
twice | days 1, 15 of each month | 2025-01-01, 2025-01-15, 2025-02-01 | true

SELECT min(freq), min(ts), max(ts), bool_and(near(forecast, (ARRAY[80, 70, 90])[step])) FROM run('37', 3, times := 'period')
----
1 month | 202501 | 202503 | true

SELECT count(*), bool_and(near(forecast, if(ts = '2025-03-01', 300, 100))) FROM run('38', 12)
----
12 | true

-- 08:00 in Berlin is 06:00 in UTC, once the clocks have changed.
SELECT count(*), bool_and(near(forecast, if(ts = '2025-03-30 06:00:00+00', 100, 10))) FROM run('39', 10, zone := 'Europe/Berlin')
----
10 | true

SELECT id, min(ts), min(message) FROM run('41', 3, ARRAY['id']) WHERE id = 'weekdays' GROUP BY id
UNION ALL SELECT id, min(ts), min(message) FROM run('41', 3, ARRAY['id'], 'Europe/Berlin') WHERE id = 'monthly' GROUP BY id
UNION ALL SELECT id, NULL, min(message) FROM run('41', 3, ARRAY['id']) WHERE id = 'monthly' GROUP BY id
----
weekdays | 2025-04-27 18:30:00+00 | NULL
monthly | 2024-12-31 23:00:00+00 | NULL
monthly | NULL | the times move by an hour as another zone's clocks do, so give that zone as timezone

CREATE MACRO births(calendar) AS TABLE SELECT mae FROM ainode.evaluate('$SHARED/data/us_births.csv.gz', time_col => 'ts', value_col => 'y',
  horizon => 28, windows => 13, context => 1120, model => 'chronos-2', holidays => calendar)

SELECT abs(a.mae / 219.1 - 1) < 0.005, b.mae < 0.9 * a.mae FROM births(NULL) a, births('US') b
----
true | true

-- The two days after a spring clock change, with the same rows in zoned and in local times.
CREATE TABLE load AS SELECT id, ts::TIMESTAMPTZ AS zoned, timezone('America/Chicago', ts::TIMESTAMPTZ) AS local_time, y
FROM read_csv('$SHARED/data/ercot_zones.csv.gz') WHERE ts BETWEEN '2020-02-01' AND '2020-03-10 05:00';
CREATE MACRO error_in(times, zone) AS TABLE SELECT avg(wape) AS wape FROM ainode.evaluate('load', time_col => times, value_col => 'y',
  id_cols => ARRAY['id'], horizon => 24, windows => 2, context => 512, model => 'chronos-2', timezone => zone)

SELECT a.wape < 1.03 * b.wape FROM error_in('zoned', 'America/Chicago') a, error_in('local_time', NULL) b
----
true
