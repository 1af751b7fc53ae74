"""Runs the file of tests/scenarios that the second argument names."""

import os
import re
import sys
import unittest
from decimal import Decimal
from pathlib import Path

import psycopg
from psycopg.types.string import TextLoader

from dialect import Dialect
from harness import PostgresTest
from served_node import SMALL_MODEL, main

SHARED = Path(os.environ.get("AINODE_SHARED", "../shared"))
TEXT = Path(sys.argv.pop(1)).read_text().replace("$SHARED/", f"{SHARED}/")


def blocks():
    for block in re.finditer(r"(?:^.+\n)+", TEXT, re.M):
        body = re.sub(r"^-- .*\n", "", block[0], flags=re.M)
        if body and "-- only duckdb\n" not in block[0]:
            line = TEXT.count("\n", 0, block.start()) + 1
            sql, *outcome = re.split(r"^(----(?: error)?)\n", body, flags=re.M)
            yield line, "-- only postgres\n" in block[0], sql, *(outcome or [None, None])


def show(value):
    """As DuckDB does."""
    if isinstance(value, list):
        return f"[{', '.join(map(show, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    return "NULL" if value is None else str(float(value) if isinstance(value, Decimal) else value)


class Scenario(PostgresTest):
    models = (SMALL_MODEL, *re.findall(r"^-- needs (.*)", TEXT, re.M))

    @classmethod
    def setUpClass(cls):
        for file in re.findall(r"^-- reads (.*)", TEXT, re.M):
            if not (SHARED / file).exists():
                raise unittest.SkipTest(f"there is no {SHARED / file}")
        super().setUpClass()

    def test_passes(self):
        self.db.execute(Path(__file__).with_name("prelude.sql").read_text())
        for kind in ["date", "timestamp", "timestamptz"]:
            self.db.adapters.register_loader(kind, TextLoader)
        dialect = Dialect(self.db)
        self.assertTrue(any(dashes for *_, dashes, _ in blocks()))
        for line, is_native, sql, dashes, expected in blocks():
            with self.subTest(line=line):
                self.check(self.db.execute if is_native else dialect.run, sql, dashes, expected)

    def check(self, run, sql, dashes, expected):
        if dashes == "---- error":
            with self.assertRaises(psycopg.Error) as raised:
                run(sql)
            error = raised.exception.diag
            hint = error.message_hint or ""
            self.assertTrue(expected)
            for part in expected.splitlines():
                self.assertIn(part, f"{error.message_primary}; {hint[:1].lower()}{hint[1:]}")
        elif dashes:
            rows = [" | ".join(map(show, row)) for row in run(sql).fetchall()]
            self.assertEqual(rows, expected.splitlines())
        else:
            run(sql)


if __name__ == "__main__":
    main()
