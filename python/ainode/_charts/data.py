"""The points of each chart."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from typing import Any

from ainode._charts.history import load_history, read_points
from ainode._charts.shown import Row, Shown
from ainode._errors import Error
from ainode._signature import Arguments
from ainode._values import list_numbers

# A time or a step, and a value.
Point = tuple[Any, float | None]
# A series' title, its MASE, and that of the baseline.
Score = tuple[str, float | None, float | None]

MOST_STEPS_BACK = 20_000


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
    rows = shown.rows(f"cutoff, ts, {line}, lower, upper, baseline")
    if len({row[:3] for row in rows}) < len({row[:4] for row in rows}):
        raise Error(
            "a series has several forecasts for one time; plot one call's result, and give "
            "id_cols if its keys are no longer its first columns"
        )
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
    before = min(max(3 * max(len(run) for chart in charts for run in chart.runs), 60), 600)
    if "ts" not in shown.columns:
        values = list_numbers(history)[-before:]
        charts[0].past = list(enumerate(values, 1 - len(values)))
        return
    arguments = load_history(shown, history, arguments)
    spans = [
        (min(run[0][0] for run in chart.runs), max(run[-1][0] for run in chart.runs))
        for chart in charts
    ]
    # A backtest begins long before the history ends, and so may a forecast that is old.
    steps, is_short = before, True
    while is_short and steps <= MOST_STEPS_BACK:
        is_short = False
        for number, rows in groupby(read_points(shown, arguments, steps), itemgetter(0)):
            points = [(time, value) for _, time, value in rows]
            first = bisect_left(points, spans[number][0], key=itemgetter(0))
            last = bisect_right(points, spans[number][1], key=itemgetter(0))
            charts[number].past = points[max(first - before, 0) : last] or charts[number].past
            is_short |= first < before and len(points) >= steps
        steps *= 4
