"""One call of a SQL function on a user's table."""

import uuid
from collections.abc import Mapping
from typing import Any

import duckdb

from ainode._database import load_table, scratch_database, sql_name
from ainode._errors import Error
from ainode._query import run_function
from ainode._recall import remember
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
        result = table.restore(rows, keys, times)
    remember(result, arguments)
    return result


def add_source(db: duckdb.DuckDBPyConnection, table: Table, arguments: Arguments) -> str:
    """Returns the name of a view of the table, and adds its time zone to `arguments`."""
    if "time_col" not in arguments:
        raise TypeError('time_col is required: the column of times, as in time_col="day"')
    time_col, keys = arguments["time_col"], arguments.get("id_cols", [])
    others = [arguments["value_col"]] if "value_col" in arguments else []
    if others and isinstance(others[0], list | tuple):
        raise Error("value_col is a list; give several columns as value_cols")
    for name in ("value_cols", "future_covariate_cols", "past_covariate_cols"):
        others += arguments.get(name, [])
    require_columns(table, [time_col, *keys, *others])
    if "timezone" not in arguments and (zone := table.zone_of(time_col)):
        arguments["timezone"] = zone
    load_table(db, "frame", table.select(keys, time_col, others))
    # The extension reports progress by the source's name, for all threads of the process.
    source = f"frame_{uuid.uuid4().hex}"
    times = f"{_read_times(db, time_col)} AS {sql_name(time_col)}"
    db.execute(f"CREATE TEMP VIEW {source} AS SELECT * REPLACE ({times}) FROM frame")
    return source


def _read_times(db: duckdb.DuckDBPyConnection, time_col: str) -> str:
    """SQL for the time column. `read_csv` leaves it as text, and ISO text is safe to parse."""
    column = sql_name(time_col)
    if str(db.sql(f"SELECT {column} FROM frame").types[0]) != "VARCHAR":
        return column
    for pattern, kind in [(ISO_DATE, "DATE"), (ISO_TIMESTAMP, "TIMESTAMP")]:
        misfit = db.execute(
            f"SELECT {column} FROM frame WHERE NOT regexp_full_match({column}, ?) "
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
