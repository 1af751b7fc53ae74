"""The few series of a result that a figure shows."""

from dataclasses import dataclass
from typing import Any

import duckdb

from ainode._database import load_table, sql_name
from ainode._errors import Error
from ainode._tables import table_of

Row = tuple[Any, ...]

# The first column after the keys, in each function's result. No key can have one of these names.
FIRST_COLUMNS = ("ts", "step", "model", "first_ts")
FORECAST_COLUMNS = ("step", "cutoff", "forecast", "lower", "upper", "baseline", "actual")
OTHER_COLUMNS = ("expected", "is_anomaly", "mase", "baseline_mase", "target", "grouped_by")
DRAWN_COLUMNS = FORECAST_COLUMNS + OTHER_COLUMNS
# A result can be drawn if it has all the columns of one of these.
ENOUGH = ({"step", "forecast"}, {"ts", "expected"}, {"mase"})


@dataclass
class Series:
    title: str
    # For each key, whether the series is a total over it.
    is_summed: list[bool]


def plain_times(db: duckdb.DuckDBPyConnection, table: str, column: str) -> str:
    """SQL for times that Python can take without pytz. Zoned ones are in UTC."""
    kind = str(db.sql(f"SELECT {column} FROM {table}").types[0])
    return f"{column}::TIMESTAMP" if kind.startswith(("TIMESTAMP", "DATE")) else column


class Shown:
    """Loads a result as the table `drawn`, and numbers some of its series in the table `shown`.

    Both tables have the keys as text, in k0, k1 and so on. `drawn` has all of DRAWN_COLUMNS, with
    NULL in those that the result lacks, and the times or else the steps in `ts`.
    """

    def __init__(self, db: duckdb.DuckDBPyConnection, result: object) -> None:
        self.db = db
        table = table_of(result)
        first = next((at for at, name in enumerate(table.names) if name in FIRST_COLUMNS), 0)
        self.keys = table.names[:first]
        # Beside a key of its name, a column has a suffix.
        names = {name.removesuffix("_result"): name for name in table.names[first:]}
        self.columns = set(names)
        if not any(self.columns >= needed for needed in ENOUGH):
            raise Error(
                "plot takes a result with all its columns, from any function but inspect, and "
                f"then the history; this table has {', '.join(table.names[:20])}"
            )
        time_col = names.get("ts")
        self.zone = table.zone_of(time_col) if time_col else None
        self.series: list[Series] = []
        self._identity = ["target", "grouped_by", *(f"k{at}" for at in range(first))]

        read = [names[name] for name in DRAWN_COLUMNS if name in names]
        load_table(db, "given", table.select(self.keys, time_col, read))
        selected = [
            *(f"{sql_name(key)}::TEXT AS k{at}" for at, key in enumerate(self.keys)),
            *(f"{names.get(name, 'NULL')} AS {name}" for name in DRAWN_COLUMNS),
            f"{plain_times(db, 'given', time_col or names.get('step', 'NULL'))} AS ts",
        ]
        db.execute(f"CREATE TABLE drawn AS SELECT {', '.join(selected)} FROM given")

    def choose(self, having: str, order: str, most: int) -> None:
        """Takes the first series that have a value in the column `having`."""
        as_text = ", ".join(f"{name}::TEXT AS {name}" for name in self._identity)
        self.db.execute(
            f"""CREATE TABLE shown AS
                SELECT row_number() OVER (ORDER BY {order}, min(rowid)) - 1 AS number, {as_text}
                FROM drawn WHERE {having} IS NOT NULL GROUP BY {", ".join(self._identity)}
                ORDER BY number LIMIT ?""",
            [most],
        )
        rows = self.db.execute("SELECT * EXCLUDE number FROM shown ORDER BY number").fetchall()
        self.series = [self._describe(*row) for row in rows]
        if not self.series:
            raise Error("the result has nothing to draw; its status and message say why")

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
        kept = {name.strip() for name in (grouped_by or "").split(",")}
        is_summed = [
            grouped_by is not None and not kept & {key, key.removesuffix("_key")}
            for key in self.keys
        ]
        parts = [
            f"every {key}" if summed else f"{key} = {label}"
            for key, label, summed in zip(self.keys, labels, is_summed, strict=True)
        ]
        return Series(", ".join([*parts, target] if target else parts), is_summed)
