"""The runs and the report of bench/gpu. gpu_options.py has its help."""

import json
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

import gpu_peer
from gpu_inputs import (
    CONFIGS,
    HOLLOW,
    SMALL,
    Workload,
    make_workload,
    random_weights,
    save_weights,
)
from gpu_options import read_options
from gpu_rig import Rig, RunError

# As AINODE_CUDA_DISABLE takes them.
SWITCHES = [
    "bfloat16",
    "tf32",
    "fused_relu",
    "fused_residual",
    "fused_norm",
    "packed_attention",
    "fused_rotation",
    "device_scaling",
    "overlapped_copies",
]
# How far a forecast may be from the portable path's in float32, in its series' deviations.
TOLERANCE = {"float32": 1e-4, "bfloat16": 1e-2}
# TimesFM magnifies the rounding of bfloat16; docs/gpus.md has its figures.
TIMESFM_FACTOR = 10
BULK = ["equal", "mixed"]
MIB = 2**20
ROW = "{:<44}{:>9}{:>11}{:>11}{:>11}{:>10}{:>12}"


class Benchmark:
    def __init__(self, rig: Rig, is_rehearsal: bool, is_small: bool) -> None:
        self._rig = rig
        self._is_rehearsal = is_rehearsal
        self._sizes = SMALL if is_small else {}
        self._seconds = 0.1 if is_rehearsal else 1.5
        # On a GPU, three full batches.
        count = 8 if is_rehearsal else 2688
        self._lone = make_workload("lone", 1, rig.scratch)
        self._equal = make_workload("equal", count, rig.scratch)
        self._mixed = make_workload("mixed", count, rig.scratch)
        self._workloads = [self._lone, self._equal, self._mixed]
        self._weights: dict[str, dict[str, Any]] = {}
        self._exact: dict[str, Any] = {}
        self._measured: dict[str, Any] = {}
        self._host_lines: list[str] = []
        self.failures: list[str] = []

    @contextmanager
    def attempt(self, name: str) -> Iterator[None]:
        try:
            yield
        except (RunError, RuntimeError, TimeoutError) as error:
            self._fail(name, str(error))

    def _fail(self, name: str, reason: str) -> None:
        self.failures.append(name)
        print(f"FAILED {name}: {reason}")

    def _model(self, name: str, sizes: dict[str, Any] | None = None) -> Path:
        folder = self._rig.scratch / (f"{name}-resized" if sizes else name)
        if not folder.exists():
            folder.mkdir()
            (folder / "config.json").write_text(json.dumps(CONFIGS[name] | (sizes or self._sizes)))
            weights = random_weights(self._rig.drive("tensors", model=str(folder)))
            save_weights(weights, folder)
            self._weights[folder.name] = weights
        return folder

    def _error(self, model: str, run: Any) -> float | None:
        if model not in self._exact:
            return None
        errors = [
            each.worst_error(
                run[each.name]["forecasts"], self._exact[model][each.name]["forecasts"]
            )
            for each in self._workloads
            if each.name in run
        ]
        # Python's own max can pass over a NaN.
        return float(torch.tensor(errors).max())

    def _report(self, name: str, model: str, precision: str, run: Any, note: str = "") -> None:
        """Prints a row, and checks it. The pool's message must be about `note` alone."""
        self._measured[name] = run
        pool, error = run["pool"], self._error(model, run)
        peak = max(pool["peak_bytes"], pool.get("driver_peak_bytes", 0))
        rates = [f"{run[key]['series_per_second']:,.0f}" if key in run else "" for key in BULK]
        shown = "" if error is None else f"{error:.4%}"
        memory = [f"{size / MIB:,.0f}" for size in (peak, pool["budget_bytes"])]
        print(ROW.format(name, f"{run['lone']['milliseconds']:.2f}", *rates, shown, *memory))
        message = pool["message"] or ""
        if message != note:
            self._fail(name, message or f"its status does not say: {note}")
        tolerance = TOLERANCE[precision]
        if (model, precision) == ("timesfm-2.5", "bfloat16"):
            tolerance *= TIMESFM_FACTOR
        if error is not None and not error <= tolerance:
            self._fail(name, f"the error is above {tolerance:.2%}")
        if peak > pool["budget_bytes"]:
            self._fail(name, "it passed its budget")
        if pool["restarts"] > 0:
            self._fail(name, "its worker was restarted")

    def _time_worker(
        self, name: str, model: str, precision: str, without: str = "", **pool: int
    ) -> None:
        with self.attempt(name):
            rig = self._rig.with_variables(AINODE_CUDA_DISABLE=without)
            is_switch = without in SWITCHES
            workloads = [self._lone, self._equal] if is_switch else self._workloads
            run = rig.time_worker(
                self._model(model), workloads, self._seconds, precision=precision, **pool
            )
            if without == "all":
                self._exact[model] = run
            what = "everything" if without == "all" else without
            note = f"it uses the portable path for {what}, because of AINODE_CUDA_DISABLE"
            self._report(name, model, precision, run, note if without else "")

    def _time_reference(self, model: str) -> None:
        if model not in self._exact:
            self._time_worker(f"{model} float32, portable path", model, "float32", "all")

    def _time_precisions(self, model: str) -> None:
        self._time_reference(model)
        for precision in TOLERANCE:
            self._time_worker(f"{model} {precision}, worker", model, precision)

    def chronos_2(self) -> None:
        self._time_precisions("chronos-2")
        for precision in TOLERANCE:
            name = f"chronos-2 {precision}, through the node"
            with self.attempt(name):
                model = self._model("chronos-2")
                run = self._rig.time_node(model, self._workloads, 2 * self._seconds, precision)
                # The node corrects a model's output, so it is compared with its own float32 run.
                self._exact.setdefault("the node", run)
                self._report(name, "the node", precision, run)

    def peer(self) -> None:
        self._time_reference("chronos-2")
        self._model("chronos-2")
        device = "cpu" if self._is_rehearsal else "cuda"
        parts = CONFIGS["chronos-2"] | self._sizes, self._weights["chronos-2"], device

        def error_in(peer: gpu_peer.Chronos2) -> float:
            run = {
                each.name: {"forecasts": gpu_peer.medians(peer, each.series[:64])}
                for each in self._workloads
            }
            return self._error("chronos-2", run) or 0

        if not (error := error_in(gpu_peer.Chronos2(*parts, torch.float32))) <= 1e-3:
            self._fail("peer", f"in float32 it is {error:.2%} away, so it is not the same model")
        peer = gpu_peer.Chronos2(*parts, torch.bfloat16)
        lone, equal, mixed = (
            gpu_peer.best_speed(peer, each, self._seconds, self._rig.deadline)
            for each in self._workloads
        )
        self._measured["peer"] = {"equal": {"series_per_second": equal.series_per_second}}
        name = f"PyTorch bfloat16, batches of {equal.batch} and {mixed.batch}"
        rates = [f"{speed.series_per_second:,.0f}" for speed in (equal, mixed)]
        milliseconds = f"{1000 / lone.series_per_second:.2f}"
        print(ROW.format(name, milliseconds, *rates, f"{error_in(peer):.4%}", "", ""))
        del peer
        torch.cuda.empty_cache()

    def switches(self) -> None:
        self._time_reference("chronos-2")
        for switch in SWITCHES:
            name = f"chronos-2 bfloat16, no {switch}"
            self._time_worker(name, "chronos-2", "bfloat16", switch)

    def budget(self) -> None:
        """With a budget so small that it, and not max_step_tokens, ends a batch."""
        self._time_reference("chronos-2")
        weights = sum(tensor.nbytes for tensor in self._weights["chronos-2"].values()) // 2
        # A simulated GPU has a smaller context and margin.
        others = 480 if self._is_rehearsal else 1440
        name = "chronos-2 bfloat16, small budget"
        self._time_worker(name, "chronos-2", "bfloat16", budget_bytes=weights + others * MIB)

    def others(self) -> None:
        for model in ["chronos-bolt-small", "timesfm-2.5"]:
            self._time_precisions(model)

    def host(self) -> None:
        """What limits the feeding of any GPU. None is used."""
        model = self._model("chronos-2", HOLLOW)
        bulk: list[Workload] = [
            make_workload(name, 1792, self._rig.scratch) for name in ["readings", "counts"]
        ]
        seconds = 3
        stand_in = self._rig.on_fake_gpu("stand-in-worker")
        fed = stand_in.time_node(model, bulk, seconds, "float32")
        paced = stand_in.with_variables(STAND_IN_MICROSECONDS="20")
        kept_busy = paced.time_node(model, bulk[:1], seconds, "float32")
        idle = self._rig.on_fake_gpu("fake-gpu-worker").with_variables(FAKE_GPU_FAULT="idle")
        alone = idle.time_worker(model, bulk[:1], seconds, precision="bfloat16")
        admission = {
            (running, jobs): self._rig.drive(
                "admission", max_running=running, jobs=jobs, seconds=0.2
            )["microseconds"]
            for running, jobs in [(256, 1), (4096, 1), (4096, 1000)]
        }
        self._host_lines = [
            f"The host, on {len(os.sched_getaffinity(0))} cores and with no GPU:",
            *(
                f"  the node feeds a stand-in worker {fed[each.name]['series_per_second']:,.0f} "
                f"series of {each.name} a second"
                for each in bulk
            ),
            f"  and {kept_busy['readings']['series_per_second']:,.0f} to one whose device can take "
            "50,000",
            f"  the worker prepares and finishes {alone['readings']['series_per_second']:,.0f} "
            "series a second, if the device takes no time",
            *(
                f"  admission takes {microseconds:.2f} µs a series at max_running {running}, "
                f"from {jobs} job(s)"
                for (running, jobs), microseconds in admission.items()
            ),
        ]

    def summary(self) -> list[str]:
        lines = list(self._host_lines)
        if "peer" in self._measured:
            theirs = self._measured["peer"]["equal"]["series_per_second"]
            for way in ["worker", "through the node"]:
                if run := self._measured.get(name := f"chronos-2 bfloat16, {way}"):
                    ratio = run["equal"]["series_per_second"] / theirs
                    lines.append(f"{name}: {ratio:.2f} times the peer on equal lengths")
        return lines


