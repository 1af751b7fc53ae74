\echo Use "CREATE EXTENSION ainode" to load this file. \quit

-- The schema may have been there before, and its owner could put anything in our functions' place.
SET LOCAL search_path = pg_catalog, pg_temp;
DO $$ BEGIN
  IF NOT (SELECT rolsuper FROM pg_namespace JOIN pg_roles r ON r.oid = nspowner WHERE nspname = 'ainode') THEN
    RAISE insufficient_privilege USING MESSAGE = 'ainode: the schema ainode belongs to an ordinary role',
      HINT = 'Rename or drop it, and create the extension again.';
  END IF;
END $$;

GRANT USAGE ON SCHEMA ainode TO PUBLIC;

-- The results are named types, to which a later version can add columns under a user's views.
-- To add an argument, it renames the function, which views follow, and creates it anew.

CREATE TYPE ainode.forecast_result AS (
  id jsonb, ts timestamptz, step integer, forecast float8, mean float8, lower float8, upper float8,
  quantiles float8[], model text, freq text, status text, message text);

CREATE TYPE ainode.backtest_result AS (
  id jsonb, ts timestamptz, step integer, forecast float8, mean float8, lower float8, upper float8,
  quantiles float8[], model text, freq text, status text, message text, cutoff timestamptz,
  actual float8);

CREATE TYPE ainode.evaluate_result AS (
  id jsonb, model text, windows bigint, points bigint, sum_abs_actual float8, mae float8,
  rmse float8, mase float8, wape float8, wql float8, bias float8, coverage float8,
  baseline_mase float8, status text, message text);

CREATE TYPE ainode.detect_anomalies_result AS (
  id jsonb, ts timestamptz, actual float8, expected float8, lower float8, upper float8,
  score float8, is_anomaly boolean, status text, message text);

CREATE TYPE ainode.inspect_result AS (
  id jsonb, first_ts timestamptz, last_ts timestamptz, points bigint, freq text, gaps bigint,
  duplicates bigint, status text, message text);

CREATE TYPE ainode.forecast_values_result AS (
  step integer, forecast float8, mean float8, lower float8, upper float8, quantiles float8[]);

CREATE TYPE ainode.models_result AS (
  id text, family text, revision text, state text, built_in boolean, source text, licence text,
  size_bytes bigint, output text, max_context bigint, covariates boolean, note text);

CREATE TYPE ainode.pools_result AS (
  id bigint, model text, device text, state text, pids integer[], budget_bytes bigint,
  reserved_bytes bigint, peak_bytes bigint, weight_bytes bigint, bytes_per_token bigint,
  max_step_tokens bigint, tokens_per_second bigint, waiting bigint, running bigint,
  restarts bigint, on_demand boolean, message text, precision text);

CREATE TYPE ainode.jobs_result AS (
  id text, operation text, model text, state text, queue_position bigint, series bigint,
  answered bigint, opened_at timestamptz, queue_seconds float8, run_seconds float8,
  peak_bytes bigint, message text);

DO $functions$
DECLARE
  -- Each takes every argument, so that a misplaced one is refused by its name.
  on_table CONSTANT text := 'source text, time_col text = NULL, value_col text = NULL,
    id_cols text[] = NULL, horizon bigint = NULL, until anycompatible = NULL, model text = NULL,
    level float8 = NULL, quantiles float8[] = NULL, freq text = NULL, timezone text = NULL,
    align text = NULL, duplicates text = NULL, fill text = NULL, as_of anycompatible = NULL,
    context bigint = NULL, future_covariate_cols text[] = NULL, past_covariate_cols text[] = NULL,
    min_value float8 = NULL, max_value float8 = NULL, on_error text = NULL, timeout float8 = NULL,
    options text = NULL, windows bigint = NULL, stride bigint = NULL, last_n bigint = NULL,
    since anycompatible = NULL';
  on_array CONSTANT text := '"values" float8[], horizon bigint = NULL, model text = NULL,
    level float8 = NULL, quantiles float8[] = NULL, fill text = NULL, context bigint = NULL,
    min_value float8 = NULL, max_value float8 = NULL, on_error text = NULL, timeout float8 = NULL,
    options text = NULL';
  definition CONSTANT text := 'CREATE FUNCTION ainode.%I(%s) RETURNS SETOF %s
    AS ''MODULE_PATHNAME'', %L LANGUAGE c VOLATILE COST 10000 %s;
    COMMENT ON FUNCTION ainode.%1$I IS %6$L';
  f record;
BEGIN
  FOR f IN SELECT * FROM (VALUES
    ('forecast', on_table, '',
     'The next steps of each series in a table or query. Needs time_col, value_col, and horizon or until; id_cols tells the series apart.'),
    ('backtest', on_table, '',
     'Forecasts of the past, beside what happened. Takes the arguments of forecast, and windows and stride.'),
    ('evaluate', on_table, '',
     'The scores of a backtest, a row for each series. Takes the arguments of backtest.'),
    ('detect_anomalies', on_table, '',
     'Each recent point against what was expected of it. Needs time_col, value_col, and last_n or since.'),
    ('inspect', on_table, '',
     'How each series is read: its step, gaps and duplicates. Needs time_col and value_col.'),
    -- The others run the caller's query, which may be unsafe.
    ('forecast_values', on_array, 'PARALLEL SAFE ROWS 24', 'The next steps of an array. Needs horizon.'),
    ('models', '', 'ROWS 20', 'The models that the node has.'),
    ('pools', '', 'ROWS 5', 'The pools of the node, with their memory and queues.'),
    ('jobs', '', 'ROWS 100', 'The running and recent jobs of this role; of everyone for pg_read_all_stats.')
  ) AS listed(name, arguments, traits, purpose) LOOP
    EXECUTE format(definition, f.name, f.arguments, 'ainode.' || f.name || '_result',
      'ainode_sql_' || f.name, f.traits, f.purpose);
    EXECUTE format('COMMENT ON TYPE ainode.%I IS %L', f.name || '_result', 'A row of ainode.' || f.name || '.');
    CONTINUE WHEN f.arguments = '';
    EXECUTE format(definition, f.name || '_rows', f.arguments, 'record', 'ainode_sql_' || f.name, f.traits,
      'As ainode.' || f.name || ', with the keys and columns that are named after AS, in the types given there.');
  END LOOP;
END
$functions$;
