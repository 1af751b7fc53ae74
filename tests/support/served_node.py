"""A node for tests in Python. Their first argument is the `ainode` program."""

import json
import os
import subprocess
import sys
import time
import unittest
from pathlib import Path

import duckdb

from etcd_server import reserve_address

AINODE = sys.argv.pop(1)
SMALL_MODEL = "chronos-bolt-tiny"
ROOT = Path(__file__).parents[2]


class Node:
    def __init__(self, home, config, program=AINODE):
        self.program = program
        self.address = reserve_address()
        self.home = Path(home)
        self.environment = os.environ | {"AINODE_HOME": home, "AINODE_ADDRESS": ""}
        (self.home / "ainode.toml").write_text(
            f'[node]\nlisten = "{self.address}"\ndefault_model = "{SMALL_MODEL}"\n{config}'
        )

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        (self.home / "node.sock").unlink(missing_ok=True)
        with (self.home / "err").open("a") as err:
            self.process = subprocess.Popen(
                [self.program, "serve"], env=self.environment, stderr=err
            )
        wait_until(lambda: (self.home / "node.sock").exists() or self.process.poll() is not None)
        assert self.process.poll() is None, (self.home / "err").read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def run(self, *arguments):
        command = [self.program, *arguments]
        return subprocess.run(command, env=self.environment, text=True, capture_output=True)

    def pull_or_skip(self, model):
        pulled = self.run("model", "pull", model)
        if "cannot be downloaded" in pulled.stderr:
            raise unittest.SkipTest(pulled.stderr)
        assert pulled.returncode == 0, pulled.stderr

    def list(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)

    def duckdb(self, path=":memory:", **options):
        """PyPI's, with this program's extension."""
        db = duckdb.connect(path, config={"allow_unsigned_extensions": True}, **options)
        db.load_extension(self.run("extension-path").stdout.strip())
        return db


def make_certificate(openssl, folder):
    """Writes node.crt and node.key, for the loopback address."""
    request = """req -quiet -x509 -newkey ed25519 -noenc -subj /CN=node -keyout node.key
      -out node.crt -addext subjectAltName=IP:127.0.0.1"""
    subprocess.run([openssl, *request.split()], cwd=folder, check=True)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} seconds"
        time.sleep(0.01)
    return outcome


def main():
    """Runs the file's tests. If any skips, ctest counts the file as skipped, which fails CI."""
    result = unittest.main(exit=False, verbosity=2).result
    if not result.wasSuccessful():
        sys.exit(1)
    sys.exit(77 if result.skipped or result.testsRun == 0 else 0)
