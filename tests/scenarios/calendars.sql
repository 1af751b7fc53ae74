-- Closed times, holidays, uneven steps, the wall clock and days of the month.

-- `moment`, `keep` and `y` are expressions of i, which counts from 0.
CREATE MACRO rows_of(moment, n, keep := 'true', y := '10 + i % 4') AS
  'SELECT ' || moment || ' AS t, ' || y || ' AS y FROM (SELECT j::INTEGER AS i FROM range(' || n || ') r(j)) s WHERE ' || keep;
CREATE MACRO run(input, h := 3, step_text := NULL, zone := NULL, days_off := NULL, m := 'seasonal-naive', how := NULL, as_is := NULL) AS TABLE
SELECT * FROM ainode.forecast(input, time_col => 't', value_col => 'y', horizon => h, freq => step_text, timezone => zone,
  holidays => days_off, model => m, duplicates => how, raw => as_is);
CREATE MACRO ahead(input, h := 3, step_text := NULL, zone := NULL, days_off := NULL, how := NULL, as_is := NULL) AS TABLE
SELECT coalesce(min(freq), min(status)), string_agg(ts::VARCHAR, ', ' ORDER BY step), min(message)
FROM run(input, h := h, step_text := step_text, zone := zone, days_off := days_off, how := how, as_is := as_is);
SET TimeZone = 'UTC'

-- A lunch break and a short Saturday. The same comes of `freq` as people write it.
CREATE TABLE shop AS SELECT TIMESTAMP '2025-03-03' + to_hours(i) AS t, 10 + i % 24 AS y FROM range(1008) r(i)
WHERE i % 24 IN (9, 10, 11, 14, 15) AND i % 168 < 132 

SELECT * FROM ahead('shop', 4) UNION ALL SELECT * FROM ahead('shop', 4, 'hourly on Monday-Friday 9-12, 14-16, sat 9-12')
----
1 hour on Mon-Fri 09:00-12:00 14:00-16:00, Sat 09:00-12:00 | 2025-04-14 09:00:00, 2025-04-14 10:00:00, 2025-04-14 11:00:00, 2025-04-14 14:00:00 | NULL
1 hour on Mon-Fri 09:00-12:00 14:00-16:00, Sat 09:00-12:00 | 2025-04-14 09:00:00, 2025-04-14 10:00:00, 2025-04-14 11:00:00, 2025-04-14 14:00:00 | NULL

SELECT points, gaps FROM ainode.inspect('shop', time_col => 't', value_col => 'y')
----
168 | 0

-- A plain step, or `raw`, closes nothing.
SELECT * FROM ahead('shop', 1, '1 hour') UNION ALL SELECT * FROM ahead('shop', 1, as_is := true)
----
1 hour | 2025-04-12 12:00:00 | steps with no row count as missing (if no row means 0, give freq and duplicates 'sum')
1 hour | 2025-04-12 12:00:00 | NULL

-- Summed events of closed times go to the bucket before, and Saturday's last bucket is over at noon.
SELECT ts, forecast FROM run('SELECT * FROM shop UNION ALL SELECT TIMESTAMP ''2025-04-07 12:30'', 100', 3,
  '1 hour on Mon-Fri 09:00-12:00 14:00-16:00, Sat 09:00-12:00', how := 'sum') WHERE step <> 2
----
2025-04-14 09:00:00 | 19.0
2025-04-14 11:00:00 | 121.0

SELECT * FROM ahead(rows_of('TIMESTAMP ''2025-03-03'' + to_hours(i)', 480, 'i % 24 IN (8, 17)'))
----
3 hours on Mon-Sun 08:00-11:00 17:00-20:00 | 2025-03-23 08:00:00, 2025-03-23 17:00:00, 2025-03-24 08:00:00 | NULL

-- Sundays have been closed for two months; one Sunday in half a year is an exception; two in a row are open again.
SELECT * FROM ahead(rows_of('DATE ''2025-01-06'' + i', 181, 'i % 7 < 6 OR i < 120'), 1)
UNION ALL SELECT * FROM ahead(rows_of('DATE ''2025-01-06'' + i', 182, 'i % 7 < 6 OR i = 181'), 1)
UNION ALL SELECT * FROM ahead(rows_of('DATE ''2025-01-06'' + i', 181, 'i % 7 < 6 OR i > 165'), 1)
----
1 day on Mon-Sat | 2025-07-07 | the history leaves out 17 values at closed times, the last at 2025-05-04
1 day on Mon-Sat | 2025-07-07 | the history leaves out 1 value at closed times, the last at 2025-07-06
1 day | 2025-07-06 | NULL

