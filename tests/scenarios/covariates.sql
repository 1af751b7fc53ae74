-- needs chronos-2

-- Promotions fall on no pattern, and each adds 50.
CREATE TYPE switch AS ENUM ('off', 'on');
CREATE TABLE sales AS
SELECT t, promo, promo::INTEGER AS promo_number, if(promo, 'on', 'off') AS promo_text,
  if(promo, 'on', 'off')::switch AS promo_enum, if(t < 200, 100 + 50 * promo::INTEGER + sin(t), NULL) AS units
FROM (SELECT t, if(t < 200, (t * t * 7919 + t) % 101 < 25, t IN (201, 204)) AS promo FROM range(206) r(t)) s;
CREATE MACRO lifted(source, future := NULL, past := NULL) AS TABLE
SELECT array_agg(step ORDER BY step) FILTER (WHERE forecast > 125) AS high, count(*) AS steps, min(message) AS note
FROM ainode.forecast(source, time_col => 't', value_col => 'units', model => 'chronos-2', horizon => 6,
  future_covariate_cols => future, past_covariate_cols => past)

SELECT * FROM lifted('sales', future := ARRAY['promo']) UNION ALL SELECT * FROM lifted('sales', future := ARRAY['promo_number'])
UNION ALL SELECT * FROM lifted('sales', future := ARRAY['promo_text']) UNION ALL SELECT * FROM lifted('sales', future := ARRAY['promo_enum'])
----
[2, 5] | 6 | NULL
[2, 5] | 6 | NULL
[2, 5] | 6 | NULL
[2, 5] | 6 | NULL

-- The future of a past covariate is never read.
SELECT count(*) FROM (
  SELECT step, round(forecast, 3) FROM ainode.forecast('sales', time_col => 't', value_col => 'units',
    model => 'chronos-2', horizon => 6, past_covariate_cols => ARRAY['promo'])
  INTERSECT
  SELECT step, round(forecast, 3) FROM ainode.forecast('SELECT * FROM sales WHERE t < 200', time_col => 't',
    value_col => 'units', model => 'chronos-2', horizon => 6, past_covariate_cols => ARRAY['promo'])) s
----
6

SELECT steps, note FROM lifted('SELECT * FROM sales WHERE t < 204 AND t <> 201', future := ARRAY['promo'])
----
6 | covariate 'promo' is missing at steps 2, 5-6
