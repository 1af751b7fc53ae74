"""The inputs that both sides forecast."""

import csv
import gzip
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

Values = list[float]
# Each one's horizon and season.
DATA_SETS = {"m4_hourly": (48, 24), "m4_weekly": (13, 1), "tourism_monthly": (24, 12)}


@dataclass(frozen=True)
class Workload:
    name: str
    horizon: int
    # Each call is a list of series. Calls are made one at a time.
    calls: list[list[Values]]
    season: int = 1

    @property
    def series(self) -> list[Values]:
        return [values for call in self.calls for values in call]


@dataclass(frozen=True)
class Run:
    seconds: float
    medians: list[Values]


class Forecaster(Protocol):
    def run(self, workload: Workload) -> Run: ...


def read_series(path: Path, most: int) -> list[Values]:
    """At most `most` series, evenly spread over the file."""
    by_id: dict[str, Values] = {}
    with gzip.open(path, "rt") as file:
        for row in csv.DictReader(file):
            by_id.setdefault(row["id"], []).append(float(row["y"]))
    series = list(by_id.values())
    count = min(most, len(series))
    return [series[i * len(series) // count] for i in range(count)]


def load_workloads(data: Path, most: int) -> list[Workload]:
    hourly = [values[-512:] for values in read_series(data / "m4_hourly.csv.gz", most)]
    return [
        Workload("lone", 48, [[values] for values in hourly[:30]]),
        Workload("equal", 48, [hourly]),
        Workload("mixed", 13, [read_series(data / "m4_weekly.csv.gz", most)]),
    ]


def resident_bytes(pid: int, figure: str = "VmRSS") -> int:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split(figure + ":")[1].split()[0]) * 1024


def describe_machine() -> str:
    cpu = Path("/proc/cpuinfo").read_text()
    name = cpu.split("model name")[1].split(":")[1].splitlines()[0].strip()
    vectors = "with" if "avx512f" in cpu else "without"
    return f"{len(os.sched_getaffinity(0))} cores of {name}, {vectors} AVX-512"
