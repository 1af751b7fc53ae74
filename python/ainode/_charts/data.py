"""The points of each chart."""

from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from typing import Any

from ainode._charts.history import read_histories
from ainode._charts.shown import Row, Shown
from ainode._signature import Arguments
from ainode._values import list_numbers

# A time or a step, and a value.
Point = tuple[Any, float | None]
# A series' title, its MASE, and that of the baseline.
Score = tuple[str, float | None, float | None]


@dataclass
class Chart:
    title: str
    past: list[Point] = field(default_factory=list)
    # Each forecast's times, with their median, lower edge, upper edge and baseline.
    runs: list[list[Row]] = field(default_factory=list)
    anomalies: list[Point] = field(default_factory=list)


def read_scores(shown: Shown, most: int) -> list[Score]:
    shown.choose("mase", "max(mase) DESC", most)
    rows = shown.rows("mase, baseline_mase")
    return [(shown.series[number].title, mase, baseline) for number, mase, baseline in rows]


def read_charts(shown: Shown, most: int, history: object, arguments: Arguments) -> list[Chart]:
    line = "expected" if "expected" in shown.columns else "forecast"
    shown.choose(line, "length(grouped_by::TEXT), bool_or(is_anomaly::BOOLEAN) DESC", most)
    charts = [Chart(series.title) for series in shown.series]
    rows = shown.rows(f"cutoff::TEXT, ts, {line}, lower, upper, baseline")
    for (number, _), run in groupby((row for row in rows if row[2] is not None), itemgetter(0, 1)):
        charts[number].runs.append([row[2:] for row in run])
    for number, time, value, is_anomaly in shown.rows("ts, actual, is_anomaly"):
        if is_anomaly:
            charts[number].anomalies.append((time, value))
        if "actual" in shown.columns and time is not None:
            charts[number].past.append((time, value))
    # The result of detect_anomalies is its own history, and a running total has none.
    if history is not None and line == "forecast" and not arguments.get("cumulative"):
        _add_histories(charts, shown, history, arguments)
    return charts


def _add_histories(
    charts: list[Chart], shown: Shown, history: object, arguments: Arguments
) -> None:
    horizon = max(len(run) for chart in charts for run in chart.runs)
    steps = min(max(3 * horizon, 60), 600) + max(len(chart.past) for chart in charts)
    if "ts" not in shown.columns:
        values = list_numbers(history)[-steps:]
        charts[0].past = list(enumerate(values, 1 - len(values)))
        return
    for number, rows in groupby(read_histories(shown, history, arguments, steps), itemgetter(0)):
        charts[number].past = [(time, value) for _, time, value in rows][-steps:]
