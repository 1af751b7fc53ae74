"""A node and a PostgreSQL for each class of tests. The first argument is the `ainode` program."""

import json
import os
import subprocess
import sys
import tempfile
import time
import unittest
from contextlib import contextmanager
from pathlib import Path

import psycopg

from etcd_server import free_address
from postgres_server import running_postgres

AINODE = sys.argv.pop(1)
SMALL_MODEL = "chronos-bolt-tiny"


class Node:
    def __init__(self, home, config):
        self.address = free_address()
        self.home = Path(home)
        self.environment = os.environ | {"AINODE_HOME": home, "AINODE_ADDRESS": ""}
        (self.home / "ainode.toml").write_text(
            f'[node]\nlisten = "{self.address}"\ndefault_model = "{SMALL_MODEL}"\n{config}'
        )

    def start(self):
        (self.home / "node.sock").unlink(missing_ok=True)
        with (self.home / "err").open("a") as err:
            self.process = subprocess.Popen([AINODE, "serve"], env=self.environment, stderr=err)
        wait_until(lambda: (self.home / "node.sock").exists() or self.process.poll() is not None)
        assert self.process.poll() is None, (self.home / "err").read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def run(self, *arguments):
        command = [AINODE, *arguments]
        return subprocess.run(command, env=self.environment, text=True, capture_output=True)

    def list(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} seconds"
        time.sleep(0.01)
    return outcome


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
        cls.node = Node(cls.enterClassContext(tempfile.TemporaryDirectory()), cls.node_config())
        cls.node.start()
        cls.addClassCleanup(cls.node.kill)
        for model in cls.models:
            pulled = cls.node.run("model", "pull", model)
            if "cannot be downloaded" in pulled.stderr:
                raise unittest.SkipTest(pulled.stderr)
            assert pulled.returncode == 0, pulled.stderr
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


def main():
    result = unittest.main(exit=False, verbosity=2).result
    sys.exit(1 if not result.wasSuccessful() else 77 if result.skipped else 0)
