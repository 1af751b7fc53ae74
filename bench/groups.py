"""How far ainode's joint forecasts are from those of chronos-forecasting, with Chronos-2's weights.

The distance is in units of the reference tolerance, so below 1 is a match.
"""

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from chronos import Chronos2Pipeline

from node import Node, running_node

HORIZON = 12


def make_rows(lengths: list[int]) -> Any:
    """A series of each length, all ending at the time 0, with two targets and two covariates."""
    random = np.random.default_rng(len(lengths))
    tables = []
    for item, length in enumerate(lengths):
        t = np.arange(1 - length, 1 + HORIZON)
        price, kind = random.normal(size=len(t)).round(3), random.choice(list("abc"), len(t))
        y = 50 + item + 9 * np.sin(t * 0.9) - 3 * price + 4 * (kind == "a")
        y, z = (np.where(t > 0, np.nan, v + random.normal(size=len(t))) for v in (y, y * y / 40))
        columns = {"item": item, "shelf": 0, "t": t, "y": y, "z": z, "price": price, "kind": kind}
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables)


def of_package(pipeline: Any, rows: Any, targets: list[str], covariates: list[str]) -> Any:
    """[series][target][step][level]"""
    inputs = []
    for _, series in rows.groupby("item"):
        past, future = series[series.t <= 0], series[series.t > 0]
        known = [
            {name: np.array(list(part[name])) for name in covariates} for part in (past, future)
        ]
        target = past[targets].to_numpy().T
        inputs.append(
            {"target": target, "past_covariates": known[0], "future_covariates": known[1]}
        )
    outputs = pipeline.predict(inputs, HORIZON, cross_learning=True, batch_size=1000)
    return np.sort(np.stack([each.numpy() for each in outputs]).swapaxes(2, 3))


def of_ainode(node: Node, path: str, levels: Any, targets: list[str], covariates: list[str]) -> Any:
    query = f"""SELECT quantiles FROM ainode.forecast('{path}', time_col => 't', raw => true,
      value_cols => {targets}, id_cols => ['item', 'shelf'], group_cols => ['shelf'],
      future_covariate_cols => {covariates}::TEXT[], horizon => {HORIZON}, quantiles => {levels})"""
    return np.array(
        [row["quantiles"] for row in json.loads(node.command("sql", "-json", "-c", query))]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ainode", type=Path, required=True)
    ainode = parser.parse_args().ainode
    pipeline = Chronos2Pipeline.from_pretrained("amazon/chronos-2")
    with tempfile.TemporaryDirectory() as folder, running_node(ainode, "chronos-2") as node:
        for lengths, targets, covariates in [
            ([300], ["y", "z"], []),
            ([300], ["y", "z"], ["price", "kind"]),
            ([200, 33, 8, 120], ["y"], []),
            ([200, 33, 8, 120], ["y"], ["price", "kind"]),
            ([90, 40, 17], ["y", "z"], ["price"]),
            ([20 + i for i in range(100)], ["y"], []),
        ]:
            rows = make_rows(lengths)
            rows.to_csv(f"{folder}/rows.csv", index=False)
            theirs = of_package(pipeline, rows, targets, covariates)
            ours = of_ainode(node, f"{folder}/rows.csv", pipeline.quantiles, targets, covariates)
            by_series = rows.groupby("item")[targets]
            mean, deviation = (
                each.to_numpy()[..., None, None]
                for each in (by_series.mean(), by_series.std(ddof=0))
            )
            tolerance = 2e-4 * np.maximum(deviation, abs(theirs - mean)) + 2e-6 * abs(theirs)
            distance = (abs(ours.reshape(theirs.shape) - theirs) / tolerance).max()
            print(
                f"{len(lengths)} series, targets {targets}, covariates {covariates}: {distance:.3f}"
            )


if __name__ == "__main__":
    main()
