"""polars frames into DuckDB and back. It needs no pyarrow."""

from collections import deque
from collections.abc import Mapping, Sequence

import duckdb
import polars

KINDS = (polars.DataFrame, polars.LazyFrame)

# A polars frame has no metadata, so a recent result is recognised by its forecasts.
_recent: deque[tuple[polars.Series, str]] = deque(maxlen=16)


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
        return Stream(
            polars.DataFrame([_scannable(column, column.name in keys) for column in frame])
        )

    def zone_of(self, name: str) -> str | None:
        return getattr(self._schema[name], "time_zone", None)

    def note(self) -> str | None:
        own = _forecasts(self._frame)
        if own is None:
            return None
        notes = (note for known, note in list(_recent) if own.is_in(known.implode()).all())
        return next(notes, None)

    def restore(
        self,
        rows: duckdb.DuckDBPyRelation,
        keys: Mapping[str, str],
        times: Mapping[str, str],
        note: str,
    ) -> polars.DataFrame | polars.LazyFrame:
        types = {name: self._schema[origin] for name, origin in {**keys, **times}.items()}
        for name in times:
            # Times that were text stay parsed.
            if not (types[name].is_temporal() or types[name].is_integer()):
                del types[name]
        frame = polars.DataFrame(
            [column.cast(types.get(column.name, column.dtype)) for column in fetch(rows)]
        )
        if (forecasts := _forecasts(frame)) is not None:
            _recent.appendleft((forecasts, note))
        return frame.lazy() if isinstance(self._frame, polars.LazyFrame) else frame


def _forecasts(frame: polars.DataFrame | polars.LazyFrame) -> polars.Series | None:
    for name in ("forecast", "expected"):
        if frame.collect_schema().get(name) == polars.Float64:
            return frame.lazy().select(name).collect().to_series()
    return None


def _scannable(column: polars.Series, is_key: bool) -> polars.Series:
    """DuckDB cannot read or return these types as they are. A cast brings each key back."""
    # By name, since older releases lack some.
    kind = column.dtype.base_type().__name__
    if kind in ("Duration", "Time") and is_key:
        return column.to_physical()
    if kind in ("Int128", "UInt128", "Null"):
        return column.cast(polars.String if is_key else polars.Float64)
    return column.cast(polars.Float32) if kind == "Float16" else column
