"""polars frames into DuckDB and back. It needs no pyarrow."""

from collections.abc import Mapping, Sequence

import duckdb
import polars

KINDS = (polars.DataFrame, polars.LazyFrame)


class Stream:
    """Hides a table's class, for which DuckDB and polars would each go through pyarrow."""

    def __init__(self, table: polars.DataFrame | duckdb.DuckDBPyRelation) -> None:
        self._table = table

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._table.__arrow_c_stream__(requested_schema)


def fetch(rows: duckdb.DuckDBPyRelation) -> polars.DataFrame:
    return polars.DataFrame(Stream(rows))


class Adapter:
    def __init__(self, frame: polars.DataFrame | polars.LazyFrame) -> None:
        self._frame = frame
        self._schema = frame.collect_schema()
        self.names = self._schema.names()

    def select(self, keys: Sequence[str], time_col: str | None, others: Sequence[str]) -> object:
        wanted = {*keys, time_col, *others}
        # By position, since polars reads a name such as "*" or "^a$" as a pattern.
        chosen = polars.nth([at for at, name in enumerate(self.names) if name in wanted])
        frame = self._frame.lazy().select(chosen).collect()
        return Stream(polars.DataFrame([_scannable(column) for column in frame]))

    def zone_of(self, name: str) -> str | None:
        return getattr(self._schema[name], "time_zone", None)

    def restore(
        self, rows: duckdb.DuckDBPyRelation, keys: Mapping[str, str], times: Mapping[str, str]
    ) -> polars.DataFrame | polars.LazyFrame:
        types = {name: self._schema[origin] for name, origin in {**keys, **times}.items()}
        for name in times:
            # Times that were text stay parsed.
            if not (types[name].is_temporal() or types[name].is_integer()):
                del types[name]
        frame = polars.DataFrame(
            [column.cast(types.get(column.name, column.dtype)) for column in fetch(rows)]
        )
        return frame.lazy() if isinstance(self._frame, polars.LazyFrame) else frame


def _scannable(column: polars.Series) -> polars.Series:
    """DuckDB cannot read or return these types as they are. A cast brings each one back."""
    if column.dtype in (polars.Duration, polars.Time):
        return column.to_physical()
    return column.cast(polars.String) if column.dtype == polars.Int128 else column