-- One Sunday, or one winter, cannot tell.
SELECT * FROM ahead(rows_of('DATE ''2025-01-06'' + i', 13, 'i % 7 < 6'), 1)
UNION ALL SELECT * FROM ahead(rows_of('DATE ''2024-05-01'' + i', 518, 'i < 153 OR i >= 365'), 1)
----
1 day | 2025-01-19 | there has never been a row on Sun, so if that time is closed, give freq => '1 day on Mon-Sat'
1 day | 2025-10-01 | there has never been a row in Oct-Apr, so if that time is closed, give freq => '1 day in May-Sep'

-- A window finds its calendar from its own rows: Saturdays open only after the first cut-off.
SELECT cutoff, min(freq), min(ts) FROM ainode.backtest(rows_of('DATE ''2025-01-06'' + i', 140, 'i % 7 < if(i < 98, 5, 6)'),
  time_col => 't', value_col => 'y', horizon => 1, windows => 2, stride => 36, model => 'naive') GROUP BY 1 ORDER BY 1
----
2025-04-11 | 1 business day | 2025-04-14
2025-05-23 | 1 day on Mon-Sat | 2025-05-24

-- Nor does it read the days after its cut-off that lie near a step of the later, monthly rows.
SELECT cutoff, ts, forecast FROM ainode.backtest(rows_of('DATE ''2024-01-01'' + i', 367, 'i < 182 OR extract(day FROM DATE ''2024-01-01'' + i) = 1', 'i'),
  time_col => 't', value_col => 'y', horizon => 1, windows => 2, stride => 7, model => 'naive') ORDER BY 1 LIMIT 1
----
2024-05-01 | 2024-05-02 | 121.0

-- Outages and a thin end of the rows change no calendar.
SELECT * FROM ahead(rows_of('DATE ''2024-01-01'' + i', 363, 'i NOT BETWEEN 328 AND 337 AND i NOT BETWEEN 341 AND 344 AND i NOT BETWEEN 348 AND 358'), 1)
UNION ALL SELECT * FROM ahead(rows_of('DATE ''2024-01-01'' + i', 360, 'i < 336 OR i IN (340, 345, 349, 354, 359)'), 1)
----
1 day | 2024-12-29 | NULL
1 day | 2024-12-26 | NULL

-- Daily totals of a shop that has no orders on Sundays.
SELECT ts, mean = 0, upper = 0 FROM run(rows_of('DATE ''2025-01-06'' + i', 138, 'i % 7 < 6', '10 + i * i % 11'), 3, '1 day', how := 'sum', m := 'chronos-bolt-tiny')
----
2025-05-24 | false | false
2025-05-25 | true | true
2025-05-26 | false | false

-- Pay days: the first and third Friday, and the first working day, which is never 1 January.
SELECT * FROM ahead(rows_of('DATE ''2023-01-06'' + 7 * i', 104, '(extract(day FROM DATE ''2023-01-06'' + 7 * i) - 1) % 14 < 7 AND extract(day FROM DATE ''2023-01-06'' + 7 * i) < 22'))
----
days 1, 15 of each month | 2025-01-03, 2025-01-17, 2025-02-07 | NULL

CREATE TABLE first_working_days AS SELECT min(t) AS t, 5 + min(i) % 3 AS y FROM (SELECT i, DATE '2023-01-01' + i::INTEGER AS t FROM range(731) r(i)) s
WHERE isodow(t) < 6 AND t NOT IN ('2023-01-02', '2024-01-01', '2024-09-02') GROUP BY last_day(t)

SELECT * FROM ahead('first_working_days', days_off := 'US')
----
1 month | 2025-01-02, 2025-02-03, 2025-03-03 | NULL

SELECT * FROM ahead(rows_of('DATE ''2025-01-04'' + 7 * i', 9), 1, 'business day')
----
no_data | NULL | every value is at a time that '1 business day' has closed; correct freq or timezone

-- A market is closed on 4 July, and the week's pattern stays on its weekdays across the closed days.
CREATE TABLE market AS SELECT t, 10 * isodow(t) AS y FROM (SELECT DATE '2025-05-05' + i::INTEGER AS t FROM range(59) r(i)) s
WHERE isodow(t) < 6 AND t NOT IN ('2025-05-26', '2025-06-19')

SELECT ts, forecast FROM run('market', 3, days_off := 'nyse')
----
2025-07-03 | 40.0
2025-07-07 | 10.0
2025-07-08 | 20.0

SELECT gaps FROM ainode.inspect('market', time_col => 't', value_col => 'y', holidays => 'NYSE')
----
0

