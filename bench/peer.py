"""Runs a peer in a process of its own, which keeps its memory and its threads apart."""

import multiprocessing
import os
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace

from workloads import Forecaster, Run, Workload, resident_bytes


def turn_off_telemetry() -> None:
    """It must run before the libraries are imported, since some report that too."""
    os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
    # This makes the import fail, upon which OpenVINO and NNCF use a stub that sends nothing.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]


def new_process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), turn_off_telemetry)


def wait_until_idle() -> None:
    """Threads spin for a while after their work, and would take the cores from the next turn."""
    interval_seconds = 0.02
    for _ in range(250):
        used = time.process_time()
        time.sleep(interval_seconds)
        if time.process_time() - used < interval_seconds / 20:
            return
    raise RuntimeError("a peer's threads never stop spinning; is OMP_WAIT_POLICY set to active?")


def run_and_settle(forecaster: Forecaster, workload: Workload) -> Run:
    used, start = time.process_time(), time.perf_counter()
    run = forecaster.run(workload)
    busy_cores = (time.process_time() - used) / (time.perf_counter() - start)
    wait_until_idle()
    return replace(run, busy_cores=busy_cores)


@dataclass(frozen=True)
class Peer:
    """The forecaster is copied to the process for each run, so it keeps its model in a cache."""

    process: ProcessPoolExecutor
    forecaster: Forecaster

    def run(self, workload: Workload) -> Run:
        return self.process.submit(run_and_settle, self.forecaster, workload).result()

    def peak_bytes(self) -> int:
        return resident_bytes(self.process.submit(os.getpid).result(), "VmHWM")


@contextmanager
def running_peer(forecaster: Forecaster) -> Iterator[Peer]:
    with new_process() as process:
        yield Peer(process, forecaster)
