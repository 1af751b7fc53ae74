-- needs timesfm-2.5

CREATE TABLE t AS SELECT i AS ts, sin(i * pi() / 12) AS y FROM range(300) r(i);
CREATE MACRO run(source, h) AS TABLE SELECT * FROM ainode.forecast(source, time_col => 'ts', value_col => 'y',
  horizon => h, model => 'timesfm-2.5');
CREATE TABLE long AS SELECT * FROM run('t', 1200)

-- Past the first pass, and past the quantile head's 1,024 steps.
SELECT count(*), bool_and(lower <= forecast AND forecast <= upper),
  max(abs(forecast - sin(ts * pi() / 12))) FILTER (WHERE step <= 300) < 0.2 FROM long
----
1200 | true | true

-- The interval does not collapse where the quantile head ends.
SELECT min(upper - lower) FILTER (WHERE step > 1024) >= 0.999 * avg(upper - lower) FILTER (WHERE step BETWEEN 897 AND 1024) FROM long
----
true

-- A shorter horizon is the start of a longer one.
SELECT count(*), max(abs(a.upper - b.upper)) < 1e-4 FROM run('t', 130) a JOIN long b USING (step)
----
130 | true

-- The model's own package flattens a signal this small, and rounds away one on this level.
SELECT max(abs(a.forecast * 1e12 - b.forecast)) < 1e-4 FROM run('SELECT ts, y / 1e12 AS y FROM t', 24) a
JOIN long b USING (step)
UNION ALL SELECT max(abs(a.forecast - 1e9 - b.forecast)) < 1e-4 FROM run('SELECT ts, y + 1e9 AS y FROM t', 24) a
JOIN long b USING (step)
----
true
true

SELECT * FROM ainode.forecast('SELECT *, ts % 2 AS x FROM t', time_col => 'ts', value_col => 'y', horizon => 1,
  model => 'timesfm-2.5', past_covariate_cols => ARRAY['x'])
---- error
takes no covariates