def main() -> None:
    arguments = read_options()
    is_rehearsal = arguments.device == "cpu"
    is_small = arguments.size == "small" or (is_rehearsal and arguments.size is None)
    if not is_rehearsal and not torch.cuda.is_available():
        sys.exit("torch finds no GPU; --device cpu rehearses without one")

    start = time.monotonic()
    where = "a simulated GPU, whose speeds mean nothing"
    print(
        f"On {where if is_rehearsal else torch.cuda.get_device_name()}; torch {torch.__version__}"
    )
    print(f"The models are {'small' if is_small else 'of the published sizes'}, 64 steps ahead.")
    print("Lone and equal series have 512 points, and mixed ones 32 to 2,048. The error is the")
    print("largest distance from the portable path in float32, in a series' standard deviations.\n")
    print(ROW.format("", "lone ms", "equal /s", "mixed /s", "error", "peak MiB", "budget MiB"))
    with tempfile.TemporaryDirectory() as scratch:
        deadline = start + arguments.seconds_left
        rig = Rig(arguments.kit, Path(scratch), "ainode-worker-cuda", deadline)
        rig = rig.on_fake_gpu("fake-gpu-worker") if is_rehearsal else rig
        benchmark = Benchmark(rig, is_rehearsal, is_small)
        for part in arguments.only:
            with benchmark.attempt(part):
                getattr(benchmark, part.replace("-", "_"))()
    print("", *benchmark.summary(), sep="\n")
    outcome = f"These failed: {', '.join(benchmark.failures)}" if benchmark.failures else "Passed"
    print(f"{outcome}, in {time.monotonic() - start:.0f} seconds.")
    sys.exit(1 if benchmark.failures else 0)


if __name__ == "__main__":
    main()
