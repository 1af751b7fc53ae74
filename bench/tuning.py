"""Finds the settings in which a peer is fastest, and keeps them for later runs."""

import hashlib
import os
import statistics
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from peer import Peer, new_process
from turns import largest_difference, ratio, time_sides
from workloads import Forecaster, Run, Workload, describe_machine

Candidate = TypeVar("Candidate", bound=Forecaster)
ROUNDS = 3
# In standard deviations of a series. A forecast that is further from float32's is broken.
SANE_DIFFERENCE = 1.0


def try_each(candidates: Sequence[Forecaster], workload: Workload, exact: Run) -> int:
    """Returns the index of the fastest that is sane, or of the fastest if none is."""
    print(f"    Trying {len(candidates)} settings on {workload.name}:", flush=True)
    with new_process() as process:
        timings = time_sides([(Peer(process, each), workload) for each in candidates], ROUNDS)
    # Each is set against its round's average, in which the machine's drift cancels.
    rounds = zip(*(timing.seconds_per_series for timing in timings), strict=True)
    averages = list(map(statistics.fmean, rounds))
    ranks = []
    for candidate, timing in zip(candidates, timings, strict=True):
        difference = largest_difference(workload, timing.runs[0], exact)
        print(f"    {timing.format_speed():>10}, off by {difference:.0e}: {candidate}")
        ranks.append(
            (difference > SANE_DIFFERENCE, ratio(timing.seconds_per_series, averages).median)
        )
    return ranks.index(min(ranks))


def fastest(
    candidates: Sequence[Candidate], workload: Workload, exact: Run, folder: Path
) -> Candidate:
    """A choice is kept in the folder for as long as the machine and the libraries are the same."""
    if len(candidates) == 1:
        return candidates[0]
    libraries = Path(sys.prefix).name, os.environ.get("ONEDNN_MAX_CPU_ISA")
    facts = describe_machine(), libraries, candidates, workload
    # The folder may move.
    text = repr(facts).replace(str(folder.parent), "")
    file = folder / hashlib.sha256(text.encode()).hexdigest()
    if not file.exists():
        folder.mkdir(parents=True, exist_ok=True)
        file.write_text(str(try_each(candidates, workload, exact)))
    return candidates[int(file.read_text())]
