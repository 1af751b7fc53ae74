"""Scores detect_anomalies on NAB's labelled incidents and on spikes planted in ETTh1, and times it.

The detector's constants were chosen on the first, third, fifth... of NAB's files by name.
docs/accuracy.md says how far the others are held out.
"""

import os
import time
from pathlib import Path
from typing import Any

import duckdb

from anomaly_scores import NabFile, load_nab, nab_score, plant_spikes, scan_nab
from flags import parser_for
from node import running_node
from workloads import describe_machine


def describe(files: list[NabFile]) -> str:
    first_alerts = [row for file in files for row in file.first_alerts()]
    return (
        f"score {nab_score(files):.1f}, {sum(len(file.alerts) for file in files)} alerts, "
        f"{sum(len(file.false_alerts()) for file in files)} of them outside the labels, "
        f"{sum(row is not None for row in first_alerts)} of {len(first_alerts)} incidents found"
    )


def measure_nab(db: Any, data: Path, arguments: str) -> None:
    load_nab(db, data)
    for time_col, name in [("ts", "timestamps"), ("number", "row numbers")]:
        start = time.perf_counter()
        files = scan_nab(db, time_col, arguments)
        print(f"NAB with {name}, scanned in {time.perf_counter() - start:.1f} s")
        print(f"  all files:   {describe(files)}")
        print(f"  tuned on:    {describe(files[0::2])}")
        print(f"  held out:    {describe(files[1::2])}")


def measure_spikes(db: Any, data: Path, arguments: str) -> None:
    for of, name in [("y", "values"), ("change", "hourly changes")]:
        for hours, apart in [(300, 23), (3000, 131), (16000, 401)]:
            counts = plant_spikes(db, data, hours, apart, of, arguments)
            print(
                f"ETTh1's last {hours} hours, 5 deviations of the {name}: "
                f"{counts.found / counts.spikes:.1%} of {counts.spikes} spikes found, and "
                f"{counts.false_alerts / counts.others:.3%} of the other points start an alert"
            )


def measure_latest(db: Any, metrics: int, arguments: str) -> None:
    db.execute(f"""CREATE TABLE metrics AS
      SELECT metric, TIMESTAMP '2025-01-01' + to_minutes(5 * i) AS ts,
        100 + 20 * sin(i * pi() / 144 + metric) + hash(metric, i) % 1000 / 100 AS y,
        y + if(i = 8639, 100, 0) AS spiked
      FROM range({metrics}) m(metric), range(8640) r(i)""")
    for column, name in [("y", "normal"), ("spiked", "an anomaly in each")]:
        start = time.perf_counter()
        (alerts,) = db.execute(f"""SELECT count(*) FILTER (ts = event_start)
          FROM ainode.detect_anomalies('metrics', time_col => 'ts', value_col => '{column}',
            id_cols => ['metric'], last_n => 1, {arguments})""").fetchone()
        print(
            f"The latest point of {metrics} metrics with 30 days of 5 minutes, {name}: "
            f"{time.perf_counter() - start:.1f} s, {alerts} alerts"
        )


def main() -> None:
    parser = parser_for("anomalies", __doc__, data=False)
    parser.add_argument(
        "--data",
        type=Path,
        default=os.environ["AINODE_SHARED"] + "/data",
        help="holds nab.csv.gz, nab_windows.csv and ETTh1.csv",
    )
    parser.add_argument("--model", default="chronos-bolt-tiny")
    parser.add_argument("--sensitivity", type=float, default=0.5)
    parser.add_argument("--metrics", type=int, default=1000, help="whose latest point is timed")
    parser.add_argument("--only", choices=["nab", "spikes", "latest"])
    flags = parser.parse_args()
    arguments = f"model => '{flags.model}', sensitivity => {flags.sensitivity}"
    print(f"{flags.model} on {describe_machine()}")
    with running_node(flags.ainode, flags.model) as node:
        node.command("model", "load", flags.model)
        os.environ.update(node.environment)
        db = duckdb.connect(config={"allow_unsigned_extensions": True})
        db.load_extension(node.command("extension-path").strip())
        if flags.only in (None, "nab"):
            measure_nab(db, flags.data, arguments)
        if flags.only in (None, "spikes"):
            measure_spikes(db, flags.data, arguments)
        if flags.only in (None, "latest"):
            measure_latest(db, flags.metrics, arguments)


if __name__ == "__main__":
    main()
