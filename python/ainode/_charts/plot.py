"""Draws a result with matplotlib."""

import math
from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Any, Unpack
from zoneinfo import ZoneInfo

from ainode import _arguments
from ainode._charts.data import Chart, Score, read_charts, read_scores
from ainode._charts.shown import Shown
from ainode._database import scratch_database
from ainode._recall import recall
from ainode._signature import declared, for_sql
from ainode._tables import table_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

PAST, FUTURE, ALERT = "#444444", "#1f6fd0", "#d62728"
MOST_CHARTS, MOST_SCORES = 6, 30


@declared
def plot(
    result: Any,
    history: Any = None,
    *,
    max_series: int | None = None,
    **arguments: Unpack[_arguments.Reading],
) -> "Figure":
    """Draws the first `max_series` series of a result, 6 by default, and returns the figure.

        ainode.plot(result, sales).savefig("sales.png")

    It takes the result of any function but `inspect`. To choose the series, filter the result. For
    `evaluate`, it compares the 30 worst series with the baseline.

    `history` is the input of the call, whose end is then drawn as ainode read it. The other
    arguments are needed only if ainode cannot tell which call made the result, as after it was
    saved and loaded. Give them as in that call.
    """
    if max_series is not None and max_series < 1:
        raise ValueError(f"max_series must be at least 1, but it is {max_series}")
    try:
        from matplotlib import pyplot
    except ModuleNotFoundError:
        message = "ainode.plot needs matplotlib; run pip install matplotlib"
        raise ModuleNotFoundError(message) from None

    with scratch_database() as db:
        shown = Shown(db, result)
        if "mase" in shown.columns:
            scores = read_scores(shown, max_series or MOST_SCORES)
            figure = pyplot.figure(figsize=(9, 1.2 + 0.3 * len(scores)), layout="constrained")
            _draw_scores(figure.add_subplot(), scores)
        else:
            names = table_of(history).names if history is not None and "ts" in shown.columns else []
            call = recall(result, shown.keys, names) | for_sql(arguments)
            charts = read_charts(shown, max_series or MOST_CHARTS, history, call)
            figure = pyplot.figure(figsize=(10, 0.4 + 2.3 * len(charts)), layout="constrained")
            for number, chart in enumerate(charts, 1):
                axes = figure.add_subplot(len(charts), 1, number)
                _draw_chart(axes, chart, is_judged="expected" in shown.columns)
                _label_chart(axes, chart.title, call.get("value_col", ""), shown.zone or "UTC")
    _finish(figure)
    # A notebook would show an open figure once by itself, and again as the cell's value.
    if "inline" in pyplot.get_backend():
        pyplot.close(figure)
    return figure


def _numbers(values: Iterable[float | None]) -> list[float]:
    return [math.nan if value is None else value for value in values]


def _is_empty(numbers: list[float]) -> bool:
    return all(map(math.isnan, numbers))


def _draw_chart(axes: "Axes", chart: Chart, is_judged: bool) -> None:
    line, band = ("expected", "normal range") if is_judged else ("forecast", "prediction interval")
    if chart.past:
        times, values = zip(*chart.past, strict=True)
        axes.plot(times, _numbers(values), color=PAST, linewidth=1, label="actual")
    for run in chart.runs:
        times, *columns = zip(*run, strict=True)
        middle, lower, upper, baseline = map(_numbers, columns)
        # A line or a band of a single step would have no width.
        marker, shade = ("o", axes.vlines) if len(run) == 1 else ("", axes.fill_between)
        axes.plot(times, middle, color=FUTURE, marker=marker, label=line)
        if not _is_empty(baseline):
            axes.plot(times, baseline, "--", color=FUTURE, marker=marker, label="baseline")
        # With `direction`, a normal range has only one edge.
        lower, upper = (middle if _is_empty(edge) else edge for edge in (lower, upper))
        if lower is not upper:
            shade(times, lower, upper, color=FUTURE, alpha=0.2, label=band)
    for time, value in chart.anomalies:
        if value is None:
            axes.axvline(time, color=ALERT, linestyle=":", label="silence")
        else:
            axes.plot(time, value, "o", color=ALERT, markersize=4, label="anomaly")


def _label_chart(axes: "Axes", title: str, value_name: str, zone_name: str) -> None:
    from matplotlib import dates

    if isinstance(axes.xaxis.get_major_locator(), dates.DateLocator):
        is_offset = zone_name[0] in "+-"
        zone = datetime.strptime(zone_name, "%z").tzinfo if is_offset else ZoneInfo(zone_name)
        locator = dates.AutoDateLocator(tz=zone)
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, tz=zone))
    # A key such as "$5 to $10" is no formula.
    axes.set_title(title, loc="left", fontsize=10, parse_math=False)
    axes.set_ylabel(value_name, parse_math=False)


def _draw_scores(axes: "Axes", scores: list[Score]) -> None:
    titles, mase, baseline = zip(*scores, strict=True)
    rows = range(len(scores))
    axes.barh(rows, _numbers(mase), color=FUTURE, label="model")
    axes.plot(_numbers(baseline), rows, "D", color=PAST, label="seasonal naive")
    axes.set_yticks(rows, titles, parse_math=False)
    axes.invert_yaxis()
    axes.set_xlabel("MASE (lower is better)")


def _finish(figure: "Figure") -> None:
    legend: dict[str, Any] = {}
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        handles, labels = axes.get_legend_handles_labels()
        legend |= dict(zip(labels, handles, strict=True))
    figure.legend(legend.values(), legend, loc="outside upper right", ncols=5, frameon=False)
