"""Runs each model and workload here and in the peers, and prints speed, memory and accuracy."""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import onnx_peer
import precision_scores
from ceiling import run_ceiling
from duckdb_host import DuckDbHost
from flags import add_rounds, parser_for, positive
from node import Node, running_node
from peer import new_process, run_chronos, run_timesfm, running_peer
from turns import best_runs, format_speed, largest_difference
from workloads import (
    DATA_SETS,
    Forecaster,
    Run,
    Workload,
    describe_machine,
    load_workloads,
    resident_bytes,
)

MODELS = ["chronos-2", "chronos-bolt-tiny", "chronos-bolt-small", "timesfm-2.5"]
ALL = ("lone", "equal", "mixed")
COLUMNS = "{:<52}{:>10}{:>10}{:>10}{:>10}{:>12}"
# Ours, and what it is set against.
RATIOS = [
    ("ainode float32", "ONNX Runtime"),
    ("ainode float32", "ONNX Runtime, one series"),
    ("ainode float32", "package float32"),
    ("ainode float32", "package float32, sorted"),
    ("ainode bfloat16", "package bfloat16"),
    ("ainode bfloat16", "package bfloat16, sorted"),
    ("ainode int8", "package float32"),
    ("ainode int8", "package float32, sorted"),
    ("ainode float32", "ceiling float32"),
    ("ainode bfloat16", "ceiling bfloat16"),
    ("ainode int8", "ceiling int8"),
    ("ainode float32, DuckDB", "ainode float32"),
]


@dataclass
class Side:
    forecaster: Forecaster
    workloads: tuple[str, ...] = ALL
    # For one that has its processes to itself.
    peak_bytes: Callable[[], int] | None = None
    best: dict[str, Run] = field(default_factory=dict)


