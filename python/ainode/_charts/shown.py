"""The few series of a result that a figure shows."""

from dataclasses import dataclass
from typing import Any

import duckdb

from ainode._call import read_times
from ainode._database import sql_name
from ainode._errors import Error
from ainode._query import load_table
from ainode._tables import Table

Row = tuple[Any, ...]

# The first column after the keys, in each function's result. No key can have one of these names.
FIRST_COLUMNS = ("ts", "step", "model", "first_ts")
FORECAST_COLUMNS = ("step", "forecast", "lower", "upper", "baseline", "actual", "message")
OTHER_COLUMNS = ("expected", "is_anomaly", "mase", "baseline_mase", "target", "grouped_by")
DRAWN_COLUMNS = FORECAST_COLUMNS + OTHER_COLUMNS
# What reset_index and to_csv put before the keys.
ROW_NUMBERS = ("index", "level_0", "Unnamed: 0", "")
# A result can be drawn if it has all the columns of one of these.
ENOUGH = ({"ts", "forecast"}, {"step", "forecast"}, {"ts", "expected"}, {"mase"})


@dataclass
class Series:
    title: str
    # For each key, whether the series is a total over it.
    is_summed: list[bool]


def plain_times(db: duckdb.DuckDBPyConnection, table: str, times: str) -> str:
    """SQL for times that Python can take without pytz. Zoned ones are in UTC."""
    kind = str(db.sql(f"SELECT {times} FROM {table}").types[0])
    return f"{times}::TIMESTAMP" if kind.startswith(("TIMESTAMP", "DATE")) else times


def _keys_of(names: list[str], id_cols: list[str] | None) -> list[str]:
    if id_cols is not None:
        keys = [f"{key}_key" if f"{key}_key" in names else key for key in id_cols]
        return [key for key in keys if key in names]
    first = next((at for at, name in enumerate(names) if name in FIRST_COLUMNS), 0)
    return [name for name in names[:first] if name not in ROW_NUMBERS]


class Shown:
    """Loads a result as the table `drawn`, and numbers some of its series in the table `shown`.

    Both tables have the keys as text, in k0, k1 and so on. `drawn` has all of DRAWN_COLUMNS, with
    NULL in those that the result lacks, and the times or else the steps in `ts`.
    """

    def __init__(
        self, db: duckdb.DuckDBPyConnection, table: Table, id_cols: list[str] | None
    ) -> None:
        self.db = db
        self.keys = _keys_of(table.names, id_cols)
        # Beside a key of its name, a column has a suffix.
        names = {
            name.removesuffix("_result"): name for name in table.names if name not in self.keys
        }
        self.columns = set(names)
        if not any(self.columns >= needed for needed in ENOUGH):
            raise Error(
                "plot takes a result from any function but inspect, and "
                f"then the history; this table has {', '.join(table.names[:20])}"
            )
        time_col = names.get("ts")
        self.zone = table.zone_of(time_col) if time_col else None
        self.series: list[Series] = []
        # Of all series that could be drawn.
        self.count = 0
        self._identity = ["target", "grouped_by", *(f"k{at}" for at in range(len(self.keys)))]

        read = [names[name] for name in DRAWN_COLUMNS if name in names]
        # It only tells the windows apart, as a key would.
        cutoff = ["cutoff"] if "cutoff" in names else []
        load_table(db, "given", table.select(self.keys + cutoff, time_col, read))
        times = read_times(db, "given", time_col) if time_col else names.get("step", "NULL")
        selected = [
            *(f"{sql_name(key)}::TEXT AS k{at}" for at, key in enumerate(self.keys)),
            *(f"{names.get(name, 'NULL')} AS {name}" for name in DRAWN_COLUMNS),
            f"{plain_times(db, 'given', times)} AS ts",
            f"{names.get('cutoff', 'NULL')}::TEXT AS cutoff",
        ]
        db.execute(f"CREATE TABLE drawn AS SELECT {', '.join(selected)} FROM given")

    def choose(self, having: str, order: str, most: int) -> None:
        """Takes the first series that have a value in the column `having`."""
        as_text = ", ".join(f"{name}::TEXT AS {name}" for name in self._identity)
        self.db.execute(
            f"""CREATE TABLE shown AS
                SELECT row_number() OVER (ORDER BY {order}, min(rowid)) - 1 AS number,
                       count(*) OVER () AS count, {as_text}
                FROM drawn WHERE {having} IS NOT NULL GROUP BY {", ".join(self._identity)}
                ORDER BY number LIMIT ?""",
            [most],
        )
        rows = self.db.execute("FROM shown ORDER BY number").fetchall()
        if not rows:
            [(message,)] = self.db.execute("SELECT min(message) FROM drawn").fetchall()
            raise Error(f"the result has nothing to draw: {message or 'it has no rows'}")
        self.count = rows[0][1]
        self.series = [self._describe(*row[2:]) for row in rows]

    def rows(self, columns: str) -> list[Row]:
        """The distinct rows of the chosen series in order, each with its series' number first."""
        same = " AND ".join(
            f"d.{name}::TEXT IS NOT DISTINCT FROM s.{name}" for name in self._identity
        )
        query = (
            f"SELECT DISTINCT number, {columns} FROM drawn d JOIN shown s ON {same} ORDER BY ALL"
        )
        return list(self.db.execute(query).fetchall())

    def _describe(self, target: str | None, grouped_by: str | None, *labels: str | None) -> Series:
        kept = f", {grouped_by}, "
        is_summed = [
            grouped_by is not None
            and all(f", {name}, " not in kept for name in (key, key.removesuffix("_key")))
            for key in self.keys
        ]
        parts = [
            f"every {key}" if summed else f"{key} = {label}"
            for key, label, summed in zip(self.keys, labels, is_summed, strict=True)
        ]
        return Series(", ".join([*parts, target] if target else parts), is_summed)
