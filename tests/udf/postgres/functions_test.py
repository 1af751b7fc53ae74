"""What is PostgreSQL's own in the functions: types, names, sessions and dumps."""

import os
import subprocess
from datetime import date, datetime, time
from unittest.mock import patch

from psycopg import sql

from harness import PostgresTest
from served_node import main

SALES = """
CREATE TABLE sales AS SELECT store, DATE '2025-01-01' + i AS day, i % 11 = 0 AS promo,
  CASE WHEN i < 90 THEN (10 * store + i % 7 + i * i % 13)::FLOAT8 END AS units
FROM generate_series(1, 3) s(store), (SELECT j::INTEGER AS i FROM generate_series(0, 96) r(j)) r
"""
COLUMNS = "time_col => 'day', value_col => 'units', id_cols => ARRAY['store']"
SERIES = "time_col => 't', value_col => 'y', horizon => 1, model => 'naive'"


class Functions(PostgresTest):
    models = (*PostgresTest.models, "chronos-2")

    @classmethod
    def node_config(cls):
        return '[limits]\nmax_frame_size = "1MiB"\n'

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        with cls.server.connect() as db:
            db.execute(SALES)

    def duckdb(self):
        self.enterContext(patch.dict(os.environ, AINODE_ADDRESS=self.node.address))
        return self.enterContext(self.node.duckdb()).execute(SALES)

    def test_columns_and_numbers_are_those_of_duckdb(self):
        duck = self.duckdb()
        self.db.execute("SET TimeZone = 'America/Los_Angeles'")
        for function, arguments in [
            ("forecast", ", horizon => 7, quantiles => ARRAY[0.7, 0.2]"),
            (
                "forecast",
                ", horizon => 7, model => 'chronos-2', future_covariate_cols => ARRAY['promo']",
            ),
            ("backtest", ", horizon => 3, windows => 2"),
            ("evaluate", ", horizon => 3, windows => 2"),
            ("detect_anomalies", ", last_n => 4"),
            ("inspect", ""),
        ]:
            query = f"SELECT * FROM ainode.{function}('sales', {COLUMNS}{arguments})"
            ours, theirs = self.db.execute(query), duck.execute(query)
            names = [each[0] for each in theirs.description]
            own_names = [each.name for each in ours.description]
            unused = [name for name in own_names if name in ("target", "grouped_by")]
            self.assertEqual([n for n in own_names if n not in unused], ["id", *names[1:]])
            for (key, *row), (store, *other) in zip(ours, theirs.fetchall(), strict=True):
                cells = {row.pop(own_names.index(name) - 1) for name in reversed(unused)}
                self.assertEqual((key, cells), ({"store": store}, {None}))
                self.assert_same(row, other)
        for listing in ["models", "pools", "jobs"]:
            query = f"SELECT * FROM ainode.{listing}()"
            names = [each[0] for each in duck.execute(query).description]
            self.assertEqual([each.name for each in self.db.execute(query).description], names)

    def assert_same(self, ours, theirs):
        if isinstance(theirs, list):
            for one, other in zip(ours, theirs, strict=True):
                self.assert_same(one, other)
        elif isinstance(theirs, float):
            # Which series share a batch changes the last bits of a float32.
            self.assertAlmostEqual(ours, theirs, delta=1e-4)
        elif isinstance(theirs, date):
            self.assertEqual(ours.replace(tzinfo=None), datetime.combine(theirs, time.min))
        else:
            self.assertEqual(ours, theirs)

    def test_the_rows_form_matches_by_name_and_casts(self):
        call = f"""SELECT *
          FROM ainode.forecast_rows('sales', {COLUMNS}, horizon => 1, model => 'naive')"""
        first = self.rows(f"{call} AS t(forecast numeric(5, 1), ts date, store text) LIMIT 1")
        self.assertEqual(first, [(19, date(2025, 4, 1), "1")])
        with self.fails("42703", 'no column "units"', "store integer, ts date, step integer"):
            self.rows(f"{call} AS t(units float8)")
        with self.fails("42703", "the nearest is 'store'"):
            self.rows(f"{call} AS t(stor text)")
        with self.fails("42883", hint="no argument 'horizn'; the nearest is 'horizon'"):
            self.rows(f"{call.replace('horizon', 'horizn')} AS t(forecast float8)")
        with self.fails("42804", '"forecast" is double precision, and cannot be given as date'):
            self.rows(f"{call} AS t(forecast date)")

        with self.fails("42601", "must be told its columns", "AS t(step integer"):
            self.rows("SELECT ainode.forecast_values_rows('{1, 2, 3}', horizon => 1)")

    def test_the_rows_form_runs_again_for_each_outer_row(self):
        rows = self.rows("""SELECT forecast, ordinality FROM generate_series(1, 20) i, ROWS FROM (
          ainode.forecast_values_rows(ARRAY[1, 2, i], horizon => 1, model => 'naive')
          AS (forecast float8)) WITH ORDINALITY""")
        self.assertEqual(rows, [(i, 1) for i in range(1, 21)])

    def test_a_time_that_came_back_is_the_same_as_an_argument(self):
        query = f"""SELECT DISTINCT f.ts::date - i.last_ts::date
          FROM ainode.inspect('sales', {COLUMNS}) i,
          ainode.forecast('sales', {COLUMNS}, horizon => 1, as_of => i.last_ts) f"""
        for zone in ["Asia/Tokyo", "America/Lima"]:
            self.db.execute(f"SET TimeZone = '{zone}'")
            self.assertEqual(self.value(query), 1)

    def test_integer_time_names_the_call_that_works(self):
        source = "'SELECT t, t AS y FROM generate_series(1, 9) t'"
        with self.fails("42804", '"ts" is integer', "ainode.forecast_rows(...) AS t(ts integer, "):
            self.rows(f"SELECT * FROM ainode.forecast({source}, {SERIES})")
        self.assertEqual(
            self.rows(f"SELECT id, mae FROM ainode.evaluate({source}, {SERIES})"), [({}, 1)]
        )

    def test_keys_are_equal_as_their_types_say(self):
        self.db.execute("""
          CREATE DOMAIN code AS numeric; CREATE DOMAIN moment AS smallint;
          CREATE TABLE keyed (model code, tags int[], note text, t moment, y money);
          ALTER TABLE keyed ALTER note SET STORAGE EXTERNAL;
          INSERT INTO keyed SELECT round(1, t), '{1, NULL}', repeat('x', 9000), t, t
            FROM generate_series(1, 4) t;
          INSERT INTO keyed SELECT NULL, NULL, NULL, t, 7 FROM generate_series(1, 3) t""")
        query = f"""SELECT model_key, tags, length(note), ts, forecast
          FROM ainode.forecast_rows('keyed',
          {SERIES}, id_cols => '{{model, tags, note}}')
          AS t(model_key code, tags int[], note text, ts smallint, forecast float8)"""
        self.assertEqual(self.rows(query), [(1, [1, None], 9000, 5, 4), (None, None, None, 4, 7)])
        with self.fails("42702", 'the key "model"', "model_key"):
            self.rows(query.replace("model_key", "model"))
        query = f"SELECT id FROM ainode.evaluate('keyed', {SERIES}, id_cols => '{{TAGS}}')"
        self.assertEqual(self.rows(query), [({"TAGS": [1, None]},), ({"TAGS": None},)])
        with self.fails(
            "42804", "the key 'k' must be of a type that can be sorted, but it is json"
        ):
            self.rows(f"""SELECT ainode.evaluate('SELECT *, to_json(t) AS k FROM keyed', {SERIES},
              id_cols => '{{k}}')""")

    def test_hostile_names_stay_names(self):
        names = ['x"; DROP TABLE sales; --', "a' OR 'b", "c1", "%s %n \\ $1", "Ünï ☃"]
        table, t, y, *keys = names
        self.db.execute(
            sql.SQL("""CREATE TABLE {} (gone, {}) AS SELECT 0, DATE '2025-01-01' + i, i, 'k', 2
              FROM generate_series(1, 5) i; ALTER TABLE {} DROP gone""").format(
                sql.Identifier(table),
                sql.SQL(", ").join(map(sql.Identifier, names[1:])),
                sql.Identifier(table),
            )
        )
        query = "SELECT id, forecast FROM ainode.forecast(%s, %s, %s, %s, 1, model => 'naive')"
        for source in [table, sql.Identifier("public", table).as_string()]:
            rows = self.rows(query, [source, t, y, keys])
            self.assertEqual(rows, [({keys[0]: "k", keys[1]: 2}, 5)])
        for source in ["sales; DROP TABLE sales", "sales s, pg_authid"]:
            with self.fails("42P01", f"no table or view '{source}'"):
                self.rows(query, [source, "day", "units", None])
        with self.fails("42703", "no column 'units + 1'", '"store", "day"'):
            self.rows(query, ["sales", "day", "units + 1", None])
        with self.fails("42601"):
            self.rows(query, ["SELECT * FROM sales) a, (SELECT 1", "day", "units", None])
        self.assertEqual(self.value("SELECT count(*) FROM sales"), 291)

    def test_the_exact_name_wins_and_a_doubtful_one_is_refused(self):
        source = """'SELECT t, 1 AS "Ab", 2 AS "aB" FROM generate_series(1, 5) t -- the end'"""
        query = f"""SELECT * FROM ainode.forecast_rows({source}, 'T', %s, horizon => 1)
          AS t(forecast float8)"""
        self.assertEqual(self.value(query, ["aB"]), 2)
        with self.fails("42702", "2 columns named 'ab'"):
            self.rows(query, ["ab"])

    def test_the_sessions_styles_change_nothing(self):
        query = f"""SELECT ts::date - DATE '2025-01-01', forecast = 0.1::float8 + 0.2
          FROM ainode.forecast(
          'sales', {COLUMNS}, as_of => DATE '2025-02-03', until => DATE '2025-02-04',
          max_value => 0.1::float8 + 0.2) LIMIT 1"""
        self.db.execute("SET DateStyle = 'SQL, DMY'; SET extra_float_digits = -5")
        self.assertEqual(self.rows(query), [(34, True)])

    def test_a_zone_may_be_an_offset(self):
        source = """$$SELECT t, 1 AS y FROM generate_series(TIMESTAMPTZ '2025-01-01',
          '2025-01-05 23:00', '1 hour') t$$"""
        query = f"""SELECT ts::text, forecast
          FROM ainode.forecast({source}, {SERIES}, freq => '1 day',
          duplicates => 'sum', as_of => TIMESTAMPTZ '2025-01-05 12:00')"""
        for zone, offset in [("-7", "-07"), ("5.5", "+05:30"), ("'+05:30'", "-05:30")]:
            self.db.execute(f"SET TIME ZONE {zone}")
            self.assertEqual(self.rows(query), [(f"2025-01-05 00:00:00{offset}", 24)])

    def test_settings_give_defaults(self):
        query = (
            "SELECT DISTINCT model FROM ainode.forecast('sales', " + COLUMNS + ", horizon => 1{})"
        )
        self.db.execute("SET ainode.default_model = naive")
        self.assertEqual(self.value(query.format("")), "naive@1")
        self.assertEqual(
            self.value(query.format(", model => 'seasonal-naive'")), "seasonal-naive@1"
        )
        self.assertEqual(self.value(f"SELECT count(*) FROM ainode.inspect('sales', {COLUMNS})"), 3)
        with self.fails("22023", "ainode.address", "host:port"):
            self.db.execute("SET ainode.address = 'nowhere'")

    def test_errors_have_their_states(self):
        query = "SELECT ainode.forecast_values(%s, horizon => %s, model => %s)"
        for arguments, state, message in [
            (["{1, 2, 3}", 0, None], "22023", "horizon must be at least 1"),
            (["{1, 2, 3}", 1, "a; b"], "42704", "unknown model 'a; b'"),
            (["{1, 2}", 1, None], "22000", "too_short"),
            ([None, 1, None], "22000", "no_data"),
            (["{{1, 2}, {3, 4}}", 1, None], "2202E", "2 dimensions"),
        ]:
            with self.fails(state, message):
                self.rows(query, arguments)

    def test_calls_nest_join_and_run_in_parallel(self):
        inner = f"SELECT * FROM ainode.forecast('sales', {COLUMNS}, horizon => 5)"
        outer = "SELECT sum(points) FROM ainode.inspect(%s, 'ts', 'mean', '{id}')"
        self.assertEqual(self.value(outer, [inner]), 15)
        force = (
            "debug_parallel_query"
            if self.db.info.server_version >= 160000
            else "force_parallel_mode"
        )
        self.db.execute(f"SET {force} = on")
        query = """SELECT forecast FROM generate_series(1, 2) i,
          ainode.forecast_values(ARRAY[1, 2, i], horizon => 1, model => 'naive')"""
        self.assertIn("Gather", self.rows("EXPLAIN " + query)[0][0])
        self.assertEqual(self.rows(query), [(1,), (2,)])

    def test_series_come_back_in_order_and_one_too_large_says_so(self):
        source = """'SELECT k, t, k AS y FROM generate_series(1, 20000) k,
          generate_series(1, CASE k WHEN 7 THEN 100000 ELSE 3 END) t'"""
        rows = self.rows(f"""SELECT *
          FROM ainode.forecast_rows({source}, {SERIES}, id_cols => '{{k}}')
          AS t(k int, forecast int, status text)""")
        self.assertEqual(rows.pop(6), (7, None, "too_large"))
        self.assertEqual(rows, [(k, k, "ok") for k in range(1, 20001) if k != 7])

    def test_another_encoding(self):
        self.db.execute("CREATE DATABASE latin ENCODING LATIN1 TEMPLATE template0")
        db = self.connect(dbname="latin")
        db.execute("CREATE EXTENSION ainode")
        with self.fails("22000", "series größe = é is too_short"):
            db.execute(f"""SELECT ainode.forecast('SELECT ''é'' AS größe,
              now() AS t, 1 AS y', {SERIES},
              id_cols => '{{größe}}', on_error => 'fail')""")
        self.assertIn("is too_short", str(self.node.list("job", "list")))
        self.assertIn("series gr??e = ?", str(self.rows("SELECT message FROM ainode.jobs()")))

    def test_a_dump_keeps_views(self):
        self.db.execute("CREATE DATABASE dumped")
        self.db.execute("CREATE DATABASE restored")
        before, after = self.connect(dbname="dumped"), self.connect(dbname="restored")
        call = f"('public.sales', {COLUMNS}, until => DATE '2025-04-02', model => 'naive')"
        before.execute(f"""CREATE EXTENSION ainode; {SALES};
          CREATE VIEW plain AS SELECT * FROM ainode.forecast{call};
          CREATE MATERIALIZED VIEW kept AS SELECT *
            FROM ainode.forecast_rows{call} AS t(store int, mean real)""")
        where = ["--host", self.server.folder, "--username", "postgres", "--dbname"]
        dump = subprocess.check_output([self.server.programs / "pg_dump", "-Fc", *where, "dumped"])
        restore = [self.server.programs / "pg_restore", "--exit-on-error", *where, "restored"]
        subprocess.run(restore, input=dump, check=True)
        for query in ["TABLE plain", "TABLE kept"]:
            self.assertEqual(len(self.rows(query, db=after)), 6)
            self.assertEqual(self.rows(query, db=after), self.rows(query, db=before))

    def test_everything_has_a_comment(self):
        counts = self.rows("""SELECT count(*), count(obj_description(oid, 'pg_proc')) FROM pg_proc
          WHERE pronamespace = 'ainode'::regnamespace""")
        self.assertEqual(counts, [(19, 19)])


if __name__ == "__main__":
    main()
