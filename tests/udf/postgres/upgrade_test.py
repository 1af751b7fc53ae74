"""What was made with an earlier version of the extension outlasts an update, and a dump."""

import subprocess

from harness import PostgresTest
from served_node import main

ARGUMENTS = "'public.sales', 't', 'y', horizon => 2, model => 'naive'"
MAY_CALL = "SELECT has_function_privilege(%s, 'ainode.backtest'::regproc::oid, 'EXECUTE')"


class Upgrade(PostgresTest):
    models = ()

    def new_database(self, name):
        self.db.execute(f"CREATE DATABASE {name}")
        return self.connect(dbname=name)

    def run_program(self, name, *arguments, **options):
        command = [self.server.programs / name, "-h", self.server.folder, "-U", "postgres"]
        return subprocess.check_output([*command, *arguments], **options)

    def check(self, db):
        self.assertEqual(self.rows("SELECT forecast FROM ahead", db=db), [(9.0,), (9.0,)])
        self.assertEqual(self.value("SELECT mae FROM scores", db=db), 1.5)
        self.assertEqual(self.value("SELECT (score).mae FROM kept", db=db), 1.5)
        newer = f"SELECT sum_abs_error FROM ainode.evaluate({ARGUMENTS}, raw => true)"
        self.assertEqual(self.value(newer, db=db), 3)
        self.assertTrue(self.value(MAY_CALL, ["planner"], db))
        self.assertFalse(self.value(MAY_CALL, ["guest"], db))

    def test_views_tables_and_rights_of_0_1_0(self):
        old = self.new_database("old")
        old.execute(f"""
          CREATE EXTENSION ainode VERSION '0.1.0';
          CREATE ROLE planner; CREATE ROLE guest;
          REVOKE ALL ON FUNCTION ainode.backtest FROM PUBLIC;
          GRANT EXECUTE ON FUNCTION ainode.backtest TO planner;
          CREATE TABLE sales AS SELECT current_date + i AS t, i AS y FROM generate_series(1, 9) i;
          CREATE VIEW ahead AS SELECT * FROM ainode.forecast({ARGUMENTS});
          CREATE VIEW scores AS SELECT * FROM ainode.evaluate({ARGUMENTS});
          CREATE TABLE kept AS SELECT ainode.evaluate({ARGUMENTS}) AS score""")
        self.assertEqual(self.value("SELECT mae FROM scores", db=old), 1.5)
        old.execute("ALTER EXTENSION ainode UPDATE")
        self.check(old)

        restored = self.new_database("restored")
        dump = self.run_program("pg_dump", "--format=custom", "old")
        self.run_program("pg_restore", "--exit-on-error", "--dbname=restored", input=dump)
        self.check(restored)
        restored.execute("DROP VIEW ahead, scores; DROP TABLE kept; DROP EXTENSION ainode")

    def test_a_new_install_has_no_retired_function(self):
        retired = "SELECT count(*) FROM pg_proc WHERE proname LIKE '%\\_0\\_1\\_0'"
        self.assertEqual(self.value(retired), 0)


if __name__ == "__main__":
    main()
