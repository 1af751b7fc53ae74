"""An export of Chronos-2 in ONNX Runtime and in OpenVINO, compiled for each shape that it meets."""

import functools
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from exports import PATCH, to_patches
from package_peer import median_of
from workloads import Run, Workload

# From batches of series to their batches of quantiles.
Compiled = Callable[[list[Any]], list[Any]]


@dataclass(frozen=True)
class Runtime:
    file: Path
    batch: int
    # This many batches run at once, each on its share of the cores.
    streams: int

    def __str__(self) -> str:
        return f"batches of {self.batch}, {self.streams} at a time"

    def compile(self, patches: int) -> Compiled:
        raise NotImplementedError

    def run(self, workload: Workload) -> Run:
        count = len(workload.series)
        # The last batches are filled up, and the time of that is not counted.
        filling = workload.series[:1] * (-count % (self.batch * self.streams))
        series = to_patches(workload.series + filling)
        batches = [series[at : at + self.batch] for at in range(0, len(series), self.batch)]
        forecast = compiled(self, series.shape[1])
        start = time.perf_counter()
        outputs = forecast(batches)
        seconds = (time.perf_counter() - start) * count / len(series)
        medians = [median_of(one[:, : workload.horizon]) for output in outputs for one in output]
        return Run(seconds, medians[:count])


@functools.cache
def compiled(runtime: Runtime, patches: int) -> Compiled:
    return runtime.compile(patches)


class OnnxRuntime(Runtime):
    def compile(self, patches: int) -> Compiled:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.add_free_dimension_override_by_name("batch", self.batch)
        options.add_free_dimension_override_by_name("patches", patches)
        # The streams share the session's threads, and each caller counts as one of them.
        options.intra_op_num_threads = len(os.sched_getaffinity(0)) - self.streams + 1
        session = onnxruntime.InferenceSession(self.file, options)

        def forecast(batch: Any) -> Any:
            return session.run(None, {"context": batch})[0]

        each = map if self.streams == 1 else ThreadPoolExecutor(self.streams).map
        return lambda batches: list(each(forecast, batches))


@dataclass(frozen=True)
class OpenVino(Runtime):
    # Of whatever the file does not hold in int8: f32 or bf16. Unless told, it picks the lower.
    float_type: str

    def __str__(self) -> str:
        return f"{super().__str__()}, {self.float_type}"

    def compile(self, patches: int) -> Compiled:
        import openvino  # type: ignore[import-not-found]

        core = openvino.Core()
        model = core.read_model(self.file)
        model.reshape([self.batch, patches, PATCH])
        settings = {
            "INFERENCE_PRECISION_HINT": self.float_type,
            "PERFORMANCE_HINT": "LATENCY" if self.streams == 1 else "THROUGHPUT",
            "NUM_STREAMS": str(self.streams),
            "INFERENCE_NUM_THREADS": len(os.sched_getaffinity(0)),
            # For int8 weights alone. The default of 32 is slower, and more only adds error.
            "DYNAMIC_QUANTIZATION_GROUP_SIZE": "128",
        }
        network = core.compile_model(model, "CPU", settings)
        request_for = functools.cache(lambda _: network.create_infer_request())

        def in_streams(batches: list[Any]) -> list[Any]:
            requests = [request_for(number) for number in range(len(batches))]
            for request, batch in zip(requests, batches, strict=True):
                request.start_async(batch)
            for request in requests:
                request.wait()
            return [request.get_output_tensor().data for request in requests]

        def in_order(batches: list[Any]) -> list[Any]:
            return [request_for(0).infer(batch)[0] for batch in batches]

        return in_order if self.streams == 1 else in_streams
