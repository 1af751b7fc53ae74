"""How well detect_anomalies finds labelled incidents and planted spikes.

The figures come from a DuckDB connection that has the extension loaded.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass
from pathlib import Path
from typing import Any

FALSE_ALERT_WEIGHT = 0.11


@dataclass(frozen=True)
class NabFile:
    """What was found in one of NAB's series. Places are row numbers, from 0."""

    rows: int
    windows: list[tuple[int, int]]
    all_alerts: list[int]

    @property
    def alerts(self) -> list[int]:
        """Without those of the first rows, which NAB gives a detector to learn from."""
        return [row for row in self.all_alerts if row >= min(self.rows * 15 // 100, 750)]

    def first_alerts(self) -> list[int | None]:
        return [next((row for row in self.alerts if a <= row <= b), None) for a, b in self.windows]

    def false_alerts(self) -> list[int]:
        return [row for row in self.alerts if not any(a <= row <= b for a, b in self.windows)]

    def points(self) -> float:
        """By the standard profile of Lavin and Ahmad (2015)."""
        total = 0.0
        for (a, b), row in zip(self.windows, self.first_alerts(), strict=True):
            total += -1 if row is None else sigmoid(-(b - row + 1) / (b - a + 1)) / sigmoid(-1)
        for row in self.false_alerts():
            distances = [(row - b) / (b - a) for a, b in self.windows if b < row]
            total += FALSE_ALERT_WEIGHT * (sigmoid(distances[-1]) if distances else -1)
        return total


def sigmoid(x: float) -> float:
    return -1 if x > 3 else 2 / (1 + math.exp(5 * x)) - 1


def nab_score(files: list[NabFile]) -> float:
    windows = sum(len(file.windows) for file in files)
    return 100 * (sum(file.points() for file in files) + windows) / (2 * windows)


def load_nab(db: Any, data: Path) -> None:
    """`reached` ascends even where a file's times step back."""
    db.execute("CREATE TABLE nab_rows AS FROM read_csv(?)", [str(data / "nab.csv.gz")])
    db.execute("CREATE TABLE labels AS FROM read_csv(?)", [str(data / "nab_windows.csv")])
    db.execute("""CREATE TABLE nab AS
      SELECT *, row_number() OVER file - 1 AS number, max(ts) OVER file AS reached
      FROM nab_rows WINDOW file AS (PARTITION BY id ORDER BY rowid)""")


def scan_nab(db: Any, time_col: str, arguments: str) -> list[NabFile]:
    """In the order of the files' names. A silence's alert counts for the row that ends it."""
    alerts = db.execute(f"""SELECT id, ts FROM ainode.detect_anomalies('nab', value_col => 'y',
      time_col => '{time_col}', id_cols => ['id'], last_n => 100000, {arguments})
      WHERE ts = event_start ORDER BY ts""").fetchall()
    labels = db.execute('SELECT id, start, "end" FROM labels ORDER BY start').fetchall()
    times_by_file = "SELECT id, list(reached ORDER BY number) FROM nab GROUP BY id ORDER BY id"
    files = []
    for name, times in db.execute(times_by_file).fetchall():
        own = [ts for of, ts in alerts if of == name]
        windows = [
            (bisect_left(times, a), bisect_left(times, b)) for of, a, b in labels if of == name
        ]
        rows = own if time_col == "number" else [bisect_left(times, ts) for ts in own]
        files.append(NabFile(len(times), windows, rows))
    return files


@dataclass(frozen=True)
class PlantedSpikes:
    spikes: int
    found: int
    others: int
    false_alerts: int


def plant_spikes(
    db: Any, data: Path, hours: int, apart: int, of: str, arguments: str
) -> PlantedSpikes:
    """Adds five standard deviations, up and down in turn, to some of ETTh1's last hours.

    `of` is `y` for the deviation of a column's values, or `change` for that of its hourly changes.
    """
    db.execute(
        f"""CREATE OR REPLACE TABLE planted AS
        WITH readings AS (
          SELECT *, row_number() OVER (PARTITION BY id ORDER BY date DESC) AS age,
            y - lag(y) OVER (PARTITION BY id ORDER BY date) AS change
          FROM (UNPIVOT (FROM read_csv('{data}/ETTh1.csv')) ON COLUMNS(* EXCLUDE date)
                INTO NAME id VALUE y))
        SELECT id, date AS ts, age <= {hours} AND age % {apart} = 0 AS is_spike,
          y + if(is_spike, if(age // {apart} % 2 = 0, 5, -5), 0)
              * stddev({of}) OVER (PARTITION BY id) AS y
        FROM readings"""
    )
    counts = db.execute(f"""SELECT count_if(is_spike), count_if(is_spike AND is_anomaly),
        count_if(NOT is_spike), count(*) FILTER (NOT is_spike AND ts = event_start)
      FROM ainode.detect_anomalies('planted', time_col => 'ts', value_col => 'y', id_cols => ['id'],
        last_n => {hours}, {arguments})
      JOIN (SELECT id, ts, is_spike FROM planted) USING (id, ts)""").fetchone()
    return PlantedSpikes(*counts)
