"""A node and a PostgreSQL for each class of tests."""

import tempfile
import unittest
from contextlib import contextmanager

import psycopg

from postgres_server import running_postgres
from served_node import SMALL_MODEL, Node


class PostgresTest(unittest.TestCase):
    models = (SMALL_MODEL,)
    maxDiff = None

    @classmethod
    def node_config(cls):
        return ""

    @classmethod
    def server_settings(cls):
        return {"ainode.address": cls.node.address}

    @classmethod
    def setUpClass(cls):
        home = cls.enterClassContext(tempfile.TemporaryDirectory())
        cls.node = cls.enterClassContext(Node(home, cls.node_config()))
        for model in cls.models:
            cls.node.pull_or_skip(model)
        cls.server = cls.enterClassContext(running_postgres(cls.server_settings()))

    def setUp(self):
        self.db = self.connect()

    def connect(self, *arguments, **options):
        return self.enterContext(self.server.connect(*arguments, **options))

    def rows(self, sql, parameters=None, db=None):
        return (db or self.db).execute(sql, parameters).fetchall()

    def value(self, sql, parameters=None, db=None):
        [(value,)] = self.rows(sql, parameters, db)
        return value

    @contextmanager
    def fails(self, sqlstate, message="", hint=""):
        with self.assertRaises(psycopg.Error) as raised:
            yield
        error = raised.exception
        self.assertEqual(error.sqlstate, sqlstate, error)
        self.assertIn(message, error.diag.message_primary)
        self.assertIn(hint, error.diag.message_hint or "")
        if error.diag.message_primary.startswith("ainode: "):
            self.assertTrue(error.diag.message_hint)
