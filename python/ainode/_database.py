"""Connections to DuckDB that have the extension."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

from ainode._errors import Error

EXTENSION = str(Path(__file__).parent / "lib" / "ainode.duckdb_extension")
# Only DuckDB's makers can sign an extension.
EXTENSION_CONFIG = {"allow_unsigned_extensions": True}


def connect(
    database: str | os.PathLike[str] = ":memory:",
    read_only: bool = False,
    config: Mapping[str, Any] | None = None,
) -> duckdb.DuckDBPyConnection:
    """Opens a DuckDB database in which `ainode.forecast` and the other SQL functions can be called.

    The arguments are those of `duckdb.connect`. Use this for SQL, and for files or tables that are
    too large for a DataFrame.

        db = ainode.connect("shop.duckdb")
        db.sql("FROM ainode.inspect('sales', time_col => 'day', value_col => 'units')").show()
    """
    db = duckdb.connect(os.fspath(database), read_only, {**EXTENSION_CONFIG, **(config or {})})
    db.load_extension(EXTENSION)
    return db


@contextmanager
def scratch_database() -> Iterator[duckdb.DuckDBPyConnection]:
    """A database for one call, so that threads share nothing. Its errors become `Error`."""
    with tempfile.TemporaryDirectory(prefix="ainode-") as spill:
        # DuckDB would type a column of Python objects by a sample, and round the rest to fit.
        config = {"temp_directory": spill, "pandas_analyze_sample": 2**62}
        try:
            with connect(config=config) as db:
                db.execute("SET TimeZone = 'UTC'")
                # In a notebook without ipywidgets DuckDB's own bar is off, and cannot be set.
                [(has_bar,)] = db.execute(
                    "SELECT current_setting('enable_progress_bar')"
                ).fetchall()
                if has_bar:
                    db.execute("SET enable_progress_bar = false")
                yield db
        except duckdb.Error as error:
            # DuckDB puts its class of error before the node's message, and our query after it.
            message = str(error).split("ainode: ", 1)[-1].split("\n\nLINE ")[0]
            raise Error(message.replace("pass a query that casts it", "convert it")) from None
        except RuntimeError as error:
            # This is what DuckDB makes of a Ctrl-C in the main thread.
            if str(error) == "Query interrupted":
                raise KeyboardInterrupt from None
            raise


def sql_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
