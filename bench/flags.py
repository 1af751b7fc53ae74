"""The flags that the benchmarks share."""

import argparse
import os
from pathlib import Path

from workloads import DATA_SETS


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"give a whole number from 1 up, not {text}")
    return int(text)


def data_folder(text: str) -> Path:
    for name in DATA_SETS:
        if not Path(text, f"{name}.csv.gz").exists():
            raise argparse.ArgumentTypeError(f"{text} has no {name}.csv.gz (columns id, ts, y)")
    return Path(text)


def parser_for(name: str, description: str | None, data: bool = True) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"bench/{name}", description=description)
    parser.add_argument("--ainode", type=Path, required=True, help=argparse.SUPPRESS)
    if data:
        parser.add_argument(
            "--data",
            type=data_folder,
            default=os.environ["AINODE_SHARED"] + "/data",
            help=f"holds NAME.csv.gz for {', '.join(DATA_SETS)}",
        )
    return parser


def add_rounds(parser: argparse.ArgumentParser, default: int = 4) -> None:
    parser.add_argument(
        "--rounds", type=positive, default=default, help="the median counts; default: %(default)s"
    )
