"""pandas DataFrames into DuckDB and back. It needs no pyarrow."""

from collections.abc import Mapping, Sequence
from datetime import timezone

import duckdb
import pandas
from pandas.api.types import infer_dtype, is_object_dtype

from ainode._errors import Error

KINDS = pandas.DataFrame


def fetch(rows: duckdb.DuckDBPyRelation) -> pandas.DataFrame:
    return rows.df()


class Key:
    """A key column as text labels, since DuckDB would refuse or change many of pandas' types."""

    def __init__(self, column: pandas.Series) -> None:
        # In order, so that the result is sorted as SQL would sort it.
        codes, self._values = pandas.factorize(column, sort=True)
        labels = [str(value).encode(errors="replace").decode() for value in self._values]
        if len(set(labels)) < len(labels):
            labels = [f"{label} #{code}" for code, label in enumerate(labels)]
        # DuckDB has no empty ENUM.
        self._labels = pandas.Index(labels or [""], dtype=object)
        self._dtype = column.dtype
        self.encoded = pandas.Categorical.from_codes(codes, self._labels)

    def decode(self, labels: pandas.Series) -> pandas.Series:
        codes = self._labels.get_indexer(labels.astype(object))
        values = self._values.astype(self._dtype).array
        if (codes < 0).any() and self._dtype.kind in "biu":
            # A total has no key, and numpy's integers would turn into floats to say so.
            values = pandas.Series(values).convert_dtypes().array
        # pandas would infer a type for objects.
        dtype = object if is_object_dtype(self._dtype) else None
        return pandas.Series(values.take(codes, allow_fill=True), dtype=dtype)


class Adapter:
    def __init__(self, frame: pandas.DataFrame) -> None:
        self._frame = frame
        # A level of the index counts as a column, under the name that reset_index would give it.
        has_times = isinstance(frame.index, pandas.DatetimeIndex | pandas.PeriodIndex)
        levels = ["index" if name is None and has_times else name for name in frame.index.names]
        self._levels = [
            at for at, name in enumerate(levels) if name is not None and name not in frame.columns
        ]
        self.names = [str(name) for name in [*(levels[at] for at in self._levels), *frame.columns]]
        self._keys: dict[str, Key] = {}

    def _column(self, name: str) -> pandas.Series:
        at = self.names.index(name)
        if at < len(self._levels):
            return pandas.Series(self._frame.index.get_level_values(self._levels[at]))
        return self._frame.iloc[:, at - len(self._levels)].reset_index(drop=True)

    def select(self, keys: Sequence[str], time_col: str | None, others: Sequence[str]) -> object:
        columns = {name: _scannable(self._column(name)) for name in others}
        if time_col is not None:
            columns[time_col] = _scannable(_as_times(self._column(time_col)))
        self._keys = {name: Key(self._column(name)) for name in keys}
        columns |= {name: key.encoded for name, key in self._keys.items()}
        return pandas.DataFrame(columns, copy=False)

    def zone_of(self, name: str) -> str | None:
        times = _as_times(self._column(name))
        zone = getattr(times.dtype, "tz", None)
        if zone is None:
            return None
        # zoneinfo and pytz name their zones, and dateutil names their files.
        for field in ("key", "zone", "_filename"):
            if text := getattr(zone, field, None):
                return str(text).rpartition("zoneinfo/")[2]
        if (offset := zone.utcoffset(None)) is None:
            raise Error(f"the time zone of {name!r} has no name; give one as the argument timezone")
        return timezone(offset).tzname(None).removeprefix("UTC") or "UTC"

    def note(self) -> str | None:
        note: str | None = self._frame.attrs.get("ainode")
        return note

    def restore(
        self,
        rows: duckdb.DuckDBPyRelation,
        keys: Mapping[str, str],
        times: Mapping[str, str],
        note: str,
    ) -> pandas.DataFrame:
        frame = fetch(rows)
        for name, origin in keys.items():
            frame[name] = self._keys[origin].decode(frame[name])
        for name, origin in times.items():
            frame[name] = _times_like(self._column(origin), frame[name])
        frame.attrs["ainode"] = note
        return frame


def _without_categories(column: pandas.Series) -> pandas.Series:
    if not isinstance(column.dtype, pandas.CategoricalDtype):
        return column
    return pandas.Series(
        column.cat.categories.array.take(column.cat.codes.to_numpy(), allow_fill=True)
    )


def _as_times(column: pandas.Series) -> pandas.Series:
    """A time column with no periods, categories or datetime objects, and any zone in its type."""
    column = _without_categories(column)
    if isinstance(column.dtype, pandas.PeriodDtype):
        return column.dt.to_timestamp()
    if isinstance(column.dtype, pandas.ArrowDtype) and column.dtype.kind == "M":
        kind = column.dtype.pyarrow_dtype
        if getattr(kind, "tz", None):
            return column.astype(pandas.DatetimeTZDtype(kind.unit, kind.tz))
    if column.dtype == object and infer_dtype(column) == "datetime":
        times = column.infer_objects()
        if times.dtype == object:
            raise Error(
                "the times are in several time zones; convert them with "
                "pandas.to_datetime(..., utc=True), and give the argument timezone"
            )
        return times
    return column


def _scannable(column: pandas.Series) -> pandas.Series:
    if isinstance(column.dtype, pandas.CategoricalDtype):
        # Categories are text to the node, even if they look like numbers.
        return pandas.Series(Key(column).encoded)
    if isinstance(column.dtype, pandas.DatetimeTZDtype):
        return column.dt.tz_convert("UTC")
    if isinstance(column.dtype, pandas.SparseDtype):
        return column.sparse.to_dense()
    return column.astype("float32") if column.dtype == "float16" else column


def _times_like(origin: pandas.Series, times: pandas.Series) -> pandas.Series:
    origin = _without_categories(origin)
    if isinstance(origin.dtype, pandas.PeriodDtype):
        return times.dt.to_period(origin.dtype.freq)
    if origin.dtype == object and infer_dtype(origin) == "date":
        return times.dt.date
    if origin.dtype == object and times.dtype.kind == "M":
        origin = _as_times(origin)
    # Text stays parsed, and numpy's integers cannot be missing.
    if origin.dtype.kind not in "Miu" or (times.hasnans and origin.dtype.kind != "M"):
        return times
    return times.astype(origin.dtype)
