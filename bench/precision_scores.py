"""Scores of a node on the held-out ends of public data sets."""

import json
import statistics
from dataclasses import dataclass
from pathlib import Path

from ainode_api import ttypes

from node import Node, to_series
from workloads import DATA_SETS, read_series


@dataclass(frozen=True)
class Scores:
    mase: float
    wql: float
    coverage: float

    def __str__(self) -> str:
        return f"MASE {self.mase:.4f}  WQL {self.wql:.5f}  coverage {self.coverage:.1%}"

    def is_close_to(self, exact: "Scores", precision: str) -> bool:
        """A family that is not must be refused that precision in its spec."""
        change = max(abs(self.mase / exact.mase - 1), abs(self.wql / exact.wql - 1))
        bound = 0.01 if precision == "int8" else 0.003
        return change < bound and abs(self.coverage - exact.coverage) < 0.01

    def change_from(self, other: "Scores") -> str:
        return (
            f"MASE {self.mase / other.mase - 1:+.2%}  WQL {self.wql / other.wql - 1:+.2%}  "
            f"coverage {100 * (self.coverage - other.coverage):+.2f} points"
        )


def score(node: Node, model: str, data: Path, name: str) -> Scores:
    horizon, season = DATA_SETS[name]
    options = ttypes.JobOptions(
        operation="evaluate",
        model=model,
        horizon=horizon,
        time_type="integer",
        options=json.dumps({"season": season}),
    )
    series = [to_series(values) for values in read_series(data / f"{name}.csv.gz", 1000)]
    with node.connect() as client:
        results = client.forecast(ttypes.ForecastRequest(options, series)).results
    each = [result.scores for result in results]
    return Scores(
        statistics.fmean(one.mase for one in each),
        sum(one.sum_quantile_loss for one in each) / sum(one.sum_abs_actual for one in each),
        statistics.fmean(one.coverage for one in each),
    )
