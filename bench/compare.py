"""Times ainode in pairs with its peers and with itself, and prints speed, memory and accuracy."""

import argparse
import json
from contextlib import ExitStack
from pathlib import Path

import instruction_sets
import precision_scores
from flags import add_rounds, parser_for, positive
from node import Node, running_node
from parts import PARTS
from report import LEGEND, Report
from rig import PRECISIONS, Rig
from workloads import DATA_SETS, SHORT_WORKLOADS, describe_machine, resident_bytes, short_workloads

# With this many series in bulk, the slowest peer's turn takes about two seconds on two cores.
SERIES = {
    "chronos-2": 32,
    "chronos-bolt-tiny": 256,
    "chronos-bolt-small": 128,
    "timesfm-2.5": 16,
    "chronos-3-tiny-random": 24,
    "chronos-3-small-random": 4,
    "t0-alpha-random": 64,
    "t0-gamma-random": 32,
}


def parse_arguments() -> argparse.Namespace:
    parser = parser_for("run", __doc__)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parts = {name: part.__doc__ for name, part in PARTS.items()} | {
        "speed": "All of the above.",
        "accuracy": "How far the scores on public data move in the lower precisions.",
    }
    parser.epilog = "parts:\n" + "\n".join(f"  {name:<13}{text}" for name, text in parts.items())
    for flag, name, choices in [
        ("--model", "MODEL", list(SERIES)),
        ("--only", "PART", list(parts)),
        ("--precision", "PRECISION", PRECISIONS),
        ("--workload", "WORKLOAD", SHORT_WORKLOADS),
    ]:
        text = f"any of {', '.join(choices)}; default: all"
        parser.add_argument(
            flag, action="extend", nargs="+", choices=choices, metavar=name, help=text
        )
    parser.add_argument(
        "--max-isa",
        choices=instruction_sets.LEVELS,
        help="holds ainode and its peers to these instructions",
    )
    parser.add_argument(
        "--series", type=positive, help="in a bulk call; the default suits the model"
    )
    add_rounds(parser, default=6)
    parser.add_argument(
        "--exports",
        type=Path,
        required=True,
        help="keeps the peers' exports and fastest settings; default: build/exports",
    )
    return parser.parse_args()


def print_machine(ainode: Path) -> None:
    with running_node(ainode, "naive") as node:
        print(f"{describe_machine()}; ainode uses {node.status()['cpu_isa']}")


def print_idle_memory(node: Node) -> None:
    [pool] = node.status()["pools"]
    [model] = [
        each
        for each in json.loads(node.command("model", "list", "--json"))
        if each["id"] == pool["model"]
    ]
    share = resident_bytes(pool["pids"][0]) / model["size_bytes"]
    print(f"Idle, the float32 worker holds {share:.2f} times the size of its weights' file.")


def print_speed(rig: Rig, parts: list[str], rounds: int) -> None:
    report = Report(rig, rounds)
    for part in parts:
        for pair in PARTS[part](rig):
            report.measure(pair)
    if report.is_empty():
        print("No pair has this model, part, precision and workload.")
        return
    report.print_memory()
    print_idle_memory(rig.node("float32"))


def print_accuracy(rig: Rig) -> None:
    print()
    for name in DATA_SETS:
        exact = precision_scores.score(rig.node("float32"), rig.model, rig.data, name)
        print(f"{name:<17}{'float32':<10}{exact}")
        for precision in rig.precisions("bfloat16", "int8"):
            scores = precision_scores.score(rig.node(precision), rig.model, rig.data, name)
            verdict = "" if scores.is_close_to(exact, precision) else "  OUT OF BOUNDS"
            print(f"{'':<17}{precision:<10}{scores.change_from(exact)}{verdict}", flush=True)


def main() -> None:
    arguments = parse_arguments()
    only = arguments.only or ["speed", "accuracy"]
    parts = [name for name in PARTS if name in only or "speed" in only]
    if arguments.max_isa:
        instruction_sets.hold_to(arguments.max_isa)
    print_machine(arguments.ainode)
    if parts:
        print(LEGEND.format(arguments.rounds))
    for model in arguments.model or SERIES:
        series = arguments.series or SERIES[model]
        print(f"\n== {model}, with {series} series in bulk", flush=True)
        with ExitStack() as stack:
            rig = Rig(
                ainode=arguments.ainode,
                model=model,
                data=arguments.data,
                exports=arguments.exports.resolve(),
                max_isa=arguments.max_isa,
                workloads=short_workloads(arguments.data, series),
                wanted_workloads=arguments.workload or SHORT_WORKLOADS,
                wanted_precisions=arguments.precision or PRECISIONS,
                stack=stack,
            )
            if parts:
                print_speed(rig, parts, arguments.rounds)
            if "accuracy" in only and not rig.checkpoint:
                print_accuracy(rig)


if __name__ == "__main__":
    main()