def parse_arguments() -> argparse.Namespace:
    parser = parser_for("run", __doc__)
    parser.add_argument("--exports", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--model", action="append", choices=MODELS, help="default: all")
    parser.add_argument("--only", choices=["speed", "accuracy"])
    parser.add_argument(
        "--series", type=positive, default=64, help="most series in a timed workload"
    )
    add_rounds(parser)
    return parser.parse_args()


def start_nodes(ainode: Path, model: str, stack: ExitStack) -> dict[str, Node]:
    """One for each precision that the model and this processor allow."""
    nodes = {}
    for precision in ["float32", "bfloat16", "int8"]:
        config = f"[[pool]]\nmodel = '{model}'\nprecision = '{precision}'\n"
        with tempfile.NamedTemporaryFile("w", suffix=".toml") as file:
            print(config, file=file, flush=True)
            command = [str(ainode), "config", "check", "--config", file.name]
            check = subprocess.run(command, capture_output=True, text=True)
        if check.returncode != 0:
            print("Left out:", check.stderr.strip())
            continue
        nodes[precision] = stack.enter_context(running_node(ainode, model, config))
        nodes[precision].command("model", "load", model)
    return nodes


def start_peers(
    model: str, precisions: list[str], exports: Path, stack: ExitStack
) -> dict[str, Side]:
    if model == "timesfm-2.5":
        peer = stack.enter_context(running_peer(run_timesfm))
        return {"package float32": Side(peer, ALL[:2], peer.peak_bytes)}
    sides = {}
    for precision in [each for each in precisions if each != "int8"]:
        peer = stack.enter_context(running_peer(partial(run_chronos, model, precision, False)))
        in_order = peer.calling(partial(run_chronos, model, precision, True))
        sides[f"package {precision}"] = Side(peer, ALL, peer.peak_bytes)
        sides[f"package {precision}, sorted"] = Side(in_order, ("mixed",))
    if model == "chronos-2":
        with new_process() as process:
            process.submit(onnx_peer.export, exports).result()
        for name, workload in [("ONNX Runtime", "equal"), ("ONNX Runtime, one series", "lone")]:
            onnx = stack.enter_context(running_peer(partial(onnx_peer.run_onnx, exports)))
            sides[name] = Side(onnx, (workload,), onnx.peak_bytes)
        for precision in precisions:
            ceiling = stack.enter_context(running_peer(partial(run_ceiling, precision)))
            sides[f"ceiling {precision}"] = Side(ceiling, ("equal",))
    return sides


def take_turns(sides: list[Side], workload: Workload, rounds: int) -> None:
    taking_part = [side for side in sides if workload.name in side.workloads]
    runs = best_runs([side.forecaster for side in taking_part], workload, rounds)
    for side, run in zip(taking_part, runs, strict=True):
        side.best[workload.name] = run


def format_difference(workloads: list[Workload], side: Side, base: Side) -> str:
    differences = [
        largest_difference(each, side.best[each.name], base.best[each.name])
        for each in workloads
        if each.name in side.best and side.best[each.name].medians
    ]
    return f"{max(differences):.0e}" if differences else ""


def print_speed(sides: dict[str, Side], workloads: list[Workload]) -> None:
    print(COLUMNS.format("", *ALL, "peak MiB", "difference"))
    for name, side in sides.items():
        speeds = [
            format_speed(each, side.best[each.name]) if each.name in side.best else ""
            for each in workloads
        ]
        memory = side.peak_bytes() >> 20 if side.peak_bytes else ""
        difference = format_difference(workloads, side, sides["ainode float32"])
        print(COLUMNS.format(name, *speeds, memory, difference).rstrip())
    for ours, theirs in RATIOS:
        if ours in sides and theirs in sides:
            one, other = sides[ours].best, sides[theirs].best
            ratios = [
                f"{other[w].seconds / one[w].seconds:.2f}x" if w in other else "" for w in ALL
            ]
            print(COLUMNS.format(f"{ours} against {theirs}", *ratios, "", "").rstrip())


def print_idle_memory(node: Node) -> None:
    [pool] = node.status()["pools"]
    [model] = [
        each
        for each in json.loads(node.command("model", "list", "--json"))
        if each["id"] == pool["model"]
    ]
    share = resident_bytes(pool["pids"][0]) / model["size_bytes"]
    print(f"Idle, the float32 worker holds {share:.2f} times the size of its weights' file.")


def print_accuracy(nodes: dict[str, Node], model: str, data: Path) -> None:
    for name in DATA_SETS:
        exact, *lowered = (
            precision_scores.score(node, model, data, name) for node in nodes.values()
        )
        print(f"{name:<17}{'float32':<10}{exact}")
        for precision, scores in zip(list(nodes)[1:], lowered, strict=True):
            verdict = "" if scores.is_close_to(exact, precision) else "  OUT OF BOUNDS"
            print(f"{'':<17}{precision:<10}{scores.change_from(exact)}{verdict}", flush=True)


def main() -> None:
    arguments = parse_arguments()
    # With one, ONNX Runtime's two exports would be the same.
    workloads = load_workloads(arguments.data, max(arguments.series, 2))
    print(describe_machine())
    for model in arguments.model or MODELS:
        print(f"\n{model}", flush=True)
        with ExitStack() as stack:
            nodes = start_nodes(arguments.ainode, model, stack)
            if arguments.only != "accuracy":
                sides = {
                    f"ainode {precision}": Side(node, ALL, node.peak_bytes)
                    for precision, node in nodes.items()
                }
                in_sql = DuckDbHost(nodes["float32"], model)
                sides["ainode float32, DuckDB"] = Side(in_sql)
                sides |= start_peers(model, list(nodes), arguments.exports, stack)
                for workload in workloads:
                    take_turns(list(sides.values()), workload, arguments.rounds)
                print_speed(sides, workloads)
                print_idle_memory(nodes["float32"])
            if arguments.only != "speed":
                print_accuracy(nodes, model, arguments.data)


if __name__ == "__main__":
    main()
