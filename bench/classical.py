"""Forecasts the held-out ends of three data sets with ainode and with statsforecast."""

import os
import random
import statistics
import time
from dataclasses import dataclass
from pathlib import Path

from flags import parser_for, positive
from node import running_node
from workloads import DATA_SETS, Run, Values, Workload, describe_machine, read_series

PEERS = {"ets": "AutoETS", "theta": "AutoTheta", "arima": "AutoARIMA", "stl": "MSTL"}
COLUMNS = "{:<7}{:<17}{:>7}{:>9}{:>9}{:>9}{:>10}{:>10}{:>9}"


@dataclass(frozen=True)
class HeldOut:
    workload: Workload
    actuals: list[Values]

    def mase(self, run: Run) -> float:
        def scaled_error(history: Values, actual: Values, forecast: Values) -> float:
            later = history[self.workload.season :]
            scale = statistics.fmean(abs(a - b) for a, b in zip(later, history, strict=False))
            return (
                statistics.fmean(abs(a - b) for a, b in zip(actual, forecast, strict=True)) / scale
            )

        return statistics.fmean(map(scaled_error, self.workload.series, self.actuals, run.medians))


def hold_out(data: Path, name: str, count: int | None) -> HeldOut:
    horizon, season = DATA_SETS[name]
    series = read_series(data / f"{name}.csv.gz", 1000)
    if count is not None:
        series = random.Random(0).sample(series, min(count, len(series)))
    return HeldOut(
        Workload(name, horizon, [[values[:-horizon] for values in series]], season),
        [values[-horizon:] for values in series],
    )


def run_peer(model: str, workload: Workload) -> Run:
    """With only the season set, on all cores, and with an interval as ainode gives one."""
    import pandas as pd
    from statsforecast import StatsForecast, models

    rows = pd.DataFrame(
        [(i, t, y) for i, values in enumerate(workload.series) for t, y in enumerate(values)],
        columns=["unique_id", "ds", "y"],
    )
    method = getattr(models, PEERS[model])(season_length=workload.season)
    if model == "stl" and workload.season == 1:
        # All that MSTL then forecasts with, after a smoother that fails on these series.
        method = models.AutoETS(model="ZZN", alias="MSTL")
    peer = StatsForecast([method], freq=1, n_jobs=len(os.sched_getaffinity(0)))
    start = time.perf_counter()
    result = peer.forecast(df=rows, h=workload.horizon, level=[80])
    seconds = time.perf_counter() - start
    return Run(seconds, result[PEERS[model]].to_numpy().reshape(-1, workload.horizon).tolist())


def main() -> None:
    parser = parser_for("classical", __doc__)
    parser.add_argument("--model", choices=PEERS, action="append", help="default: all")
    parser.add_argument("--set", choices=DATA_SETS, action="append", help="default: all")
    parser.add_argument("--arima-series", type=positive, default=30, help="seeded, from each set")
    arguments = parser.parse_args()

    print(f"On {describe_machine()}\n")
    print(
        COLUMNS.format(
            "model", "data", "series", "MASE", "peer's", "change", "seconds", "peer's", "ratio"
        )
    )
    for model in arguments.model or PEERS:
        with running_node(arguments.ainode, model) as node:
            node.command("model", "load", model)
            for name in arguments.set or DATA_SETS:
                held = hold_out(
                    arguments.data, name, arguments.arima_series if model == "arima" else None
                )
                ours, theirs = node.run(held.workload), run_peer(model, held.workload)
                print(
                    COLUMNS.format(
                        model,
                        name,
                        len(held.actuals),
                        f"{held.mase(ours):.4f}",
                        f"{held.mase(theirs):.4f}",
                        f"{held.mase(ours) / held.mase(theirs) - 1:+.1%}",
                        f"{ours.seconds:.2f}",
                        f"{theirs.seconds:.2f}",
                        f"{theirs.seconds / ours.seconds:.1f}x",
                    ),
                    flush=True,
                )


if __name__ == "__main__":
    main()
