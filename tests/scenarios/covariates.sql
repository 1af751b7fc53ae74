-- needs chronos-2

-- Promotions fall on no pattern, and each adds 50.
CREATE TABLE sales AS
SELECT t, promo, promo::INTEGER AS promo_number, if(promo, 'on', 'off') AS promo_text,
  promo_text::ENUM('off', 'on') AS promo_enum, if(t < 200, 100 + 50 * promo::INTEGER + sin(t), NULL) AS units
FROM (SELECT t, if(t < 200, (t * t * 7919 + t) % 101 < 25, t IN (201, 204)) AS promo FROM range(206) r(t));
CREATE MACRO lifted(source, future := NULL, past := NULL) AS TABLE
SELECT list(step ORDER BY step) FILTER (forecast > 125), count(*), any_value(message)
FROM ainode.forecast(source, time_col => 't', value_col => 'units', model => 'chronos-2', horizon => 6,
  future_covariate_cols => future, past_covariate_cols => past)

FROM lifted('sales', future := ['promo']) UNION ALL FROM lifted('sales', future := ['promo_number'])
UNION ALL FROM lifted('sales', future := ['promo_text']) UNION ALL FROM lifted('sales', future := ['promo_enum'])
----
[2, 5] | 6 | NULL
[2, 5] | 6 | NULL
[2, 5] | 6 | NULL
[2, 5] | 6 | NULL

-- The future of a past covariate is never read.
SELECT count(*) FROM (
  SELECT step, round(forecast, 3) FROM ainode.forecast('sales', time_col => 't', value_col => 'units',
    model => 'chronos-2', horizon => 6, past_covariate_cols => ['promo'])
  INTERSECT
  SELECT step, round(forecast, 3) FROM ainode.forecast('FROM sales WHERE t < 200', time_col => 't',
    value_col => 'units', model => 'chronos-2', horizon => 6, past_covariate_cols => ['promo']))
----
6

SELECT #2, #3 FROM lifted('FROM sales WHERE t < 204 AND t <> 201', future := ['promo'])
----
6 | covariate 'promo' is missing at steps 2, 5-6
