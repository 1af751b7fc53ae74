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
SHORT_WORKLOADS = ["lone", "equal", "untuned-lone", "untuned-equal", "mixed"]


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

    @property
    def is_lone(self) -> bool:
        return len(self.calls[0]) == 1


@dataclass(frozen=True)
class Run:
    seconds: float
    medians: list[Values]
    # How many cores a peer kept busy, which shows one that failed to use them all.
    busy_cores: float | None = None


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


def short_workloads(data: Path, count: int) -> dict[str, Workload]:
    """Each takes a side about as long as `count` series of 512 points, or less."""
    hourly = read_series(data / "m4_hourly.csv.gz", count)
    workloads = []
    # The kernels were tuned on the first shape, and must not be on the second.
    for prefix, points, horizon in [("", 512, 48), ("untuned-", 400, 40)]:
        series = [values[-points:] for values in hourly]
        workloads.append(Workload(prefix + "lone", horizon, [[each] for each in series[::4]]))
        workloads.append(Workload(prefix + "equal", horizon, [series]))
    weekly = read_series(data / "m4_weekly.csv.gz", (count + 1) // 2)
    return {each.name: each for each in [*workloads, Workload("mixed", 13, [weekly])]}


def resident_bytes(pid: int, figure: str = "VmRSS") -> int:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split(figure + ":")[1].split()[0]) * 1024


def processor_fact(name: str) -> str:
    lines = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
    return next(value.strip() for key, _, value in lines if key.strip() == name)


def describe_machine() -> str:
    name, family, model = map(processor_fact, ["model name", "cpu family", "model"])
    vectors = "with" if "avx512f" in processor_fact("flags") else "without"
    cores = len(os.sched_getaffinity(0))
    return f"{cores} cores of {name} (family {family}, model {model}), {vectors} AVX-512"
