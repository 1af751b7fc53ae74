"""The extension in PyPI's duckdb, under a Python from outside the toolchain."""

import os
import re
import signal
import ssl
import subprocess
import tempfile
import threading
import unittest
from pathlib import Path

import duckdb

from served_node import ROOT, SMALL_MODEL, Node, main

HOME = tempfile.TemporaryDirectory()
# Not started here: the extension does that, from this foreign host.
NODE = Node(HOME.name, "")
SALES = ROOT / "examples/sales.csv"
CALL = (
    "ainode.forecast({}, time_col => 'day', value_col => 'units', id_cols => ['store'], "
    "horizon => {})"
)


def count(db, source, horizon=3):
    call = CALL.format(f"'{source}'", horizon)
    return db.execute(f"SELECT count(*) FROM {call} WHERE status = 'ok'").fetchone()[0]


class PythonHostTest(unittest.TestCase):
    def test_read_only_database_and_temporary_table(self):
        path = HOME.name + "/shop.duckdb"
        with duckdb.connect(path) as db:
            db.execute(f"CREATE TABLE sales AS FROM '{SALES}'")
        with NODE.duckdb(path, read_only=True) as db:
            self.assertEqual(count(db, "sales"), 9)
            db.execute("CREATE TEMP TABLE north AS FROM sales WHERE store = 'north'")
            self.assertEqual(count(db, "north"), 3)

    def test_prepared_statement_sees_new_rows(self):
        with NODE.duckdb() as db:
            db.execute(f"CREATE TABLE sales AS FROM '{SALES}' WHERE store = 'north'")
            db.execute("PREPARE p AS SELECT count(*) FROM " + CALL.format("'sales'", 2))
            self.assertEqual(db.execute("EXECUTE p").fetchone(), (2,))
            db.execute(f"INSERT INTO sales FROM '{SALES}' WHERE store = 'south'")
            self.assertEqual(db.execute("EXECUTE p").fetchone(), (4,))
            self.assertEqual(
                len(db.execute("FROM " + CALL.format("?", "?"), ["sales", 5]).fetchall()), 10
            )

    def test_a_recursive_source_gives_all_its_rows_or_an_error(self):
        query = """WITH RECURSIVE r(t, y) AS (SELECT i, 1::DOUBLE FROM range(10) r(i) UNION ALL
            SELECT ts, forecast FROM ainode.forecast('r', time_col => 't', value_col => 'y',
              model => 'naive', horizon => 10) WHERE ts < 40) SELECT count(*) FROM r"""
        with NODE.duckdb() as db:
            try:
                outcome = str(db.execute(query).fetchone()[0])
            except duckdb.Error as error:
                outcome = str(error)
        # It depends on the plan, which differs between DuckDB's releases.
        self.assertRegex(outcome, "^40$|in a table (or a MATERIALIZED CTE )?first")

    def test_zoned_nanoseconds_keep_their_type_and_their_midnight(self):
        with NODE.duckdb() as db:
            if not db.execute("FROM duckdb_types() WHERE type_name = 'timestamptz_ns'").fetchall():
                self.skipTest(f"DuckDB {duckdb.__version__} has no TIMESTAMPTZ_NS")
            db.execute(f"""SET TimeZone = 'Europe/Berlin'; CREATE TABLE zoned AS
              SELECT store, day::TIMESTAMPTZ::TIMESTAMPTZ_NS AS day, units FROM '{SALES}'""")
            query = (
                "SELECT DISTINCT typeof(ts) = typeof(NULL::TIMESTAMPTZ_NS), ts::TIMESTAMPTZ::TEXT"
            )
            rows = db.execute(f"{query} FROM " + CALL.format("'zoned'", 1)).fetchall()
            self.assertEqual(rows, [(True, "2025-07-07 00:00:00+02")])

    def test_a_filter_on_the_result_leaves_the_end_of_summed_events(self):
        with NODE.duckdb() as db:
            db.execute(f"""CREATE TABLE sales AS FROM '{SALES}'
              WHERE store = 'north' OR day < '2025-06-01'""")
            call = CALL.format("'sales'", "1, freq => '1 day', duplicates => 'sum'")
            rows = db.execute(f"SELECT ts::TEXT FROM {call} WHERE store = 'south'").fetchall()
            self.assertEqual(rows, [("2025-07-07",)])

    def test_errors_are_exceptions(self):
        with (
            NODE.duckdb() as db,
            self.assertRaisesRegex(duckdb.Error, "horizon must be at least 1"),
        ):
            count(db, SALES, horizon=0)

    def test_ctrl_c_ends_the_query_and_the_next_one_runs(self):
        with NODE.duckdb() as db:
            db.execute(
                "CREATE TABLE many AS SELECT store || i AS store, day, units "
                f"FROM '{SALES}', range(700) r(i)"
            )
            threading.Timer(2, os.kill, [os.getpid(), signal.SIGINT]).start()
            with self.assertRaises((KeyboardInterrupt, RuntimeError, duckdb.InterruptException)):
                count(db, "many", horizon=5000)
            self.assertEqual(count(db, SALES), 9)

    def test_the_hosts_own_openssl_is_the_only_one(self):
        with NODE.duckdb():
            self.assertIsNotNone(ssl.create_default_context())
            maps = Path("/proc/self/maps").read_text().split()
            self.assertLessEqual(len({word for word in maps if "libcrypto" in word}), 1)

    def test_it_links_only_the_c_library_and_its_unwinder(self):
        extension = NODE.run("extension-path").stdout.strip()
        linked = subprocess.check_output(["ldd", extension], text=True)
        names = {Path(line.split()[0]).name for line in linked.splitlines()}
        self.assertIn("libc.so.6", names)
        glibc = re.compile(r"ld-|linux-vdso|lib(c|dl|gcc_s|m|pthread|rt)\.")
        self.assertEqual([name for name in names if not glibc.match(name)], [])


def setUpModule():
    NODE.pull_or_skip(SMALL_MODEL)
    os.environ.update(NODE.environment)
    unittest.addModuleCleanup(NODE.run, "stop")
    # Warm, so that Ctrl-C meets a running query.
    count(NODE.duckdb(), SALES)


if __name__ == "__main__":
    with HOME:
        main()
