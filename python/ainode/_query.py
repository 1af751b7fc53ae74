"""Runs a SQL function, with a progress bar, until it ends or the user presses Ctrl-C."""

import sys
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

import duckdb
from tqdm import tqdm

from ainode._signature import Arguments

POLL_SECONDS = 0.1
# Shorter work shows no bar.
QUIET_SECONDS = 1.0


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
    # Python handles signals only in the main thread, which must therefore not be inside DuckDB.
    with db.cursor() as watcher, ThreadPoolExecutor(1) as thread:
        running = thread.submit(db.execute, query, [source, *arguments.values()])
        try:
            if progress or (progress is None and _is_watched()):
                _show_progress(running, watcher, source if isinstance(source, str) else None)
            # A wait with no end would miss a signal that the system gives to another thread.
            while not running.done():
                wait([running], POLL_SECONDS)
            running.result()
        finally:
            # An interrupt is lost if the query has not begun.
            while not running.done():
                db.interrupt()
                wait([running], POLL_SECONDS)
    return db.table("result")


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


def _show_progress(
    running: Future[Any], watcher: duckdb.DuckDBPyConnection, source: str | None
) -> None:
    start = time.monotonic()
    bar, shown_activity = None, None
    try:
        while not wait([running], POLL_SECONDS).done:
            [(report,)] = watcher.execute("SELECT __ainode_progress(?)", [source]).fetchall()
            if report is None or time.monotonic() - start < QUIET_SECONDS:
                continue
            done, total, unit, activity = report.split(" ", 3)
            if bar is None or activity != shown_activity:
                if bar is not None:
                    bar.close()
                is_bytes = unit == "B"
                bar = tqdm(
                    desc=activity,
                    initial=int(done),
                    total=int(total),
                    unit=unit if is_bytes else f" {unit}",
                    unit_scale=is_bytes,
                    leave=False,
                    miniters=0,
                )
                shown_activity = activity
            bar.total = int(total)
            bar.update(int(done) - bar.n)
    finally:
        if bar is not None:
            bar.close()
