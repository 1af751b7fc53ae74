"""An input that is several times DuckDB's memory_limit."""

import os
import tempfile
import unittest

from served_node import Node, main

# The last value of a series is its number, and its rows lie far apart.
SOURCE = """SELECT 'item-' || i % {series} AS item, i // {series} AS t,
  if(i // {series} = {points} - 1, i % {series}, i % 7) AS y FROM range({series} * {points}) r(i)"""


class DuckDbMemoryTest(unittest.TestCase):
    def setUp(self):
        home = self.enterContext(tempfile.TemporaryDirectory())
        self.node = self.enterContext(Node(home, ""))
        os.environ.update(self.node.environment)
        self.db = self.enterContext(self.node.duckdb(home + "/spills.duckdb"))

    def test_many_series_spill_and_each_keeps_its_own_rows(self):
        source = SOURCE.format(series=400_000, points=50)
        query = f"""SET memory_limit = '300MB'; SET threads = 2; CREATE TEMP VIEW sales AS {source};
          SELECT count(*), count(*) FILTER (item = 'item-' || forecast::INT AND ts = 50)
          FROM ainode.forecast('sales', time_col => 't', value_col => 'y', id_cols => ['item'],
                               horizon => 1, model => 'naive', raw => true)"""
        self.assertEqual(self.db.execute(query).fetchone(), (400_000, 400_000))
        # The shell is of another major version than PyPI's.
        shell = self.node.run(
            "sql", self.node.home / "shell.duckdb", "-csv", "-noheader", "-c", query
        )
        self.assertEqual(shell.stdout, "400000,400000\n", shell.stderr)

    def test_the_source_is_read_once(self):
        self.db.execute("CREATE SEQUENCE reads")
        source = "SELECT i % 3 AS k, i // 3 AS t, nextval(''reads'') AS y FROM range(9000) r(i)"
        points = self.db.execute(f"""SELECT points FROM ainode.inspect('{source}',
          time_col => 't', value_col => 'y', id_cols => ['k'])""").fetchall()
        self.assertEqual(points, 3 * [(3000,)])
        self.assertEqual(self.db.execute("SELECT nextval('reads')").fetchone(), (9001,))

    def test_a_series_too_large_for_any_node_is_not_held(self):
        source = "SELECT i >= 9 AS is_long, i AS t, 1 AS y FROM range(4300000) r(i)"
        statuses = self.db.execute(f"""SELECT status FROM ainode.inspect('{source}',
          time_col => 't', value_col => 'y', id_cols => ['is_long'])""").fetchall()
        self.assertEqual(statuses, [("ok",), ("too_large",)])


if __name__ == "__main__":
    main()
