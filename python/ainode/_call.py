"""One call of a SQL function on a user's table."""

import json
import uuid
import warnings
from collections.abc import Mapping
from typing import Any

import duckdb

from ainode._database import scratch_database, sql_name
from ainode._errors import Error
from ainode._query import load_table, run_function
from ainode._signature import Arguments, for_sql
from ainode._tables import Table, require_columns, table_of

TIME_COLUMNS = ("ts", "cutoff", "event_start", "first_ts", "last_ts")
ISO_DATE = r"\d{4}-\d\d-\d\d"
ISO_TIMESTAMP = ISO_DATE + r"([T ]\d\d:\d\d(:\d\d(\.\d+)?)?)?"


def call(function: str, frame: object, given: Mapping[str, Any], progress: bool | None) -> Any:
    table = table_of(frame)
    arguments = for_sql(given)
    with scratch_database() as db:
        source = add_source(db, table, arguments)
        rows = run_function(db, function, source, arguments, progress)
        # The keys come first. A key and a column of the same name are told apart by a suffix.
        keys = dict(zip(rows.columns, arguments.get("id_cols", []), strict=False))
        times = {
            name: arguments["time_col"]
            for name in rows.columns[len(keys) :]
            if name.removesuffix("_result") in TIME_COLUMNS
        }
        if function != "inspect":
            _warn_if_most_failed(db, list(keys))
        # `plot` reads the history with the same arguments.
        return table.restore(rows, keys, times, note=json.dumps(arguments, default=str))


def _warn_if_most_failed(db: duckdb.DuckDBPyConnection, keys: list[str]) -> None:
    """That is usually one mistake in the call, and a printed table hides its last columns."""
    groups = f"GROUP BY {', '.join(map(sql_name, keys))}" if keys else "HAVING count(*) > 0"
    [(count, failed, message)] = db.execute(
        f"""SELECT count(*), count(*) FILTER (is_bad), min(reason) FILTER (is_bad) FROM (
              SELECT bool_and(status NOT IN ('ok', 'fallback', 'partial')) AS is_bad,
                     min(message) AS reason FROM result {groups})"""
    ).fetchall()
    if 2 * failed > count:
        text = (
            f"{failed} of {count} series have no result; see status and message, such as: {message}"
        )
        # The user's own line is above this function, `call`, the function and its check.
        warnings.warn(text, stacklevel=5)


def add_source(db: duckdb.DuckDBPyConnection, table: Table, arguments: Arguments) -> str:
    """Returns the name of a view of the table, and adds its time zone to `arguments`."""
    if "time_col" not in arguments:
        raise Error(
            f"time_col is required: the column of times, one of {', '.join(table.names[:50])}"
        )
    time_col, keys = arguments["time_col"], arguments.get("id_cols", [])
    others = [arguments["value_col"]] if "value_col" in arguments else []
    for name in ("value_cols", "future_covariate_cols", "past_covariate_cols"):
        others += arguments.get(name, [])
    require_columns(table, [time_col, *keys, *others])
    if "timezone" not in arguments and (zone := table.zone_of(time_col)):
        arguments["timezone"] = zone
    load_table(db, "frame", table.select(keys, time_col, others))
    # The extension reports progress by the source's name, for all threads of the process.
    source = f"frame_{uuid.uuid4().hex}"
    times = f"{read_times(db, 'frame', time_col)} AS {sql_name(time_col)}"
    db.execute(f"CREATE TEMP VIEW {source} AS SELECT * REPLACE ({times}) FROM frame")
    return source


def read_times(db: duckdb.DuckDBPyConnection, table: str, time_col: str) -> str:
    """SQL for the time column. `read_csv` leaves it as text, and ISO text is safe to parse."""
    column = sql_name(time_col)
    if str(db.sql(f"SELECT {column} FROM {table}").types[0]) != "VARCHAR":
        return column
    # Another offset does not say which zone's days the series follow.
    in_utc = ISO_TIMESTAMP + r"(Z|\+00:00)"
    spellings = [(ISO_DATE, "DATE"), (in_utc, "TIMESTAMPTZ"), (ISO_TIMESTAMP, "TIMESTAMP")]
    for pattern, kind in spellings:
        misfit = db.execute(
            f"SELECT {column} FROM {table} WHERE NOT regexp_full_match({column}, ?) "
            f"OR ({column} IS NOT NULL AND try_cast({column} AS {kind}) IS NULL) LIMIT 1",
            [pattern],
        ).fetchall()
        if not misfit:
            return f"{column}::{kind}"
    raise Error(
        f"the column {time_col!r} is text, and {misfit[0][0]!r:.80} is not a time like "
        "2025-03-31 or 2025-03-31 14:30; parse the column first, with pandas.to_datetime or "
        "polars' str.to_datetime"
    )
