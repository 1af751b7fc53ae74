-- The few functions of DuckDB that the scenarios use.

CREATE FUNCTION range(bigint, bigint) RETURNS SETOF bigint RETURN generate_series($1, $2 - 1);
CREATE FUNCTION range(bigint) RETURNS SETOF bigint RETURN generate_series(0, $1 - 1);
CREATE FUNCTION if(boolean, anycompatible, anycompatible) RETURNS anycompatible
  LANGUAGE sql AS 'SELECT CASE WHEN $1 THEN $2 ELSE $3 END';
CREATE FUNCTION round(float8, integer) RETURNS float8 RETURN round($1::numeric, $2);
CREATE FUNCTION isfinite(float8) RETURNS boolean RETURN abs($1) < 'infinity';
CREATE FUNCTION last_day(timestamp) RETURNS date
  RETURN date_trunc('month', $1) + interval '1 month - 1 day';
CREATE FUNCTION last_day(date) RETURNS date RETURN last_day($1::timestamp);
CREATE FUNCTION isodow(date) RETURNS integer RETURN extract(isodow FROM $1);
CREATE FUNCTION hour(timestamp) RETURNS integer RETURN extract(hour FROM $1);
CREATE FUNCTION to_months(bigint) RETURNS interval RETURN $1 * interval '1 month';
CREATE FUNCTION to_days(bigint) RETURNS interval RETURN $1 * interval '1 day';
CREATE FUNCTION to_hours(bigint) RETURNS interval RETURN $1 * interval '1 hour';
CREATE FUNCTION to_minutes(bigint) RETURNS interval RETURN $1 * interval '1 minute';
CREATE FUNCTION to_seconds(bigint) RETURNS interval RETURN $1 * interval '1 second';
CREATE FUNCTION to_milliseconds(bigint) RETURNS interval RETURN $1 * interval '1 millisecond';
