"""pyarrow's tables into DuckDB and back."""

from collections.abc import Mapping, Sequence

import duckdb
import pyarrow
import pyarrow.compute

KINDS = (pyarrow.Table, pyarrow.RecordBatch, pyarrow.RecordBatchReader)


def fetch(rows: duckdb.DuckDBPyRelation) -> pyarrow.Table:
    return pyarrow.table(rows)


class Adapter:
    def __init__(self, table: pyarrow.Table) -> None:
        # A reader can be read only once.
        self._table = pyarrow.table(table)
        self.names = self._table.column_names

    def select(self, keys: Sequence[str], time_col: str | None, others: Sequence[str]) -> object:
        wanted = {*keys, time_col, *others}
        return pyarrow.table(
            {name: _scannable(self._table[name]) for name in self.names if name in wanted}
        )

    def zone_of(self, name: str) -> str | None:
        return getattr(_type_of_values(self._table[name]), "tz", None)

    def note(self) -> str | None:
        return (self._table.schema.metadata or {}).get(b"ainode", b"").decode() or None

    def restore(
        self,
        rows: duckdb.DuckDBPyRelation,
        keys: Mapping[str, str],
        times: Mapping[str, str],
        note: str,
    ) -> pyarrow.Table:
        table = fetch(rows)
        columns = dict(zip(table.column_names, table.columns, strict=True))
        for name, origin in keys.items():
            columns[name] = _keys_like(self._table[origin], columns[name])
        for name, origin in times.items():
            kind = _type_of_values(self._table[origin])
            # Times that were text stay parsed.
            if pyarrow.types.is_temporal(kind) or pyarrow.types.is_integer(kind):
                columns[name] = columns[name].cast(kind)
        return pyarrow.table(columns, metadata={"ainode": note})


def _type_of_values(column: pyarrow.ChunkedArray) -> pyarrow.DataType:
    return column.type.value_type if pyarrow.types.is_dictionary(column.type) else column.type


def _scannable(column: pyarrow.ChunkedArray) -> pyarrow.ChunkedArray:
    """DuckDB cannot read or return these types as they are. A cast brings each one back."""
    if pyarrow.types.is_duration(column.type):
        return column.cast(pyarrow.int64())
    return column.cast(pyarrow.float32()) if pyarrow.types.is_float16(column.type) else column


def _keys_like(origin: pyarrow.ChunkedArray, keys: pyarrow.ChunkedArray) -> pyarrow.Array:
    if pyarrow.types.is_null(origin.type):
        return pyarrow.nulls(len(keys))
    if not pyarrow.types.is_dictionary(origin.type):
        return keys.cast(origin.type)
    # With all its categories, in their order.
    dictionary = origin.combine_chunks().dictionary
    codes = pyarrow.compute.index_in(keys.cast(dictionary.type).combine_chunks(), dictionary)
    return pyarrow.DictionaryArray.from_arrays(
        codes.cast(origin.type.index_type), dictionary, ordered=origin.type.ordered
    )
