"""Runs long queries so that Ctrl-C stops them, and shows the progress of ainode's functions."""

import shutil
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing

import duckdb
from tqdm import tqdm

from ainode._signature import Arguments

POLL_SECONDS = 0.1
# Shorter work shows no bar.
QUIET_SECONDS = 1.0


class ProgressBar:
    """Draws the reports of __ainode_progress: a download, and then the series."""

    def __init__(self, is_wanted: bool | None) -> None:
        is_terminal = sys.stderr is not None and sys.stderr.isatty()
        is_watched = is_terminal or "ipykernel" in sys.modules
        self._is_shown = is_watched if is_wanted is None else is_wanted
        self._start = time.monotonic()
        self._bar: tqdm | None = None

    def show(self, report: str | None) -> None:
        if report is None or not self._is_shown or time.monotonic() - self._start < QUIET_SECONDS:
            return
        done, total, unit, activity = report.split(" ", 3)
        if self._bar is None or self._bar.desc != activity:
            self.close()
            # By itself tqdm draws nothing on a terminal that gives no size, as a container's may.
            size = shutil.get_terminal_size()
            self._bar = tqdm(
                ncols=size.columns - 1,
                nrows=size.lines,
                desc=activity,
                initial=int(done),
                total=int(total),
                unit=unit if unit == "B" else f" {unit}",
                unit_scale=unit == "B",
                leave=False,
                miniters=0,
            )
        self._bar.total = int(total)
        self._bar.update(int(done) - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def load_table(db: duckdb.DuckDBPyConnection, name: str, scannable: object) -> None:
    """Copies the rows, since DuckDB 1.4 can scan an Arrow stream only once."""

    def load() -> None:
        db.register("scanned", scannable)
        db.execute(f"CREATE TEMP TABLE {name} AS FROM scanned")
        db.unregister("scanned")

    _run(db, load)


def run_function(
    db: duckdb.DuckDBPyConnection,
    function: str,
    source: object,
    arguments: Arguments,
    progress: bool | None,
) -> duckdb.DuckDBPyRelation:
    """Replaces the table `result` with the function's rows, and returns it."""
    named = "".join(f', "{name}" => ?' for name in arguments)
    query = f"CREATE OR REPLACE TABLE result AS FROM ainode.{function}(?{named})"
    watched = source if isinstance(source, str) else "__ainode_values"
    with db.cursor() as watcher, closing(ProgressBar(progress)) as bar:

        def poll() -> None:
            # Asking also keeps the extension from drawing a bar of its own.
            [(report,)] = watcher.execute("SELECT __ainode_progress(?)", [watched]).fetchall()
            bar.show(report)

        _run(db, lambda: db.execute(query, [source, *arguments.values()]), poll)
    return db.table("result")


def _run(
    db: duckdb.DuckDBPyConnection,
    work: Callable[[], object],
    poll: Callable[[], None] | None = None,
) -> None:
    # Python handles signals only in the main thread, which must therefore not be inside DuckDB.
    with ThreadPoolExecutor(1) as thread:
        # A Ctrl-C while the thread starts would leave it at work, with nothing waiting for it.
        thread.submit(lambda: None).result()
        running = thread.submit(work)
        try:
            # A wait with no end would miss a signal that the system gives to another thread.
            while not wait([running], POLL_SECONDS).done:
                if poll is not None:
                    poll()
            running.result()
        finally:
            # An interrupt is lost if the query has not begun.
            while not running.done():
                db.interrupt()
                wait([running], POLL_SECONDS)
