"""Times several sides on one workload."""

import statistics
from collections.abc import Sequence

from workloads import Forecaster, Run, Workload


def best_runs(sides: Sequence[Forecaster], workload: Workload, rounds: int) -> list[Run]:
    """The sides take turns, so that all meet the same noise."""
    for side in sides:
        side.run(Workload("warm-up", workload.horizon, [workload.calls[0][:2]] * 2))
    runs = [[side.run(workload) for side in sides] for _ in range(rounds)]
    return [min(turns, key=lambda run: run.seconds) for turns in zip(*runs, strict=True)]


def format_speed(workload: Workload, run: Run) -> str:
    if len(workload.calls) > 1:
        return f"{1000 * run.seconds / len(workload.calls):.1f} ms"
    return f"{len(workload.series) / run.seconds:.1f}/s"


def largest_difference(workload: Workload, ours: Run, theirs: Run) -> float:
    """Between the medians, in standard deviations of the series."""
    return max(
        max(abs(a - b) for a, b in zip(one, other, strict=True)) / statistics.pstdev(values)
        for values, one, other in zip(workload.series, ours.medians, theirs.medians, strict=True)
    )
