"""The models in their makers' Python packages."""

import functools
import os
import time
import warnings
from dataclasses import dataclass
from typing import Any

from workloads import Run, Values, Workload


@functools.cache
def load_pipeline(model: str, precision: str) -> Any:
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    import torch
    from chronos import BaseChronosPipeline

    warnings.filterwarnings("ignore", "We recommend keeping prediction length")
    return BaseChronosPipeline.from_pretrained(
        f"amazon/{model}", device_map="cpu", dtype=getattr(torch, precision)
    )


@functools.cache
def load_timesfm() -> Any:
    import timesfm

    return timesfm.TimesFM_2p5_200M_torch.from_pretrained(
        "google/timesfm-2.5-200m-pytorch", torch_compile=False
    )


def median_of(levels: Any) -> Values:
    """Of a NumPy array of levels by steps. They may cross, so they are sorted as in ainode."""
    ordered = levels.copy()
    ordered.sort(axis=0)
    return list(ordered[len(ordered) // 2].tolist())


@dataclass(frozen=True)
class Package:
    model: str
    precision: str
    batch: int

    def __str__(self) -> str:
        return f"batches of {self.batch}"

    def run(self, workload: Workload) -> Run:
        return (self._run_timesfm if self.model == "timesfm-2.5" else self._run_chronos)(workload)

    def _run_chronos(self, workload: Workload) -> Run:
        """The series go in order of length, so that a batch has the least padding."""
        import torch

        pipeline = load_pipeline(self.model, self.precision)
        series = [torch.tensor(values) for values in workload.series]
        order = sorted(range(len(series)), key=lambda i: len(series[i]))
        size, horizon = self.batch, workload.horizon
        calls = [[series[i] for i in order[at : at + size]] for at in range(0, len(order), size)]
        start = time.perf_counter()
        outputs = [pipeline.predict(call, prediction_length=horizon) for call in calls]
        seconds = time.perf_counter() - start
        medians = (median_of(one.reshape(-1, horizon).numpy()) for call in outputs for one in call)
        return Run(seconds, [median for _, median in sorted(zip(order, medians, strict=True))])

    def _run_timesfm(self, workload: Workload) -> Run:
        """It pads every series to one length, so it is for workloads of one length."""
        import numpy
        import timesfm

        switches = (
            "normalize_inputs use_continuous_quantile_head force_flip_invariance "
            "infer_is_positive fix_quantile_crossing"
        )
        context = len(workload.series[0])
        sizes = {
            "max_context": context + -context % 32,
            "max_horizon": 128,
            "per_core_batch_size": self.batch,
        }
        model = load_timesfm()
        model.compile(timesfm.ForecastConfig(**sizes, **dict.fromkeys(switches.split(), True)))
        calls = [[numpy.array(values) for values in call] for call in workload.calls]
        start = time.perf_counter()
        outputs = [model.forecast(horizon=workload.horizon, inputs=call)[0] for call in calls]
        return Run(time.perf_counter() - start, [one.tolist() for call in outputs for one in call])
