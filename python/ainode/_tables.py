"""What the package needs of a user's table, whichever library it is from."""

import importlib
import sys
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from typing import Any, Protocol

import duckdb

from ainode._database import sql_name
from ainode._errors import Error, name_the_nearest

# Each library's adapter, in the order of preference. A user has only some, so none is imported
# until it is needed.
ADAPTERS = {"pandas": "ainode._pandas", "polars": "ainode._polars", "pyarrow": "ainode._arrow"}


class Table(Protocol):
    names: list[str]

    def select(self, keys: Sequence[str], time_col: str | None, others: Sequence[str]) -> object:
        """Those columns, as something that DuckDB can scan."""

    def zone_of(self, name: str) -> str | None:
        """A zone's name or an offset, or None for times that have neither."""

    def note(self) -> str | None:
        """What `restore` noted about the result that this table is, or is a part of."""

    def restore(
        self,
        rows: duckdb.DuckDBPyRelation,
        keys: Mapping[str, str],
        times: Mapping[str, str],
        note: str,
    ) -> Any:
        """`rows` as this kind of table. The maps give the column whose type each one takes."""


def table_of(frame: object) -> Table:
    for library, adapter in ADAPTERS.items():
        if library in sys.modules and isinstance(
            frame, (module := importlib.import_module(adapter)).KINDS
        ):
            table: Table = module.Adapter(frame)
            return table
    raise TypeError(
        f"expected a pandas, polars or Arrow table, but got {type(frame).__name__}; for a pandas "
        "Series pass series.reset_index(), for plain numbers use ainode.forecast_values, and for a "
        "file or a query use ainode.connect"
    )


def require_columns(table: Table, names: Sequence[str]) -> None:
    for name in names:
        if name not in table.names:
            raise Error(
                f"the source has no column {name!r}{name_the_nearest(name, table.names)}; "
                f"its columns are {', '.join(table.names[:50])}"
            )
        if table.names.count(name) > 1:
            raise Error(f"the source has several columns named {name!r}; rename or drop the others")


def fetch(rows: duckdb.DuckDBPyRelation, like: object = None) -> Any:
    """`rows` as a table of the library that `like` is from, or else of the first that is there."""
    own = type(like).__module__.partition(".")[0]
    library = own if own in ADAPTERS else next(filter(find_spec, ADAPTERS), None)
    if library is not None:
        return importlib.import_module(ADAPTERS[library]).fetch(rows)
    # DuckDB would need pytz for zoned times.
    columns = [
        sql_name(name) + ("::TEXT" if "ZONE" in str(kind) else "")
        for name, kind in zip(rows.columns, rows.types, strict=True)
    ]
    values = rows.select(", ".join(columns)).fetchall()
    return {name: [row[i] for row in values] for i, name in enumerate(rows.columns)}
