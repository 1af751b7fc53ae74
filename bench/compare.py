"""Runs three workloads through Thrift and through chronos-forecasting, and prints the ratios."""

import argparse
import statistics
import sys
from pathlib import Path

from node import running_node
from peer import running_peer
from workloads import Forecaster, Run, Workload, describe_machine, load_workloads

COLUMNS = "{:<10}{:>7}{:>16}{:>22}{:>8}{:>13}"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("--ainode", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--data", type=Path, help="holds m4_hourly.csv.gz and m4_weekly.csv.gz")
    parser.add_argument("--model", default="chronos-2", help="a Chronos model's id")
    parser.add_argument("--series", type=int, default=1000, help="most series in a workload")
    parser.add_argument("--rounds", type=int, default=2, help="each side's best round counts")
    arguments = parser.parse_args()
    if not (arguments.data / "m4_hourly.csv.gz").exists():
        parser.error(f"{arguments.data} has no m4_hourly.csv.gz (columns id, ts, y); give --data")
    if arguments.series < 1 or arguments.rounds < 1:
        parser.error("--series and --rounds must be at least 1")
    return arguments


def best_runs(sides: list[Forecaster], workload: Workload, rounds: int) -> list[Run]:
    """The sides take turns, so that both meet the same noise."""
    for side in sides:
        side.run(Workload("warm-up", workload.horizon, [workload.series[:1]] * 3))
    runs = [[side.run(workload) for side in sides] for _ in range(rounds)]
    return [min(turns, key=lambda run: run.seconds) for turns in zip(*runs, strict=True)]


def format_speed(workload: Workload, run: Run) -> str:
    if len(workload.calls) > 1:
        return f"{1000 * run.seconds / len(workload.calls):.1f} ms"
    return f"{len(workload.series) / run.seconds:.1f} series/s"


def largest_difference(workload: Workload, ours: Run, theirs: Run) -> float:
    """Between the medians, in standard deviations of the series."""
    return max(
        max(abs(a - b) for a, b in zip(one, other, strict=True)) / statistics.pstdev(values)
        for values, one, other in zip(workload.series, ours.medians, theirs.medians, strict=True)
    )


def main() -> None:
    arguments = parse_arguments()
    print(f"{arguments.model} in float32 on {describe_machine()}\n")
    print(
        COLUMNS.format("workload", "series", "ainode", "chronos-forecasting", "ratio", "difference")
    )
    with (
        running_node(arguments.ainode, arguments.model) as node,
        running_peer(arguments.model) as peer,
    ):
        for workload in load_workloads(arguments.data, arguments.series):
            ours, theirs = best_runs([node, peer], workload, arguments.rounds)
            print(
                COLUMNS.format(
                    workload.name,
                    len(workload.series),
                    format_speed(workload, ours),
                    format_speed(workload, theirs),
                    f"{theirs.seconds / ours.seconds:.2f}x",
                    f"{largest_difference(workload, ours, theirs):.0e}",
                )
            )
            sys.stdout.flush()
        memory = [f"{side.peak_bytes() >> 20} MiB" for side in (node, peer)]
        print(COLUMNS.format("peak RSS", "", *memory, "", "").rstrip())


if __name__ == "__main__":
    main()
