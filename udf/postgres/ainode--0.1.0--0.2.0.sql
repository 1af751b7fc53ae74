\echo Use "ALTER EXTENSION ainode UPDATE" to load this file. \quit

SET LOCAL search_path = pg_catalog, pg_temp;

ALTER TYPE ainode.jobs_result ADD ATTRIBUTE node text CASCADE;
ALTER TYPE ainode.pools_result ADD ATTRIBUTE node text CASCADE;
ALTER TYPE ainode.models_result ADD ATTRIBUTE checked boolean CASCADE;

-- The type of `stride`, which takes 7, '1 day' and an interval alike. It is stored as text.
CREATE TYPE ainode.steps_or_duration;
CREATE FUNCTION ainode.steps_or_duration_in(cstring) RETURNS ainode.steps_or_duration
  AS 'textin' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION ainode.steps_or_duration_out(ainode.steps_or_duration) RETURNS cstring
  AS 'textout' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE TYPE ainode.steps_or_duration (
  INPUT = ainode.steps_or_duration_in, OUTPUT = ainode.steps_or_duration_out, LIKE = text);
COMMENT ON TYPE ainode.steps_or_duration IS 'A number of steps, or a duration.';
COMMENT ON FUNCTION ainode.steps_or_duration_in IS 'Reads an ainode.steps_or_duration.';
COMMENT ON FUNCTION ainode.steps_or_duration_out IS 'Writes an ainode.steps_or_duration.';
DO $casts$
DECLARE
  source text;
BEGIN
  FOREACH source IN ARRAY ARRAY['smallint', 'integer', 'bigint', 'interval', 'text', 'varchar'] LOOP
    EXECUTE format('CREATE CAST (%s AS ainode.steps_or_duration) WITH INOUT AS IMPLICIT', source);
  END LOOP;
END
$casts$;

-- The functions that take series are declared in ainode/common/interface/table.h, which the library
-- holds. This brings each of them, and its result's type, to what is declared there.
CREATE FUNCTION ainode.declarations() RETURNS text AS 'MODULE_PATHNAME', 'ainode_sql_declarations' LANGUAGE c;
DO $functions$
DECLARE
  f record;
  result text;
  result_column text[];
  name text;
  rights aclitem[];
  right_to_call record;
BEGIN
  FOR f IN EXECUTE ainode.declarations() LOOP
    result := format('ainode.%I', f.name || '_result');
    IF to_regtype(result) IS NULL THEN
      EXECUTE format('CREATE TYPE %s AS (); COMMENT ON TYPE %1$s IS %L', result, 'A row of ainode.' || f.name || '.');
    END IF;
    FOREACH result_column SLICE 1 IN ARRAY f.columns LOOP
      IF NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = result::regclass AND attname = result_column[1]) THEN
        EXECUTE format('ALTER TYPE %s ADD ATTRIBUTE %I %s CASCADE', result, result_column[1], result_column[2]);
      END IF;
      EXECUTE format('COMMENT ON COLUMN %s.%I IS %L', result, result_column[1], result_column[3]);
    END LOOP;

    -- PostgreSQL cannot add an argument, so a function is created anew, with the old one's rights.
    FOREACH name IN ARRAY ARRAY[f.name, f.name || '_rows'] LOOP
      SELECT proacl INTO rights FROM pg_proc WHERE oid = to_regproc(format('ainode.%I', name));
      BEGIN
        IF FOUND THEN EXECUTE format('DROP FUNCTION ainode.%I', name); END IF;
      EXCEPTION WHEN dependent_objects_still_exist THEN
        -- A view calls it, and follows it to its new name. It leaves the extension so that pg_dump
        -- saves it with that view.
        EXECUTE format('ALTER FUNCTION ainode.%I RENAME TO %I;
          ALTER EXTENSION ainode DROP FUNCTION ainode.%2$I;
          ALTER FUNCTION ainode.%2$I DEPENDS ON EXTENSION ainode', name, name || '_0_1_0');
      END;
      EXECUTE format('CREATE FUNCTION ainode.%I(%s) RETURNS SETOF %s
        AS ''MODULE_PATHNAME'', %L LANGUAGE c VOLATILE COST 10000 %s; COMMENT ON FUNCTION ainode.%1$I IS %6$L',
        name, f.arguments, CASE name WHEN f.name THEN result ELSE 'record' END, 'ainode_sql_' || f.name, f.traits,
        CASE name WHEN f.name THEN f.purpose ELSE
          'As ainode.' || f.name || ', with the keys and columns that are named after AS, in the types given there.' END);
      CONTINUE WHEN rights IS NULL;
      EXECUTE format('REVOKE ALL ON FUNCTION ainode.%I FROM PUBLIC', name);
      FOR right_to_call IN SELECT * FROM aclexplode(rights) LOOP
        EXECUTE format('GRANT EXECUTE ON FUNCTION ainode.%I TO %s %s', name,
          CASE right_to_call.grantee WHEN 0 THEN 'PUBLIC' ELSE right_to_call.grantee::regrole::text END,
          CASE WHEN right_to_call.is_grantable THEN 'WITH GRANT OPTION' END);
      END LOOP;
      -- What a script grants is recorded as the extension's default, which pg_dump would leave out.
      DELETE FROM pg_init_privs
      WHERE classoid = 'pg_proc'::regclass AND objoid = format('ainode.%I', name)::regproc;
    END LOOP;
  END LOOP;
END
$functions$;
DROP FUNCTION ainode.declarations;
