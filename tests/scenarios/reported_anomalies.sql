-- needs chronos-2
-- reads cases/cases.md
-- The inputs that provoke faults reported of other anomaly detectors, with the default model and a small one.

CREATE MACRO judge(source, n, m, up_to := NULL) AS TABLE SELECT m AS judge, * FROM ainode.detect_anomalies(source,
  time_col => 'ts', value_col => 'y', id_cols => ARRAY['id'], last_n => n, model => m, as_of => up_to) d;
CREATE MACRO by_both(source, n, up_to := NULL) AS TABLE
SELECT * FROM judge(source, n, 'chronos-2', up_to) UNION ALL SELECT * FROM judge(source, n, 'chronos-bolt-tiny', up_to)

-- An earlier spike does not hide a later one.
SELECT id, ts, count(*), bool_and(ts = event_start) FROM by_both('$SHARED/cases/45-masked-anomaly.csv', 20) WHERE is_anomaly GROUP BY 1, 2 ORDER BY 1, 2
----
after_10000 | 2025-03-12 16:00:00 | 2 | true
after_10000 | 2025-03-13 07:00:00 | 2 | true
after_600 | 2025-03-12 16:00:00 | 2 | true
after_600 | 2025-03-13 07:00:00 | 2 | true
alone | 2025-03-13 07:00:00 | 2 | true

-- A flat line does not come to look normal.
CREATE TABLE flat AS SELECT * FROM by_both('$SHARED/cases/47-flatline.csv', 30)

SELECT id, count(*), bool_and(is_anomaly), count(DISTINCT event_start) FROM flat
WHERE id = 'dead' OR ts >= '2025-03-13 22:00' GROUP BY id, judge ORDER BY id
----
dead | 30 | true | 1
dead | 30 | true | 1
stuck | 20 | true | 1
stuck | 20 | true | 1

SELECT id, one.kind, count(*) FROM by_both('$SHARED/cases/47-flatline.csv', 1) one JOIN flat USING (judge, id, ts, event_start) GROUP BY 1, 2 ORDER BY 1
----
dead | stuck | 2
stuck | stuck | 2

-- A metric whose last row is four hours old is silent.
SELECT ts, is_anomaly, kind, count(*) FROM by_both('$SHARED/cases/45-masked-anomaly.csv', 1, '2025-03-13 15:00') GROUP BY 1, 2, 3
----
2025-03-13 15:00:00 | true | silent | 6

-- After a constant, a change in the sixth digit is no anomaly, and a real one has a readable score.
SELECT id, round(score, 3), is_anomaly FROM judge('SELECT id, t AS ts, if(t < 99, before, last) AS y FROM range(100) r(t),
  (VALUES (''a'', 100.0, 100.001), (''b'', 100.0, 120.0), (''c'', 0.0, 5.0)) v(id, before, last)', 1, 'chronos-2') ORDER BY id
----
a | 0.001 | false
b | 20.0 | true
c | 100.0 | true
