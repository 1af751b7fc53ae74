"""Times sides in turns, and compares them round by round.

A shared machine's speed drifts by more than many of the gaps to be measured. The turns of one round
meet nearly the same machine, so a ratio is taken within each round, and the median round counts.
"""

import math
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from workloads import Forecaster, Run, Workload

Result = TypeVar("Result")
# Longer than a worker's threads spin once they run out of work.
PAUSE_SECONDS = 0.01


@dataclass(frozen=True)
class Spread:
    """The median of the rounds, and their range."""

    median: float
    lowest: float
    highest: float

    @staticmethod
    def of(by_round: Iterable[float]) -> "Spread":
        values = list(by_round)
        return Spread(statistics.median(values), min(values), max(values))

    def __format__(self, spec: str) -> str:
        return f"{self.median:{spec}} ({self.lowest:{spec}} to {self.highest:{spec}})"


def ratio(numerators: Sequence[float], denominators: Sequence[float]) -> Spread:
    return Spread.of(a / b for a, b in zip(numerators, denominators, strict=True))


def take_turns(sides: Sequence[Callable[[], Result]], rounds: int) -> list[list[Result]]:
    """Each side's results, by round. The order flips each round, so that none always goes first."""
    results: list[list[Result]] = [[] for _ in sides]
    order = list(range(len(sides)))
    for _ in range(rounds):
        for index in order:
            time.sleep(PAUSE_SECONDS)
            results[index].append(sides[index]())
        order.reverse()
    return results


@dataclass(frozen=True)
class Timing:
    """One side's runs of a workload, by round."""

    workload: Workload
    runs: list[Run]

    @property
    def seconds_per_series(self) -> list[float]:
        return [run.seconds / len(self.workload.series) for run in self.runs]

    def speedup_over(self, other: "Timing") -> Spread:
        return ratio(other.seconds_per_series, self.seconds_per_series)

    def added_ms_per_call(self, other: "Timing") -> Spread:
        return Spread.of(
            1000 * (own.seconds - theirs.seconds) / len(self.workload.calls)
            for own, theirs in zip(self.runs, other.runs, strict=True)
        )

    def format_speed(self) -> str:
        """Of the median round: the time of a call for lone series, and series a second in bulk."""
        seconds = statistics.median(self.seconds_per_series)
        return f"{1000 * seconds:.1f} ms" if self.workload.is_lone else f"{1 / seconds:.1f}/s"


def time_sides(sides: Sequence[tuple[Forecaster, Workload]], rounds: int) -> list[Timing]:
    """A first round is not counted, since a side may prepare itself for each new shape."""
    turns = [partial(forecaster.run, workload) for forecaster, workload in sides]
    take_turns(turns, 1)
    results = take_turns(turns, rounds)
    return [Timing(workload, runs) for (_, workload), runs in zip(sides, results, strict=True)]


def largest_difference(workload: Workload, ours: Run, theirs: Run) -> float:
    """Between the medians, in standard deviations of the series. A NaN is infinitely far off."""
    differences: list[float] = []
    for values, one, other in zip(workload.series, ours.medians, theirs.medians, strict=True):
        # ainode keeps the forecast of a series that was never negative from going below 0.
        floor = 0 if min(values) >= 0 else -math.inf
        deviation = statistics.pstdev(values)
        differences += (
            abs(max(a, floor) - max(b, floor)) / deviation for a, b in zip(one, other, strict=True)
        )
    return math.inf if any(map(math.isnan, differences)) else max(differences)
