-- A mistake fails the query with a message that names it.

CREATE TABLE t AS SELECT DATE '2025-01-01' + i::INTEGER AS day, i AS units, 'a' AS store, [i] AS tags
FROM range(20) r(i)

FROM ainode.forecast('sails', time_col => 'day', value_col => 'units', horizon => 1)
---- error
sails

FROM ainode.forecast('absent.csv', time_col => 'day', value_col => 'units', horizon => 1)
---- error
absent.csv

FROM ainode.forecast('t', time_col => 'day', value_col => 'unit', horizon => 1)
---- error
^unit$
"units"

FROM ainode.forecast('t', time_col => 'day', value_col => 'units', id_cols => ['shop'], horizon => 1)
---- error
^shop$

-- Not even if a result, or another table of the query, has such a column.
FROM ainode.forecast('t', time_col => 'ts', value_col => 'units', horizon => 1)
---- error
^ts$

FROM (SELECT 5 AS unit), ainode.forecast('t', time_col => 'day', value_col => 'unit', horizon => 1)
---- error
^unit$
"units"

-- DuckDB itself refuses an unknown name, and lists the known ones.
FROM ainode.forecast('t', time_col => 'day', value_col => 'units', horizn => 1)
---- error
horizon := NULL

FROM ainode.forecast('t', value_col => 'units', horizon => 1)
---- error
time_col is required

FROM ainode.forecast('t', time_col => 'store', value_col => 'units', horizon => 1)
---- error
time_col 'store' must be a date, a timestamp or an integer, but it is text

FROM ainode.forecast('t', time_col => 'day', value_col => 'store', horizon => 1)
---- error
value_col 'store' must be numeric, but it is text

FROM ainode.forecast('t', time_col => 'day', value_col => 'units', past_covariate_cols => ['tags'], horizon => 1)
---- error
covariate 'tags' must be numeric, boolean or text, but it is a list

FROM ainode.forecast('t', time_col => 'day', value_col => 'units', id_cols => ['DAY'], horizon => 1)
---- error
'DAY' is in both time_col and id_cols

FROM ainode.forecast('t', time_col => 'day', value_col => 'units')
---- error
horizon
required

FROM ainode.forecast('t', time_col => 'day', value_col => 'units', horizon => 2.5)
---- error
horizon must be a whole number, but it is 2.5

FROM ainode.forecast('t', time_col => 'day', value_col => 'units', horizon => 1000000)
---- error
horizon is 1000000, above the node's limit of 10000

-- Arguments are judged even when there are no rows.
FROM ainode.forecast('FROM t WHERE false', time_col => 'day', value_col => 'units', id_cols => ['store'], horizon => 0)
---- error
horizon must be at least 1, but it is 0

FROM ainode.forecast('t', time_col => 'day', value_col => 'units', horizon => 1, model => 'chronos2')
---- error
unknown model 'chronos2'; the nearest is 'chronos-2'

FROM ainode.forecast('t', time_col => 'day', value_col => 'units', horizon => 1, model => 'chronos-2@0000000')
---- error
unknown revision

FROM ainode.forecast('t', time_col => 'day', value_col => 'units', horizon => 1, level => 95)
---- error
level must be strictly between 0 and 1

FROM ainode.forecast('t', time_col => 'day', value_col => 'units', horizon => 1, quantiles => [0.5, NULL])
---- error
each of quantiles must be a number, but it is NULL

FROM ainode.forecast('t', time_col => 'day', value_col => 'units', horizon => 1, freq => '15m')
---- error
freq '15m' is ambiguous

FROM ainode.forecast('t', time_col => 'day', value_col => 'units', horizon => 1, min_value => 5, max_value => 1)
---- error
min_value (5) is above max_value (1)

FROM ainode.forecast('t', time_col => 'day', value_col => 'units', horizon => 1, on_error => 'skip')
---- error
on_error must be

FROM ainode.forecast('t', time_col => 'day', value_col => 'units', horizon => 1, options => '{"seeed": 1}')
---- error
unknown key 'seeed'

FROM ainode.forecast('t', time_col => 'day', value_col => 'units', horizon => 1, past_covariate_cols => ['store'])
---- error
'chronos-bolt-tiny' takes no covariates
