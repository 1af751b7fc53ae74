"""The SQL functions, for tables in Python. docs/sql.md describes each in full."""

from collections.abc import Iterable
from typing import Any, TypeVar, Unpack, cast

from ainode import _arguments
from ainode._call import call
from ainode._database import scratch_database
from ainode._query import run_function
from ainode._signature import declared, for_sql
from ainode._tables import fetch
from ainode._values import list_numbers

# A pandas DataFrame, a polars DataFrame or LazyFrame, or a pyarrow Table.
Frame = TypeVar("Frame")


@declared
def forecast(
    source: Frame, *, progress: bool | None = None, **arguments: Unpack[_arguments.Forecast]
) -> Frame:
    """Forecasts each series of a table that has one row for each series and time.

        ainode.forecast(sales, time_col="day", value_col="units", id_cols="store", horizon=28)

    Returns a row for each series and step, with the keys and these columns:

    - `ts`, `step`: the time that is forecast, and how far ahead it is.
    - `forecast`, `mean`: the median, and the expected value. Add up `mean`, not `forecast`.
    - `lower`, `upper`, `quantiles`: the prediction interval, and the quantiles asked for.
    - `model`, `freq`: the model that was used, and the series' frequency.
    - `status`, `message`: "ok" and any notes. A series that cannot be forecast has a single row,
      in which these say why.
    """
    return cast(Frame, call("forecast", source, arguments, progress))


@declared
def backtest(
    source: Frame, *, progress: bool | None = None, **arguments: Unpack[_arguments.Backtest]
) -> Frame:
    """Hides the end of each series and forecasts it, in one window or several.

    Returns the columns of `forecast`, and two more: `cutoff` is the last time that the window's
    forecast could see, and `actual` is what happened.
    """
    return cast(Frame, call("backtest", source, arguments, progress))


@declared
def evaluate(
    source: Frame, *, progress: bool | None = None, **arguments: Unpack[_arguments.Evaluate]
) -> Frame:
    """Runs a backtest, and returns one row of scores for each series.

    The scores include `mae`, `rmse`, `wape`, `wql`, `bias` and `coverage`. A useful model has a
    `mase` below `baseline_mase`, which is that of repeating the last season. To score many series
    together, divide the total of `sum_abs_error` by that of `sum_abs_actual`.
    """
    return cast(Frame, call("evaluate", source, arguments, progress))


@declared
def explain(
    source: Frame, *, progress: bool | None = None, **arguments: Unpack[_arguments.Explain]
) -> Frame:
    """Shows how much each of `future_covariate_cols`, and `holidays`, adds to a forecast.

    Returns a row for each series, step and `covariate`. A step's `baseline` and all its values of
    `effect` add up to its `forecast`.
    """
    return cast(Frame, call("explain", source, arguments, progress))


@declared
def detect_anomalies(
    source: Frame, *, progress: bool | None = None, **arguments: Unpack[_arguments.DetectAnomalies]
) -> Frame:
    """Judges each recent point against the series' own past.

    Returns a row for each point, with `actual`, `expected`, the normal range from `lower` to
    `upper`, `is_anomaly` and its `kind`. The anomalies of one incident share an `event_start`, so
    an alert is a row whose `ts` equals it. Giving `level` asks for a plain band test instead.
    """
    return cast(Frame, call("detect_anomalies", source, arguments, progress))


@declared
def inspect(
    source: Frame, *, progress: bool | None = None, **arguments: Unpack[_arguments.Inspect]
) -> Frame:
    """Shows how each series is read, without running a model. Try it first on a new table.

    Returns a row for each series, with `first_ts`, `last_ts`, `freq`, and the numbers of `points`,
    `gaps` and `duplicates`. `status` and `message` say what `forecast` would find wrong.
    """
    return cast(Frame, call("inspect", source, arguments, progress))


@declared
def forecast_values(
    values: Iterable[float | None],
    *,
    progress: bool | None = None,
    **arguments: Unpack[_arguments.ForecastValues],
) -> Any:
    """Forecasts a list, array or Series of evenly spaced numbers. None and NaN are missing values.

    Returns the columns `step`, `forecast`, `mean`, `lower`, `upper` and `quantiles`. The table is
    from the library that `values` is from, or else as for `models`.
    """
    with scratch_database() as db:
        rows = run_function(
            db, "forecast_values", list_numbers(values), for_sql(arguments), progress
        )
        return fetch(rows, like=values)


def models() -> Any:
    """Lists the models that can be named in `model`, and whether each is downloaded and loaded.

    Returns a pandas DataFrame, or without pandas a polars or Arrow table, or else a dict of lists.
    """
    return _listing("models")


def jobs() -> Any:
    """Lists the calls that the node is working on, in the same kind of table as `models`."""
    return _listing("jobs")


def pools() -> Any:
    """Lists the loaded models with their devices and memory, in a table like that of `models`."""
    return _listing("pools")


def _listing(name: str) -> Any:
    with scratch_database() as db:
        return fetch(db.sql(f"FROM ainode.{name}()"))
