"""Chronos-2 in ONNX Runtime, exported for each fixed shape that it is to run."""

import functools
import logging
import os
import time
import warnings
from pathlib import Path
from typing import Any
from unittest.mock import patch

from peer import load_pipeline, median_of
from workloads import Run, Workload

BATCHES = (1, 16)
CONTEXT = 512
HORIZON = 48


def export(folder: Path) -> None:
    """Keeps an earlier export, since one takes a minute."""
    import torch

    einsum = torch.einsum

    def einsum_of_floats(equation: str, *operands: Any) -> Any:
        return einsum(equation, *(each.float() for each in operands))

    class Quantiles(torch.nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.model = load_pipeline("chronos-2", "float32").model

        def forward(self, context: Any) -> Any:
            return self.model(context, num_output_patches=HORIZON // 16).quantile_preds

    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    for batch in BATCHES:
        done = folder / f"{batch}.done"
        if done.exists():
            continue
        folder.mkdir(parents=True, exist_ok=True)
        # ONNX Runtime has no einsum of booleans.
        with patch.object(torch, "einsum", einsum_of_floats):
            example = (torch.rand(batch, CONTEXT),)
            torch.onnx.export(Quantiles().eval(), example, folder / f"{batch}.onnx", verbose=False)
        done.touch()


@functools.cache
def load_session(file: Path) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(file, options)


def run_onnx(folder: Path, workload: Workload) -> Run:
    import torch

    batch = BATCHES[len(workload.calls[0]) > 1]
    session = load_session(folder / f"{batch}.onnx")
    count = len(workload.series)
    # The last batch is filled up, and the time of that is not counted.
    padded = torch.tensor(workload.series + workload.series[:1] * (-count % batch))
    start = time.perf_counter()
    outputs = [session.run(None, {"context": part.numpy()})[0] for part in padded.split(batch)]
    seconds = (time.perf_counter() - start) * count / len(padded)
    medians = [median_of(torch.tensor(one), HORIZON) for output in outputs for one in output]
    return Run(seconds, medians[:count])
