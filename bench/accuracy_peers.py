"""Forecasts the windows of a data set with statsforecast and with AutoGluon.

Each function gives a row for each step: id, ts, and the deciles in the columns 0 to 8.
"""

import os
import tempfile
from typing import Any

import pandas as pd

from accuracy_sets import DECILES, DataSet

# As ainode's `auto` gives ETS. A longer history would take the peer hours.
MOST_FITTED_STEPS = 1000


def run_statsforecast(model: str, data: DataSet, rows: Any) -> Any:
    """With only the season set, on all cores."""
    from statsforecast import StatsForecast, models

    cuts = list(data.cut(rows))
    histories = pd.concat(
        past.groupby("id").tail(MOST_FITTED_STEPS).assign(window=window)
        for window, (past, _) in enumerate(cuts)
    )
    numbered = histories.assign(unique_id=histories.groupby(["window", "id"]).ngroup())
    peer = StatsForecast(
        [getattr(models, model)(season_length=data.season)],
        freq=data.step,
        n_jobs=len(os.sched_getaffinity(0)),
        fallback_model=models.Naive(),
    )
    levels = [20, 40, 60, 80]
    result = peer.forecast(
        df=numbered.rename(columns={"ts": "ds"})[["unique_id", "ds", "y"]],
        h=data.horizon,
        level=levels,
    )
    columns = [f"{model}-lo-{level}" for level in reversed(levels)]
    columns += [model, *(f"{model}-hi-{level}" for level in levels)]
    ids = numbered.groupby("unique_id").id.first()
    deciles = pd.DataFrame(result[columns].to_numpy())
    return deciles.assign(id=result.unique_id.map(ids).to_numpy(), ts=result.ds.to_numpy())


def run_autogluon(data: DataSet, rows: Any) -> Any:
    """Its weighted ensemble of Chronos-2 and three simple methods, fitted before the first window.

    Its tabular and deep models are left out, since on two cores they train for minutes on each set.
    """
    from autogluon.timeseries import TimeSeriesDataFrame, TimeSeriesPredictor

    def frame(part: Any, *columns: str) -> Any:
        return TimeSeriesDataFrame.from_data_frame(
            part[["id", "ts", *columns]], id_column="id", timestamp_column="ts"
        )

    cuts = list(data.cut(rows))
    members = {
        "SeasonalNaive": {},
        "ETS": {},
        "Theta": {},
        "Chronos2": {"model_path": "amazon/chronos-2"},
    }
    with tempfile.TemporaryDirectory() as folder:
        predictor = TimeSeriesPredictor(
            target="y",
            prediction_length=data.horizon,
            freq=data.step,
            known_covariates_names=list(data.covariates),
            quantile_levels=DECILES,
            eval_metric="WQL",
            path=f"{folder}/predictor",
            verbosity=0,
            log_to_file=False,
        )
        predictor.fit(frame(cuts[0][0], "y", *data.covariates), hyperparameters=members)
        predictor.persist()
        result = pd.concat(
            predictor.predict(
                frame(past, "y", *data.covariates),
                frame(future, *data.covariates) if data.covariates else None,
            ).to_data_frame()
            for past, future in cuts
        ).reset_index()
    deciles = pd.DataFrame(result[[str(level) for level in DECILES]].to_numpy())
    return deciles.assign(id=result.item_id, ts=result.timestamp)
