"""Draws charts and scores with matplotlib."""

import math
from collections.abc import Iterable
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from matplotlib import dates, pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ainode._charts.data import Chart, Score
from ainode._charts.shown import Shown

PAST, FUTURE, ALERT = "#444444", "#1f6fd0", "#d62728"


class NotebookFigure(Figure):  # type: ignore[misc]
    """A notebook shows a cell's value, and then every open figure. This one is shown only once."""

    def _repr_mimebundle_(self, **_: object) -> dict[str, object]:
        if "inline" in pyplot.get_backend():
            pyplot.close(self)
        return {}


def draw_charts(shown: Shown, charts: list[Chart], value_name: str) -> Figure:
    figure = _new_figure(0.4 + 2.3 * len(charts))
    for number, chart in enumerate(charts, 1):
        axes = figure.add_subplot(len(charts), 1, number)
        _draw_chart(axes, chart, is_judged="expected" in shown.columns)
        _label_chart(axes, chart.title, value_name, shown.zone or "UTC")
    axes.set_xlabel(shown.zone or "")
    return _finish(figure, shown)


def draw_scores(shown: Shown, scores: list[Score]) -> Figure:
    figure = _new_figure(1.2 + 0.3 * len(scores))
    _draw_bars(figure.add_subplot(), scores)
    return _finish(figure, shown)


def _new_figure(height_inches: float) -> Figure:
    size = (10, height_inches)
    return pyplot.figure(figsize=size, layout="constrained", FigureClass=NotebookFigure)


def _numbers(values: Iterable[float | None]) -> list[float]:
    return [math.nan if value is None else value for value in values]


def _is_empty(numbers: list[float]) -> bool:
    return all(map(math.isnan, numbers))


def _draw_chart(axes: Axes, chart: Chart, is_judged: bool) -> None:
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


def _label_chart(axes: Axes, title: str, value_name: str, zone_name: str) -> None:
    if isinstance(axes.xaxis.get_major_locator(), dates.DateLocator):
        is_offset = zone_name[0] in "+-"
        zone = datetime.strptime(zone_name, "%z").tzinfo if is_offset else ZoneInfo(zone_name)
        locator = dates.AutoDateLocator(tz=zone)
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, tz=zone))
    # A key such as "$5 to $10" is no formula.
    axes.set_title(title, loc="left", fontsize=10, parse_math=False)
    axes.set_ylabel(value_name, parse_math=False)


def _draw_bars(axes: Axes, scores: list[Score]) -> None:
    titles, mase, baseline = zip(*scores, strict=True)
    rows = range(len(scores))
    axes.barh(rows, _numbers(mase), color=FUTURE, label="model")
    axes.plot(_numbers(baseline), rows, "D", color=PAST, label="seasonal naive")
    axes.set_yticks(rows, titles, parse_math=False)
    axes.invert_yaxis()
    axes.set_xlabel("MASE (lower is better)")


def _finish(figure: Figure, shown: Shown) -> Figure:
    legend: dict[str, Any] = {}
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        handles, labels = axes.get_legend_handles_labels()
        legend |= dict(zip(labels, handles, strict=True))
    figure.legend(legend.values(), legend, loc="outside upper right", ncols=5, frameon=False)
    if len(shown.series) < shown.count:
        figure.supxlabel(f"{len(shown.series)} of {shown.count} series", fontsize=9)
    return figure
