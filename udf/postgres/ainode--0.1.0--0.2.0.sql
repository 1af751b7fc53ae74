\echo Use "ALTER EXTENSION ainode UPDATE" to load this file. \quit

SET LOCAL search_path = pg_catalog, pg_temp;

ALTER TYPE ainode.evaluate_result
  ADD ATTRIBUTE sum_abs_error float8 CASCADE, ADD ATTRIBUTE sum_quantile_loss float8 CASCADE,
  ADD ATTRIBUTE mape float8 CASCADE, ADD ATTRIBUTE mean_bias float8 CASCADE,
  ADD ATTRIBUTE rmsse float8 CASCADE;
ALTER TYPE ainode.jobs_result ADD ATTRIBUTE node text CASCADE;
ALTER TYPE ainode.pools_result ADD ATTRIBUTE node text CASCADE;

-- Every function that takes series gains the argument `raw`. PostgreSQL cannot add an argument, so
-- each is created anew, with the rights that the old one had.
DO $functions$
DECLARE
  f record;
  right_to_call record;
  retired text;
BEGIN
  FOR f IN
    SELECT p.oid, proname, proacl, pg_get_functiondef(p.oid) AS definition,
           pg_get_function_arguments(p.oid) AS arguments, obj_description(p.oid, 'pg_proc') AS purpose
    FROM pg_proc p
    JOIN pg_depend d ON d.classid = 'pg_proc'::regclass AND d.objid = p.oid AND d.deptype = 'e'
    JOIN pg_extension e ON e.oid = d.refobjid AND extname = 'ainode'
    WHERE pronargs > 0
  LOOP
    BEGIN
      EXECUTE format('DROP FUNCTION ainode.%I', f.proname);
    EXCEPTION WHEN dependent_objects_still_exist THEN
      -- A view calls it, and follows it to its new name. It leaves the extension so that pg_dump
      -- saves it with that view.
      retired := f.proname || '_0_1_0';
      EXECUTE format('ALTER FUNCTION ainode.%I RENAME TO %I', f.proname, retired);
      EXECUTE format('ALTER EXTENSION ainode DROP FUNCTION ainode.%I', retired);
      EXECUTE format('ALTER FUNCTION ainode.%I DEPENDS ON EXTENSION ainode', retired);
    END;
    EXECUTE replace(replace(f.definition, 'CREATE OR REPLACE', 'CREATE'),
                    f.arguments, f.arguments || ', raw boolean = NULL');
    EXECUTE format('COMMENT ON FUNCTION ainode.%I IS %L', f.proname, f.purpose);
    CONTINUE WHEN f.proacl IS NULL;
    EXECUTE format('REVOKE ALL ON FUNCTION ainode.%I FROM PUBLIC', f.proname);
    FOR right_to_call IN SELECT * FROM aclexplode(f.proacl) LOOP
      EXECUTE format('GRANT EXECUTE ON FUNCTION ainode.%I TO %s %s', f.proname,
        CASE right_to_call.grantee WHEN 0 THEN 'PUBLIC' ELSE right_to_call.grantee::regrole::text END,
        CASE WHEN right_to_call.is_grantable THEN 'WITH GRANT OPTION' END);
    END LOOP;
    -- What a script grants is recorded as the extension's default, which pg_dump would leave out.
    DELETE FROM pg_init_privs
    WHERE classoid = 'pg_proc'::regclass AND objoid = format('ainode.%I', f.proname)::regproc;
  END LOOP;
END
$functions$;
