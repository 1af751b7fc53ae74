"""chronos-forecasting, called as its README does, in a process of its own to measure its memory."""

import functools
import multiprocessing
import os
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any

from workloads import Run, Workload, resident_bytes


@functools.cache
def load_pipeline(model: str) -> Any:
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    import torch
    from chronos import BaseChronosPipeline

    return BaseChronosPipeline.from_pretrained(
        f"amazon/{model}", device_map="cpu", dtype=torch.float32
    )


def run_here(model: str, workload: Workload) -> Run:
    import torch

    pipeline = load_pipeline(model)
    calls = [[torch.tensor(values) for values in call] for call in workload.calls]
    start = time.perf_counter()
    outputs = [pipeline.predict(call, prediction_length=workload.horizon) for call in calls]
    seconds = time.perf_counter() - start
    # Sorted, as ainode sorts them, since the levels may cross.
    median = list(pipeline.quantiles).index(0.5)
    return Run(
        seconds,
        [
            one.reshape(-1, workload.horizon).sort(0).values[median].tolist()
            for call in outputs
            for one in call
        ],
    )


class Peer:
    def __init__(self, process: ProcessPoolExecutor, model: str) -> None:
        self._process = process
        self._model = model

    def run(self, workload: Workload) -> Run:
        return self._process.submit(run_here, self._model, workload).result()

    def peak_bytes(self) -> int:
        return resident_bytes(self._process.submit(os.getpid).result(), "VmHWM")


@contextmanager
def running_peer(model: str) -> Iterator[Peer]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        yield Peer(process, model)