SELECT windows, points, mae FROM ainode.evaluate('market', time_col => 't', value_col => 'y', holidays => 'NYSE', horizon => 7, windows => 3, model => 'seasonal-naive')
----
3 | 21 | 0.0

-- A business that works on holidays stays open, and a list can add days.
SELECT * FROM ahead(rows_of('DATE ''2025-05-05'' + i', 59, 'i % 7 < 5'), 2, days_off := 'US')
UNION ALL SELECT * FROM ahead('market', 2, days_off := 'US, 2025-07-03')
UNION ALL SELECT * FROM ahead(rows_of('DATE ''2040-05-05'' + i', 20), 1, days_off := 'IN')
----
1 business day | 2025-07-03, 2025-07-04 | NULL
1 business day | 2025-07-07, 2025-07-08 | NULL
1 day | 2040-05-25 | the holidays are known only from 2001 to 2035

SELECT * FROM ahead('market', days_off := 'DE-BAY')
---- error
unknown calendar 'DE-BAY'
DE-BY

-- Hours become quarter hours.
SELECT * FROM ahead(rows_of('TIMESTAMP ''2025-09-01'' + to_minutes(15 * i)', 2890, 'i % 4 = 0 OR i >= 2880'), 1)
----
15 minutes | 2025-10-01 02:30:00 | the step changes to 15 minutes at 2025-10-01 00:00:00, so the rows before that are not read; the history has less than a season of 96 steps, so its last value is repeated

-- Integers that are dates. 2020 has 53 ISO weeks, and the CDC's 2025 has.
SELECT spacing, times FROM (
  SELECT * FROM ahead(rows_of('202001 + i', 52)) UNION ALL SELECT * FROM ahead(rows_of('202501 + i', 53))
  UNION ALL SELECT * FROM ahead(rows_of('20240201 + i', 28)) UNION ALL SELECT * FROM ahead(rows_of('202401 + i', 11), 3, '1 month')
  UNION ALL SELECT * FROM ahead(rows_of('20240101 + i + 69 * (i > 30)::INTEGER', 60), 1, '1 day')
  UNION ALL SELECT * FROM ahead(rows_of('202401 + i', 11), 3, '1') UNION ALL SELECT * FROM ahead(rows_of('i', 11), 3, '1 month')) s(spacing, times, note)
----
1 week | 202053, 202101, 202102
1 week | 202601, 202602, 202603
1 day | 20240229, 20240301, 20240302
1 month | 202412, 202501, 202502
1 day | 20240301
1 | 202412, 202413, 202414
irregular | NULL

-- Minutes, seconds, days of the year and short years.
CREATE MACRO two_months_from(first_day) AS rows_of(first_day || ' + i + 69 * (i > 30)::INTEGER', 59)

SELECT spacing, times FROM (
  SELECT * FROM ahead(rows_of('202501310000 + 100 * ((i - i % 2) / 2)::INTEGER + 30 * (i % 2)', 48), 2)
  UNION ALL SELECT * FROM ahead(rows_of('202501312300 + 20 * i', 3), 1, '20 minutes')
  UNION ALL SELECT * FROM ahead(rows_of('20251231235900 + 10 * i', 6), 2)
  UNION ALL SELECT * FROM ahead(rows_of('2023301 + i + 635 * (i > 64)::INTEGER', 431), 2)
  UNION ALL SELECT * FROM ahead(two_months_from('250101'), 2) UNION ALL SELECT * FROM ahead(two_months_from('200101'), 2)
  UNION ALL SELECT * FROM ahead(two_months_from('50101'), 2) UNION ALL SELECT * FROM ahead(two_months_from('960101'), 2)
  UNION ALL SELECT * FROM ahead(two_months_from('1250101'), 2) UNION ALL SELECT * FROM ahead(rows_of('50201 + i', 28), 2, '1 day')) s(spacing, times, note)
----
30 minutes | 202502010000, 202502010030
20 minutes | 202502010000
10 seconds | 20260101000000, 20260101000010
1 day | 2025001, 2025002
1 day | 250301, 250302
1 day | 200229, 200301
1 day | 50301, 50302
1 day | 960229, 960301
1 day | 1250301, 1250302
1 day | 50301, 50302

-- Counters stay counters.
SELECT spacing, times, coalesce(note, '') LIKE '%give a freq such as%' FROM (
  SELECT * FROM ahead(rows_of('100101 + i', 31), 1) UNION ALL SELECT * FROM ahead(rows_of('2000001 + i', 366), 1)
  UNION ALL SELECT * FROM ahead(rows_of('10101 + i', 400, 'i <> 9'), 1)) s(spacing, times, note)
