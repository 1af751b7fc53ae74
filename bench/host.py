"""The node's own CPU time for a series, and the cost of a window on a long series."""

import argparse
import os
import statistics
import tempfile
import time
from pathlib import Path

from node import Node, running_node

LEVELS = [0.01, 0.05, *(level / 100 for level in range(10, 91, 5)), 0.95, 0.99]


def save_tiny_model(folder: str) -> None:
    """A random Chronos-2 of one layer and width 16, which leaves the worker little to do."""
    import torch
    from chronos.chronos2 import Chronos2CoreConfig, Chronos2Model

    torch.manual_seed(0)
    patches = {"input_patch_size": 16, "input_patch_stride": 16, "output_patch_size": 16}
    sizes = {"context_length": 8192, "max_output_patches": 64, "time_encoding_scale": 8192}
    config = Chronos2CoreConfig(d_model=16, d_kv=16, d_ff=16, num_layers=1, num_heads=1)
    config.chronos_config = (
        patches | sizes | {"quantiles": LEVELS, "use_reg_token": True, "use_arcsinh": True}
    )
    Chronos2Model(config).save_pretrained(folder)


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def node_seconds(node: Node, database: str, query: str) -> float:
    pid = node.status()["pid"]
    before = cpu_seconds(pid)
    node.command("sql", "-bail", database, "-c", query)
    return cpu_seconds(pid) - before


def measure_series(node: Node, database: str) -> None:
    count = 20_000
    for name, value in [
        ("readings", "100 + 10 * sin(id + i / 4) + hash(id, i) % 100 / 50"),
        ("counts", "(hash(id, i) % 5)::DOUBLE"),
    ]:
        rows = f"""CREATE OR REPLACE TABLE t AS SELECT id, {value} AS y,
          TIMESTAMP '2025-01-01' + to_hours(i) AS ts
          FROM range({count}) a(id), range(512) b(i) ORDER BY id, i"""
        node.command("sql", database, "-c", rows)
        for model in ["tiny", "seasonal-naive"]:
            query = f"""SELECT if(count(forecast) = 64 * {count}, 1, error('forecasts are missing'))
              FROM ainode.forecast('t', time_col => 'ts', value_col => 'y', id_cols => ['id'],
                horizon => 64, model => '{model}')"""
            runs = [node_seconds(node, database, query) / count * 1e6 for _ in range(3)]
            print(f"{name}, {model}: {statistics.median(runs):.1f} µs of the node's CPU a series")


def window_seconds(node: Node, database: str, call: str, count: int) -> float:
    """Of one further window, so that reading the series does not count."""

    def seconds(windows: int) -> float:
        start = time.perf_counter()
        query = f"""SELECT if(count_if(status <> 'ok') = 0, 1, error('a window failed'))
          FROM ainode.{call.format(windows)}, time_col => 'ts', value_col => 'y')"""
        node.command("sql", "-bail", database, "-c", query)
        return time.perf_counter() - start

    return (min(seconds(1 + count) for _ in range(2)) - min(seconds(1) for _ in range(2))) / count


def measure_windows(node: Node, database: str, count: int) -> None:
    sizes = [100_000, 1_000_000]
    for rows in sizes:
        table = f"""CREATE TABLE t{rows} AS SELECT TIMESTAMP '2020-01-01' + to_minutes(i) AS ts,
          sin(i / 9) + hash(i) % 100 / 50 AS y FROM range({rows}) r(i)"""
        node.command("sql", database, "-c", table)
        drifting = f"""CREATE TABLE t{rows}_drifting AS SELECT y,
          ts + to_milliseconds(50 * rowid + (hash(ts) % 300)::INTEGER) AS ts FROM t{rows}"""
        node.command("sql", database, "-c", drifting)
    for call in [
        "detect_anomalies('TABLE', last_n => {}, level => 0.98, model => 'tiny', context => 512",
        "detect_anomalies('TABLE_drifting', last_n => {}, level => 0.98, model => 'tiny', "
        "context => 512",
        "detect_anomalies('TABLE', last_n => {}, level => 0.98, model => 'seasonal-naive'",
        "evaluate('TABLE', horizon => 8, windows => {}, model => 'tiny', context => 512",
    ]:
        short, long = (
            window_seconds(node, database, call.replace("TABLE", f"t{rows}"), count)
            for rows in sizes
        )
        print(f"{call}): {short * 1e6:.0f} and {long * 1e6:.0f} µs a window, {long / short:.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ainode", type=Path, required=True)
    parser.add_argument("--only", choices=["series", "windows"])
    parser.add_argument("--windows", type=int, default=5000, help="how many to time")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, running_node(arguments.ainode, "naive") as node:
        save_tiny_model(f"{folder}/tiny")
        node.command("model", "add", "tiny", f"{folder}/tiny")
        node.command("model", "load", "tiny")
        if arguments.only != "windows":
            measure_series(node, f"{folder}/rows.duckdb")
        if arguments.only != "series":
            measure_windows(node, f"{folder}/rows.duckdb", arguments.windows)


if __name__ == "__main__":
    main()
