"""Forecasts a DuckDB table on one node with one core, on a cluster of two, and on a split pool."""

import argparse
import json
import os
import time
from contextlib import ExitStack
from pathlib import Path

from duckdb_host import DuckDbHost
from etcd_server import reserve_address, running_etcd
from flags import add_rounds, parser_for, positive
from node import serving_node
from turns import time_sides
from workloads import describe_machine, load_workloads

COLUMNS = "{:<10}{:>7}{:>12}{:>34}{:>34}"


def parse_arguments() -> argparse.Namespace:
    parser = parser_for("cluster", __doc__)
    parser.add_argument("--model", default="chronos-2")
    parser.add_argument("--series", type=positive, default=200, help="at most this many in a query")
    add_rounds(parser)
    arguments = parser.parse_args()
    if len(os.sched_getaffinity(0)) < 2:
        parser.error("it needs two cores")
    return arguments


def start_sides(stack: ExitStack, ainode: Path, model: str) -> list[DuckDbHost]:
    cores = sorted(os.sched_getaffinity(0))[:2]
    devices = [f"[[device]]\nname = 'cpu:{core}'\ncores = '{core}'\n" for core in cores]
    pool = f"[[pool]]\nmodel = '{model}'\n"
    etcd = stack.enter_context(running_etcd())
    configs = [f"{device}{pool}[cluster]\netcd = '{etcd}'\n" for device in devices]
    configs.append(f"{''.join(devices)}{pool}shard_across = {[f'cpu:{core}' for core in cores]}\n")
    nodes = []
    # One at a time, so that no warm-up disturbs another.
    for config in configs:
        nodes.append(stack.enter_context(serving_node(ainode, model, reserve_address(), config)))
        nodes[-1].command("model", "load", model)
    first, _, split = nodes
    while [n["state"] for n in json.loads(first.command("cluster", "--json"))] != 2 * ["online"]:
        time.sleep(0.1)
    return [
        DuckDbHost(first, model),
        DuckDbHost(first, model, f"etcd://{etcd}/main"),
        DuckDbHost(split, model),
    ]


def main() -> None:
    arguments = parse_arguments()
    print(f"{arguments.model} on {describe_machine()}\n")
    print(COLUMNS.format("workload", "series", "one node", "two nodes", "one split pool"))
    with ExitStack() as stack:
        sides = start_sides(stack, arguments.ainode, arguments.model)
        for workload in load_workloads(arguments.data, arguments.series):
            one, *others = time_sides([(side, workload) for side in sides], arguments.rounds)
            ratios = [f"{each.format_speed()}, {each.speedup_over(one):.2f}" for each in others]
            count = len(workload.series)
            print(COLUMNS.format(workload.name, count, one.format_speed(), *ratios), flush=True)


if __name__ == "__main__":
    main()
