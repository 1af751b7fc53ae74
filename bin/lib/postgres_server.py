"""A PostgreSQL of a test's or a benchmark's own."""

import os
import pwd
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psycopg


class Server:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        command = [os.environ["AINODE_PG_CONFIG"], "--bindir"]
        self.programs = Path(subprocess.check_output(command, text=True).strip())

    def connect(self, user: str = "postgres", dbname: str = "postgres") -> Any:
        return psycopg.connect(host=str(self.folder), user=user, dbname=dbname, autocommit=True)

    def log(self) -> str:
        return (self.folder / "log").read_text(errors="replace")

    def is_up(self) -> bool:
        try:
            self.connect().close()
        except psycopg.OperationalError:
            return False
        return True


def as_ordinary_user(folder: Path) -> dict[str, Any]:
    """Arguments for subprocess, since PostgreSQL refuses to run as root."""
    if os.geteuid() != 0:
        return {"cwd": folder}
    nobody = pwd.getpwnam("nobody")
    os.chown(folder, nobody.pw_uid, nobody.pw_gid)
    return {"cwd": folder, "user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


@contextmanager
def running_postgres(settings: dict[str, str]) -> Iterator[Server]:
    """Has the extension in its database `postgres`, and listens only in its own folder."""
    with tempfile.TemporaryDirectory() as name:
        server = Server(Path(name))
        user = as_ordinary_user(server.folder)
        initdb = "-D data --username postgres --auth trust --no-sync --locale C --encoding UTF8"
        subprocess.run(
            [server.programs / "initdb", *initdb.split()],
            check=True,
            stdout=subprocess.DEVNULL,
            **user,
        )
        own = {"listen_addresses": "", "unix_socket_directories": name, "fsync": "off"}
        with (server.folder / "data/postgresql.conf").open("a") as config:
            for key, value in (own | {"timezone": "UTC"} | settings).items():
                config.write(f"{key} = '{value}'\n")
        with (server.folder / "log").open("w") as log:
            process = subprocess.Popen(
                [server.programs / "postgres", "-D", "data"], stderr=log, **user
            )
        try:
            while not server.is_up():
                if process.poll() is not None:
                    raise RuntimeError("PostgreSQL did not start:\n" + server.log())
                time.sleep(0.02)
            with server.connect() as db:
                db.execute("CREATE EXTENSION ainode")
            yield server
        finally:
            process.send_signal(signal.SIGQUIT)
            process.wait()
