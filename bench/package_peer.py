"""The models in their makers' Python packages."""

import functools
import os
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workloads import Run, Values, Workload


@functools.cache
def load_pipeline(source: str, precision: str) -> Any:
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    import torch
    from chronos import BaseChronosPipeline

    warnings.filterwarnings("ignore", "We recommend keeping prediction length")
    return BaseChronosPipeline.from_pretrained(
        source, device_map="cpu", dtype=getattr(torch, precision)
    )


@functools.cache
def load_timesfm() -> Any:
    import timesfm

    return timesfm.TimesFM_2p5_200M_torch.from_pretrained(
        "google/timesfm-2.5-200m-pytorch", torch_compile=False
    )


@functools.cache
def load_t0(checkpoint: Path, precision: str) -> Any:
    import torch
    from t0 import T0Forecaster

    return T0Forecaster.from_pretrained(checkpoint, dtype=getattr(torch, precision)).eval()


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
    # None for a model on the hub.
    checkpoint: Path | None = None

    def __str__(self) -> str:
        return f"batches of {self.batch}"

    def run(self, workload: Workload) -> Run:
        return (self._run_timesfm if self.model == "timesfm-2.5" else self._run_sorted)(workload)

    def _predictor(self, horizon: int) -> Callable[[list[Any]], Any]:
        """Forecasts a list of tensors, each by itself, as levels by steps."""
        if self.model.startswith("t0"):
            from t0 import batch_series

            model = load_t0(self.checkpoint, self.precision)

            def predict(series: list[Any]) -> Any:
                context, mask, _ = batch_series(series)
                output = model.predict(context, horizon, model.config.quantile_levels, mask=mask)
                return output.quantiles.transpose(1, 2)

            return predict
        pipeline = load_pipeline(str(self.checkpoint or f"amazon/{self.model}"), self.precision)
        switches = {"cross_learning": False} if self.model.startswith("chronos-3") else {}
        return functools.partial(pipeline.predict, prediction_length=horizon, **switches)

    def _run_sorted(self, workload: Workload) -> Run:
        """The series go in order of length, so that a batch has the least padding."""
        import torch

        predict = self._predictor(workload.horizon)
        series = [torch.tensor(values) for values in workload.series]
        order = sorted(range(len(series)), key=lambda i: len(series[i]))
        size, horizon = self.batch, workload.horizon
        calls = [[series[i] for i in order[at : at + size]] for at in range(0, len(order), size)]
        start = time.perf_counter()
        outputs = [predict(call) for call in calls]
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
