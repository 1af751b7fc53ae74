"""Backtests auto, each single model, statsforecast and AutoGluon on the same windows.

It prints the weighted quantile loss (WQL) over the deciles, and the time. The sets are those of
--data, and five that nothing was tuned on. On two cores, --model auto takes eight minutes,
and all models and peers take an hour or more.
"""

import os
import statistics
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import duckdb
import numpy as np
import pandas as pd

from accuracy_peers import run_autogluon, run_statsforecast
from accuracy_sets import DECILES, DataSet, shared_sets, unseen_sets, wql
from flags import parser_for
from node import Node, running_node
from workloads import describe_machine

BASE = "chronos-2"
MODELS = [BASE, "auto", "chronos-bolt-small", "chronos-bolt-tiny", "timesfm-2.5"]
MODELS += ["ets", "theta", "stl", "arima", "imapa", "seasonal-naive"]
PEERS: dict[str, Callable[[DataSet, Any], Any]] = {
    "AutoETS": partial(run_statsforecast, "AutoETS"),
    "AutoTheta": partial(run_statsforecast, "AutoTheta"),
    "AutoGluon": run_autogluon,
}


@dataclass(frozen=True)
class Score:
    wql: float
    mase: float
    coverage: float
    seconds: float


class Sql:
    """ainode with its default settings, called from DuckDB."""

    def __init__(self, node: Node) -> None:
        os.environ.update(node.environment)
        self._db = duckdb.connect(config={"allow_unsigned_extensions": True})
        self._db.load_extension(node.command("extension-path").strip())

    def load(self, rows: Any) -> None:
        self._db.register("frame", rows)
        self._db.execute("CREATE OR REPLACE TABLE series AS FROM frame")

    def backtest(self, model: str, data: DataSet, select: str, more: str) -> Any:
        covariates = list(data.covariates) if model in (BASE, "auto") else []
        return self._db.execute(f"""SELECT {select} FROM ainode.backtest('series', time_col => 'ts',
            value_col => 'y', id_cols => ['id'], model => '{model}', horizon => {data.horizon},
            windows => {data.windows}, stride => {data.stride or data.horizon},
            future_covariate_cols => {covariates}::TEXT[], {more})""").df()

    def deciles(self, model: str, data: DataSet, _rows: Any) -> Any:
        columns = ", ".join(f"quantiles[{i + 1}] AS q{i}" for i in range(len(DECILES)))
        result = self.backtest(model, data, f"id, ts, {columns}", f"quantiles => {DECILES}")
        return result.rename(columns={f"q{i}": i for i in range(len(DECILES))})


def measure(run: Callable[[DataSet, Any], Any], data: DataSet, rows: Any) -> Score | None:
    """None if some step has no forecast."""
    start = time.perf_counter()
    result = run(data, rows)
    seconds = time.perf_counter() - start
    cuts = list(data.cut(rows))
    steps = pd.concat(future[["id", "ts", "y"]] for _, future in cuts).merge(result, how="left")
    deciles = steps[list(range(len(DECILES)))].to_numpy(float)
    if np.isnan(deciles).any():
        return None
    first = cuts[0][0]
    scales = first.groupby("id").y.diff(data.season).abs().groupby(first.id).mean()
    errors = (steps.y - deciles[:, 4]).abs() / steps.id.map(scales[scales > 0])
    is_covered = (deciles[:, 0] <= steps.y) & (steps.y <= deciles[:, -1])
    return Score(wql(steps.y, deciles), errors.mean(), is_covered.mean(), seconds)


def print_summary(title: str, by_set: list[dict[str, Score | None]]) -> None:
    print(f"\n{title}, against {BASE}")
    print(f"{'':<20}{'sets':>5}{'WQL':>9}{'worst':>9}{'time':>9}{'most':>9}")
    for name in by_set[0]:
        pairs = [(own, base) for each in by_set if (own := each[name]) and (base := each[BASE])]
        if not pairs:
            continue
        losses = [own.wql / base.wql for own, base in pairs]
        total = sum(own.seconds for own, _ in pairs) / sum(base.seconds for _, base in pairs)
        most = max(own.seconds / base.seconds for own, base in pairs)
        print(
            f"{name:<20}{len(pairs):>5}{statistics.geometric_mean(losses) - 1:>+9.1%}"
            f"{max(losses) - 1:>+9.1%}{total:>8.2f}x{most:>8.2f}x"
        )


def compare(sql: Sql, names: list[str], data: DataSet) -> dict[str, Score | None]:
    rows = data.read()
    sql.load(rows)
    print(f"\n{data.name:<20}{'WQL':>9}{'change':>9}{'MASE':>9}{'80% band':>10}{'seconds':>9}")
    scores: dict[str, Score | None] = {}
    for name in names:
        score = scores[name] = measure(PEERS.get(name, partial(sql.deciles, name)), data, rows)
        base = scores[BASE]
        if not score or not base:
            print(f"{name:<20} does not forecast every series")
            continue
        print(
            f"{name:<20}{score.wql:>9.5f}{score.wql / base.wql - 1:>+9.1%}{score.mase:>9.4f}"
            f"{score.coverage:>10.1%}{score.seconds:>9.2f}",
            flush=True,
        )
    return scores


def print_coverage(sql: Sql, models: list[str], data: DataSet) -> None:
    sql.load(data.read())
    held = "avg((actual BETWEEN lower AND upper)::INT)"
    for model in models:
        shares = [
            sql.backtest(model, data, held, f"level => {level}, calibrate => {flag}").iloc[0, 0]
            for level in (0.8, 0.95)
            for flag in (False, True)
        ]
        print(f"{data.name:<24}{model:<20}", *(f"{share:>10.1%}" for share in shares), flush=True)


def main() -> None:
    warnings.simplefilter("ignore")
    parser = parser_for("accuracy", __doc__)
    parser.add_argument("--model", action="append", help=f"default: {', '.join([*MODELS, *PEERS])}")
    parser.add_argument("--set", action="append", help="a set's name, or unseen (default: all)")
    parser.add_argument(
        "--calibration",
        action="store_true",
        help=f"print what the bands hold with and without calibrate instead (default model {BASE})",
    )
    arguments = parser.parse_args()
    wanted = arguments.set
    groups = {
        "The sets that shaped auto": [
            data for data in shared_sets(arguments.data) if not wanted or data.name in wanted
        ],
        "Unseen sets": [
            data for data in unseen_sets() if not wanted or {data.name, "unseen"} & set(wanted)
        ],
    }
    if not any(groups.values()):
        parser.error("no set has that name")
    names = list(dict.fromkeys([BASE, *(arguments.model or [*MODELS, *PEERS])]))

    print(f"On {describe_machine()}")
    with running_node(arguments.ainode, BASE) as node:
        sql = Sql(node)
        if arguments.calibration:
            print(f"{'':<44}", *(f"{h:>10}" for h in ["80%", "calibrated", "95%", "calibrated"]))
            for data in (each for sets in groups.values() for each in sets if not each.has_counts):
                print_coverage(sql, arguments.model or [BASE], data)
            return
        # So that no time includes a pool's start.
        for name in set(names) - {*PEERS, "imapa", "seasonal-naive"}:
            node.command("model", "load", name)
        scores = {
            title: [compare(sql, names, data) for data in sets] for title, sets in groups.items()
        }
    for title, by_set in scores.items():
        if by_set:
            print_summary(title, by_set)


if __name__ == "__main__":
    main()
