"""The extension in PyPI's duckdb, under a Python from outside the toolchain."""

import os
import signal
import ssl
import subprocess
import sys
import tempfile
import threading
import unittest
from pathlib import Path

import duckdb

AINODE = sys.argv.pop(1)
SALES = Path(__file__).parents[2] / "examples" / "sales.csv"
CALL = (
    "ainode.forecast({}, time_col => 'day', value_col => 'units', id_cols => ['store'], "
    "model => 'chronos-bolt-tiny', horizon => {})"
)


def connect(path=":memory:", **options):
    db = duckdb.connect(path, config={"allow_unsigned_extensions": "true"}, **options)
    db.load_extension(subprocess.check_output([AINODE, "extension-path"], text=True).strip())
    return db


def count(db, source, horizon=3):
    call = CALL.format(f"'{source}'", horizon)
    return db.execute(f"SELECT count(*) FROM {call} WHERE status = 'ok'").fetchone()[0]


class PythonHostTest(unittest.TestCase):
    def test_read_only_database_and_temporary_table(self):
        path = os.environ["AINODE_HOME"] + "/shop.duckdb"
        with duckdb.connect(path) as db:
            db.execute(f"CREATE TABLE sales AS FROM '{SALES}'")
        with connect(path, read_only=True) as db:
            self.assertEqual(count(db, "sales"), 9)
            db.execute("CREATE TEMP TABLE north AS FROM sales WHERE store = 'north'")
            self.assertEqual(count(db, "north"), 3)

    def test_prepared_statement_sees_new_rows(self):
        with connect() as db:
            db.execute(f"CREATE TABLE sales AS FROM '{SALES}' WHERE store = 'north'")
            db.execute("PREPARE p AS SELECT count(*) FROM " + CALL.format("'sales'", 2))
            self.assertEqual(db.execute("EXECUTE p").fetchone(), (2,))
            db.execute(f"INSERT INTO sales FROM '{SALES}' WHERE store = 'south'")
            self.assertEqual(db.execute("EXECUTE p").fetchone(), (4,))
            self.assertEqual(
                len(db.execute("FROM " + CALL.format("?", "?"), ["sales", 5]).fetchall()), 10
            )

    def test_errors_are_exceptions(self):
        with connect() as db, self.assertRaisesRegex(duckdb.Error, "horizon must be at least 1"):
            count(db, SALES, horizon=0)

    def test_ctrl_c_ends_the_query_and_the_next_one_runs(self):
        with connect() as db:
            db.execute(
                "CREATE TABLE many AS SELECT store || i AS store, day, units "
                f"FROM '{SALES}', range(700) r(i)"
            )
            threading.Timer(2, os.kill, [os.getpid(), signal.SIGINT]).start()
            with self.assertRaises((KeyboardInterrupt, RuntimeError, duckdb.InterruptException)):
                count(db, "many", horizon=5000)
            self.assertEqual(count(db, SALES), 9)

    def test_the_hosts_own_openssl_is_the_only_one(self):
        with connect():
            self.assertIsNotNone(ssl.create_default_context())
            maps = Path("/proc/self/maps").read_text().split()
            self.assertLessEqual(len({word for word in maps if "libcrypto" in word}), 1)


def main():
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(AINODE_HOME=home, AINODE_ADDRESS="")
        try:
            try:
                count(connect(), SALES)
            except duckdb.Error as error:
                if "cannot be downloaded" not in str(error):
                    raise
                print(error)
                return 77
            return 0 if unittest.main(exit=False).result.wasSuccessful() else 1
        finally:
            subprocess.run([AINODE, "stop"], check=True)


if __name__ == "__main__":
    sys.exit(main())
