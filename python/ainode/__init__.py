"""Forecasts for thousands of time series, from pretrained models on your own hardware.

    result = ainode.forecast(sales, time_col="day", value_col="units", id_cols="store", horizon=28)
    ainode.plot(result, sales)

Each function takes a pandas, polars or Arrow table with one row for each series and time, and
returns the same kind of table. The models run in a separate process, the node, which the first
call starts. The folder `docs` of this package has the manual; begin with notebook.md.
"""

from ainode._charts.plot import plot
from ainode._database import connect
from ainode._errors import Error
from ainode._functions import (
    backtest,
    detect_anomalies,
    evaluate,
    explain,
    forecast,
    forecast_values,
    inspect,
    jobs,
    models,
    pools,
)

__all__ = [
    "Error",
    "backtest",
    "connect",
    "detect_anomalies",
    "evaluate",
    "explain",
    "forecast",
    "forecast_values",
    "inspect",
    "jobs",
    "models",
    "plot",
    "pools",
]
