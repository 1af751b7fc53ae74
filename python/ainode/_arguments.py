"""The functions' arguments, with their types and help.

A test holds the names, choices and functions to ainode/common/interface/table.h.
"""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import Annotated, Literal, TypedDict

# One column, or several.
Names = str | Sequence[str]
# A date, a datetime, an integer or ISO 8601 text.
Time = date | int | str
Duration = timedelta | int | str


class _Always(TypedDict, total=False):
    fill: Annotated[
        Literal["missing", "zero", "linear", "previous", "error"],
        "What a step with no value holds. By default a gap, or 0 when summing or counting.",
    ]
    counter: Annotated[bool, "The values are a counter that may reset; read its increases."]
    raw: Annotated[bool, "Return the model's own numbers, with none of ainode's corrections."]
    on_error: Annotated[
        Literal["status", "fail", "fallback"],
        "Whether a bad series gets a row that says why, raises Error, or gets a simple forecast.",
    ]
    timeout: Annotated[float, "The most seconds that the call may take."]


class _Columns(TypedDict, total=False):
    time_col: Annotated[str, "The column of dates, times or integers. It is required."]
    value_col: Annotated[str, "The column to forecast. Give this or value_cols."]
    value_cols: Annotated[Names, "Several columns to forecast, jointly if the model can."]
    id_cols: Annotated[Names, "The key columns that tell the series apart."]
    future_covariate_cols: Annotated[
        Names, "Covariates known in advance. Their future values are later rows with no value."
    ]
    past_covariate_cols: Annotated[Names, "Covariates known only up to the last value."]
    freq: Annotated[Duration, 'The step, such as "15 minutes" or "1 month". By default inferred.']
    timezone: Annotated[str, "The zone whose days the series follow. By default time_col's own."]
    duplicates: Annotated[
        Literal["error", "sum", "count", "avg", "min", "max", "first", "last"],
        "How to combine several rows in one step. By default they must agree.",
    ]
    align: Annotated[
        Literal["nearest", "floor"], "Whether a row goes to the nearest step or the one before."
    ]
    as_of: Annotated[Time, "The last time to read. A date means the end of that day."]
    holidays: Annotated[str, 'A country, subdivision or market, such as "US", "DE-BY" or "NYSE".']


class _Model(TypedDict, total=False):
    model: Annotated[Names, '"auto", a model\'s id, or several to average. By default "chronos-2".']
    level: Annotated[float, "The probability that lower to upper should cover. By default 0.8."]
    context: Annotated[int, "The most steps of history that the model reads."]
    min_value: Annotated[float, "The lowest possible value. By default 0 for counts."]
    max_value: Annotated[float, "The highest possible value."]
    options: Annotated[Mapping[str, object] | str, 'The model\'s options, such as {"season": 7}.']


class _Groups(TypedDict, total=False):
    group_cols: Annotated[Names, "Some of id_cols. Series that share them inform each other."]


class _Horizon(TypedDict, total=False):
    horizon: Annotated[int, "How many steps to forecast."]
    calibrate: Annotated[bool, "Fit each prediction interval to the series' own past errors."]
    cumulative: Annotated[bool, "Make each row the total of steps 1 to its own."]


class _Until(TypedDict, total=False):
    until: Annotated[Time, "The last time to forecast, in place of horizon."]


class _Quantiles(TypedDict, total=False):
    quantiles: Annotated[Sequence[float], "Further quantiles to return, such as [0.05, 0.95]."]


class _Totals(TypedDict, total=False):
    grouping_sets: Annotated[
        Sequence[Names], 'Totals to forecast too, each by the keys that it keeps: [[], ["region"]].'
    ]
    reconcile: Annotated[
        Literal["bottom_up", "ols", "wls_struct", "wls_var", "mint_shrink", "none"],
        "How the series and their totals are made to add up.",
    ]


class _Windows(TypedDict, total=False):
    windows: Annotated[int, "How many forecasts to make of each series. By default 1."]
    stride: Annotated[Duration, "The steps or time between two cut-offs. By default the horizon."]
    gap: Annotated[int, "The steps to skip between the cut-off and the first one returned."]


class _Points(TypedDict, total=False):
    last_n: Annotated[int, "How many of each series' latest points to judge. Give this or since."]
    since: Annotated[Time, "The first time to judge."]
    sensitivity: Annotated[float, "From 0, for the fewest alerts, to 1. By default 0.5."]
    direction: Annotated[
        Literal["both", "up", "down"], "The side on which a value can be an anomaly."
    ]
    min_deviation: Annotated[float, "The distance from expected within which all is normal."]


class Inspect(_Columns, _Always, total=False):
    pass


class Explain(_Columns, _Horizon, _Until, _Model, _Groups, _Always, total=False):
    pass


class Forecast(Explain, _Quantiles, _Totals, total=False):
    pass


class Evaluate(_Columns, _Horizon, _Windows, _Model, _Groups, _Always, _Totals, total=False):
    pass


class Backtest(Evaluate, _Quantiles, total=False):
    pass


class DetectAnomalies(_Columns, _Points, _Model, _Groups, _Always, total=False):
    pass


class AnyOnTables(Forecast, Backtest, DetectAnomalies, total=False):
    pass


class ForecastValues(_Horizon, _Model, _Quantiles, _Always, total=False):
    pass
