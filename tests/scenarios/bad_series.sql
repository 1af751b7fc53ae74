-- A bad series gets one row that says why, and the others their forecasts.

CREATE TABLE mixed AS
SELECT 'good' AS id, t, t % 5 + 0.5::FLOAT8 AS y FROM range(30) r(t)
UNION ALL SELECT 'resent', floor(t / 2), floor(t / 2) - 100 * floor(t / 4) - 0.5 FROM range(30) r(t)
UNION ALL SELECT 'clash', floor(t / 2), t FROM range(30) r(t)
UNION ALL SELECT 'empty', t, if(t = 1, 'nan'::FLOAT8, NULL) FROM range(30) r(t)
UNION ALL SELECT 'short', t, t FROM range(2) r(t)
UNION ALL SELECT 'infinite', t, if(t = 9, 'inf'::FLOAT8, t) FROM range(30) r(t)
UNION ALL SELECT 'timeless', nullif(t, 4), t FROM range(30) r(t)
UNION ALL SELECT 'at the end', t, t FROM range(32740, 32767) r(t);
ALTER TABLE mixed ALTER t TYPE SMALLINT

SELECT id, status, count(*), count(ts), count(step), count(forecast), count(message)
FROM ainode.forecast('mixed', time_col => 't', value_col => 'y', id_cols => ARRAY['id'], horizon => 3)
GROUP BY id, status ORDER BY id
----
at the end | too_large | 1 | 0 | 0 | 0 | 1
clash | duplicate_time | 1 | 0 | 0 | 0 | 1
empty | no_data | 1 | 0 | 0 | 0 | 1
good | ok | 3 | 3 | 3 | 3 | 0
infinite | bad_value | 1 | 0 | 0 | 0 | 1
resent | ok | 3 | 3 | 3 | 3 | 0
short | too_short | 1 | 0 | 0 | 0 | 1
timeless | bad_value | 1 | 0 | 0 | 0 | 1

SELECT * FROM ainode.forecast('SELECT * FROM mixed WHERE id IN (''good'', ''short'')', time_col => 't', value_col => 'y',
  id_cols => ARRAY['id'], horizon => 3, on_error => 'fail')
---- error
series id = short is too_short

SELECT status FROM ainode.forecast('SELECT * FROM mixed WHERE false', time_col => 't', value_col => 'y', horizon => 3)
----
no_data

-- Far from zero, and far beyond float32.
SELECT id, bool_and(abs(forecast - "offset") < 1.5 * scale), max(forecast) - min(forecast) > scale
FROM ainode.forecast('SELECT *, "offset" + scale * sin(t / 2.0) AS y FROM range(200) r(t),
  (VALUES (''shifted'', 1e12, 1), (''huge'', 0, 1e100)) k(id, "offset", scale)', time_col => 't',
  value_col => 'y', id_cols => ARRAY['id', 'offset', 'scale'], horizon => 12)
GROUP BY id, scale ORDER BY id
----
huge | true | true
shifted | true | true
