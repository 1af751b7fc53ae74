-- A mistake fails the query with a message that names it.

CREATE TABLE t AS SELECT DATE '2025-01-01' + i::INTEGER AS day, i AS units, 'a'::TEXT AS store, ARRAY[i] AS tags
FROM range(20) r(i)

SELECT * FROM ainode.forecast('sails', time_col => 'day', value_col => 'units', horizon => 1)
---- error
sails

-- only duckdb
SELECT * FROM ainode.forecast('absent.csv', time_col => 'day', value_col => 'units', horizon => 1)
---- error
absent.csv

SELECT * FROM ainode.forecast('t', time_col => 'day', value_col => 'unit', horizon => 1)
---- error
the source has no column 'unit'; the nearest is 'units'

SELECT * FROM ainode.forecast('t', time_col => 'day', value_col => 'units', id_cols => ARRAY['stores'], horizon => 1)
---- error
no column 'stores'; the nearest is 'store'

SELECT * FROM ainode.forecast('t', time_col => 'day', value_col => 'units', id_cols => ARRAY['store'], group_cols => ARRAY['stor'], horizon => 1)
---- error
'stor', which is not one of id_cols; the nearest is 'store'

SELECT * FROM ainode.forecast('t', time_col => 'day', value_col => 'units', id_cols => ARRAY['store'], grouping_sets => ARRAY['stor'], horizon => 1)
---- error
the nearest is 'store'

-- Not even if a result, or another table of the query, has such a column.
SELECT * FROM ainode.forecast('t', time_col => 'ts', value_col => 'units', horizon => 1)
---- error
no column 'ts'
columns are "day", "units", "store", "tags"

SELECT * FROM (SELECT 5 AS unit) other, ainode.forecast('t', time_col => 'day', value_col => 'unit', horizon => 1)
---- error
the source has no column 'unit'; the nearest is 'units'

-- DuckDB itself refuses an unknown name, and lists the known ones.
-- only duckdb
SELECT * FROM ainode.forecast('t', time_col => 'day', value_col => 'units', horizn => 1)
---- error
horizon := NULL

SELECT * FROM ainode.forecast('t', value_col => 'units', horizon => 1)
---- error
time_col is required

SELECT * FROM ainode.forecast('t', time_col => 'store', value_col => 'units', horizon => 1)
---- error
time_col 'store' must be a date, a timestamp or an integer, but it is text

SELECT * FROM ainode.forecast('t', time_col => 'day', value_col => 'store', horizon => 1)
---- error
value_col 'store' must be numeric, but it is text

-- only duckdb
SELECT * FROM ainode.forecast('t', time_col => 'day', value_col => 'units', past_covariate_cols => ARRAY['tags'], horizon => 1)
---- error
covariate 'tags' must be numeric, boolean or text, but it is a list

-- only postgres
SELECT * FROM ainode.forecast('t', time_col => 'day', value_col => 'units', past_covariate_cols => ARRAY['tags'], horizon => 1)
---- error
covariate 'tags' must be numeric, boolean or text, but it is bigint[]

SELECT * FROM ainode.forecast('t', time_col => 'day', value_col => 'units', id_cols => ARRAY['DAY'], horizon => 1)
---- error
'DAY' is in both time_col and id_cols

SELECT * FROM ainode.forecast('t', time_col => 'day', value_col => 'units')
---- error
horizon
required

-- only duckdb
SELECT * FROM ainode.forecast('t', time_col => 'day', value_col => 'units', horizon => 2.5)
---- error
horizon must be a whole number, but it is 2.5

SELECT * FROM ainode.forecast('t', time_col => 'day', value_col => 'units', horizon => 1000000)
---- error
horizon is 1000000, above the node's limit of 10000

-- Arguments are judged even when there are no rows.
SELECT * FROM ainode.forecast('SELECT * FROM t WHERE false', time_col => 'day', value_col => 'units', id_cols => ARRAY['store'], horizon => 0)
---- error
horizon must be at least 1, but it is 0

SELECT * FROM ainode.forecast('t', time_col => 'day', value_col => 'units', horizon => 1, model => 'chronos2')
---- error
unknown model 'chronos2'; the nearest is 'chronos-2'

SELECT * FROM ainode.forecast('t', time_col => 'day', value_col => 'units', horizon => 1, model => 'chronos-2@0000000')
---- error
unknown revision

SELECT * FROM ainode.forecast('t', time_col => 'day', value_col => 'units', horizon => 1, level => 95)
---- error
level must be strictly between 0 and 1

SELECT * FROM ainode.forecast('t', time_col => 'day', value_col => 'units', horizon => 1, quantiles => ARRAY[0.5, NULL])
---- error
each of quantiles must be a number, but it is NULL

SELECT * FROM ainode.forecast('t', time_col => 'day', value_col => 'units', horizon => 1, freq => '15m')
---- error
freq '15m' is ambiguous

SELECT * FROM ainode.forecast('t', time_col => 'day', value_col => 'units', horizon => 1, min_value => 5, max_value => 1)
---- error
min_value (5) is above max_value (1)

SELECT * FROM ainode.forecast('t', time_col => 'day', value_col => 'units', horizon => 1, on_error => 'skip')
---- error
on_error must be

SELECT * FROM ainode.forecast('t', time_col => 'day', value_col => 'units', horizon => 1, options => '{"seeed": 1}')
---- error
unknown key 'seeed'

SELECT * FROM ainode.forecast('t', time_col => 'day', value_col => 'units', horizon => 1, past_covariate_cols => ARRAY['store'])
---- error
'chronos-bolt-tiny' takes no covariates

-- An argument that would have no effect is refused.
SELECT * FROM ainode.evaluate('t', time_col => 'day', value_col => 'units', horizon => 1, quantiles => ARRAY[0.5])
---- error
quantiles
forecast and backtest do

SELECT * FROM ainode.detect_anomalies('t', time_col => 'day', value_col => 'units', last_n => 1, quantiles => ARRAY[0.5])
---- error
quantiles
forecast and backtest do

SELECT * FROM ainode.inspect('t', time_col => 'day', value_col => 'units', min_value => 0)
---- error
min_value
it makes no forecast
