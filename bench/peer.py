"""Other ways to run the models, each in a process of its own to measure its memory."""

import functools
import multiprocessing
import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any

from workloads import Run, Values, Workload, resident_bytes


@functools.cache
def load_pipeline(model: str, precision: str) -> Any:
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    import torch
    from chronos import BaseChronosPipeline

    return BaseChronosPipeline.from_pretrained(
        f"amazon/{model}", device_map="cpu", dtype=getattr(torch, precision)
    )


def run_chronos(model: str, precision: str, is_sorted: bool, workload: Workload) -> Run:
    """As its README calls it, or sorted by length into batches of eight, which pad less."""
    import torch

    pipeline = load_pipeline(model, precision)
    series = [torch.tensor(values) for values in workload.series]
    order = list(range(len(series)))
    if is_sorted:
        order.sort(key=lambda i: len(series[i]))
    size = 8 if is_sorted else len(workload.calls[0])
    calls = [[series[i] for i in order[at : at + size]] for at in range(0, len(order), size)]
    start = time.perf_counter()
    outputs = [pipeline.predict(call, prediction_length=workload.horizon) for call in calls]
    seconds = time.perf_counter() - start
    by_series = dict(zip(order, (one for call in outputs for one in call), strict=True))
    return Run(seconds, [median_of(by_series[i], workload.horizon) for i in range(len(series))])


def median_of(levels: Any, horizon: int) -> Values:
    """Sorted, as ainode sorts them, since the levels may cross."""
    ordered = levels.reshape(-1, horizon).sort(0).values
    return list(ordered[len(ordered) // 2].tolist())


@functools.cache
def load_timesfm() -> Any:
    import timesfm

    return timesfm.TimesFM_2p5_200M_torch.from_pretrained(
        "google/timesfm-2.5-200m-pytorch", torch_compile=False
    )


def run_timesfm(workload: Workload) -> Run:
    import numpy
    import timesfm

    switches = (
        "normalize_inputs use_continuous_quantile_head force_flip_invariance infer_is_positive "
        "fix_quantile_crossing"
    )
    # It pads every batch to this size.
    batch = min(len(workload.calls[0]), 32)
    sizes = {"max_context": 512, "max_horizon": 128, "per_core_batch_size": batch}
    model = load_timesfm()
    model.compile(timesfm.ForecastConfig(**sizes, **dict.fromkeys(switches.split(), True)))
    calls = [[numpy.array(values) for values in call] for call in workload.calls]
    start = time.perf_counter()
    outputs = [model.forecast(horizon=workload.horizon, inputs=call)[0] for call in calls]
    return Run(time.perf_counter() - start, [one.tolist() for call in outputs for one in call])


class Peer:
    def __init__(self, process: ProcessPoolExecutor, run: Callable[[Workload], Run]) -> None:
        self._process = process
        self._run = run

    def calling(self, run: Callable[[Workload], Run]) -> "Peer":
        return Peer(self._process, run)

    def run(self, workload: Workload) -> Run:
        return self._process.submit(self._run, workload).result()

    def peak_bytes(self) -> int:
        return resident_bytes(self._process.submit(os.getpid).result(), "VmHWM")


def new_process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


@contextmanager
def running_peer(run: Callable[[Workload], Run]) -> Iterator[Peer]:
    with new_process() as process:
        yield Peer(process, run)