----
1 | 100132 | true
1 | 2000367 | true
1 | 10501 | false

-- The year last, daily and monthly; the year 00; and periods of three digits.
SELECT spacing, note LIKE '%cast them to dates%' FROM (
  SELECT * FROM ahead(rows_of('1012025 + 1000000 * i', 31)) UNION ALL SELECT * FROM ahead(rows_of('1012025 + 10000 * i', 31))
  UNION ALL SELECT * FROM ahead(rows_of('10125 + 10000 * (i % 31) + 100 * (i > 30)::INTEGER', 59))
  UNION ALL SELECT * FROM ahead(rows_of('10124 + 100 * (i % 12) + (i > 11)::INTEGER', 24))
  UNION ALL SELECT * FROM ahead(rows_of('991201 + i - 991131 * (i > 30)::INTEGER', 62))
  UNION ALL SELECT * FROM ahead(rows_of('2023001 + i + 988 * (i > 11)::INTEGER', 24))) s(spacing, times, note)
----
irregular | true
irregular | true
irregular | true
irregular | true
irregular | true
irregular | true

-- The value is the local hour. The repeated hour is forecast twice, and the skipped one never.
CREATE MACRO by_local_hour(start_text) AS 'SELECT t, hour(timezone(''Europe/Berlin'', t)) AS y FROM (SELECT TIMESTAMPTZ ''' || start_text ||
  ''' + to_hours(i) AS t FROM range(240) r(i)) s';
CREATE MACRO hours_after(start_text) AS TABLE SELECT string_agg(forecast::INTEGER::VARCHAR, ' ' ORDER BY step) FROM run(by_local_hour(start_text), 4, zone := 'Europe/Berlin')

SELECT * FROM hours_after('2025-10-15 23:00:00+00') UNION ALL SELECT * FROM hours_after('2025-10-16 05:00:00+00')
UNION ALL SELECT * FROM hours_after('2025-03-19 23:00:00+00') UNION ALL SELECT * FROM hours_after('2025-03-20 23:00:00+00')
----
1 2 2 3
6 7 8 9
0 1 3 4
1 2 3 4

-- Zoneless local times have that hour twice.
CREATE TABLE prices AS SELECT timezone('Europe/Berlin', TIMESTAMPTZ '2024-10-20 00:00:00+00' + to_hours(i)) AS t, 50 + i % 7 AS y FROM range(263) r(i)

SELECT * FROM ahead('prices', 1, zone := 'Europe/Berlin') UNION ALL SELECT * FROM ahead('prices', 1)
----
1 hour | 2024-10-31 00:00:00 | the times have no zone, so they are read as the wall clock of timezone
1 hour | NULL | the value differs between two rows at 2024-10-27 02:00:00; if the clocks went back then, give timezone, and otherwise set duplicates

-- Rent on the first, and pay on the last working day, with noise and with nothing else.
CREATE MACRO pay_day(d) AS last_day(d) - greatest(isodow(last_day(d)) - 5, 0)::INTEGER;
CREATE MACRO account(d) AS if(extract(day FROM d) = 1, -900, 0) + if(d = pay_day(d), 2500, 0);
CREATE TABLE payments AS SELECT t, account(t) AS y, account(t) + 30 * isodow(t) + i * i * 7919 % 41 AS noisy
FROM (SELECT i, DATE '2024-06-01' + i::INTEGER AS t FROM range(350) r(i)) s

SELECT count(*), max(abs(forecast - account(ts))), max(abs(mean - account(ts))), min(message) FROM run('payments', 80, m := 'chronos-bolt-tiny')
----
80 | 0.0 | 0.0 | these days stand out each month, and are forecast by their dates: day 1, the last day or the working day before

SELECT max(abs(forecast - account(ts) - 30 * isodow(ts) - 20)) < 40 FROM run('SELECT t, noisy AS y FROM payments', 60, m := 'ets')
----
true

-- The last three days of February, and a tax on the 10th that is larger each third month.
CREATE MACRO due(d) AS if(last_day(d) - d < 3, 200, 0) + if(extract(day FROM d) = 10, if(extract(month FROM d)::INTEGER % 3 = 0, 900, 300), 0);
CREATE TABLE bills AS SELECT t, 100 + due(t) AS y FROM (SELECT DATE '2024-01-01' + i::INTEGER AS t FROM range(400) r(i)) s

SELECT max(abs(forecast - 100 - due(ts))) FROM run('bills', 70, m := 'ets')
----
0.0

SELECT * FROM ahead('shop', 1, '1 hour on Mon 9-12 11-13')
---- error
freq must be a step
'1 hour on Mon-Fri 09:00-17:00'
