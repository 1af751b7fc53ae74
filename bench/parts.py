"""The parts of bench/run. Each yields the pairs to time, and keeps a pair's sides up meanwhile."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path

import exports
from ceiling import Ceiling
from duckdb_host import DuckDbHost
from instruction_sets import holds_packages, holds_runtimes
from package_peer import Package
from peer import Peer, new_process, running_peer
from rig import Rig
from runtime_peers import OnnxRuntime, OpenVino, Runtime
from tuning import Candidate, fastest
from workloads import Forecaster, Workload, read_series

OF_ONE_LENGTH = "lone", "equal", "untuned-lone", "untuned-equal"


@dataclass(frozen=True)
class Side:
    name: str
    forecaster: Forecaster
    workload: Workload
    # For one that has its processes to itself.
    peak_bytes: Callable[[], int] | None = None
    settings: str = ""


@dataclass(frozen=True)
class Pair:
    first: Side
    second: Side
    # Whether the result is the time that the first adds to a call, and not how much faster it is.
    is_overhead: bool = False


def ours(rig: Rig, precision: str, workload: Workload) -> Side:
    node = rig.node(precision)
    return Side(f"ainode {precision}", node, workload, node.peak_bytes)


def theirs(name: str, peer: Peer, workload: Workload) -> Side:
    return Side(name, peer, workload, peer.peak_bytes, str(peer.forecaster))


def takes_part(rig: Rig, name: str, holds: Callable[[str | None], bool]) -> bool:
    if not holds(rig.max_isa):
        print(f"\nLeft out: {name}, which cannot be held to {rig.max_isa} on this processor.")
    return holds(rig.max_isa)


def tuned(rig: Rig, candidates: Sequence[Candidate], workload: Workload) -> Candidate:
    """No side is tuned on the untuned shapes: a peer runs them as it does the usual ones."""
    if workload.name.startswith("untuned-"):
        workload = rig.workloads[workload.name.removeprefix("untuned-")]
    return fastest(candidates, workload, rig.exact(workload), rig.exports / "tuning")


def batch_sizes(workload: Workload, *divisors: int) -> list[int]:
    return sorted({max(len(workload.calls[0]) // divisor, 1) for divisor in divisors})


def best_package(rig: Rig, precision: str, workload: Workload) -> Package:
    batches = batch_sizes(workload, 1, 2, 4, 8)
    candidates = [Package(rig.model, precision, batch, rig.checkpoint) for batch in batches]
    return tuned(rig, candidates, workload)


def precisions(rig: Rig) -> Iterator[Pair]:
    """ainode in bfloat16 and int8 against itself in float32."""
    for precision in rig.precisions("bfloat16", "int8"):
        for workload in rig.timed():
            yield Pair(ours(rig, precision, workload), ours(rig, "float32", workload))


def ceiling(rig: Rig) -> Iterator[Pair]:
    """Chronos-2 against its matrix products alone, at oneDNN's best rate."""
    if rig.model != "chronos-2":
        return
    with new_process() as process:
        for precision in rig.precisions():
            for workload in rig.timed("equal"):
                limit = Side(
                    f"the {precision} ceiling", Peer(process, Ceiling(precision)), workload
                )
                yield Pair(ours(rig, precision, workload), limit)


def package(rig: Rig) -> Iterator[Pair]:
    """ainode against the model's own Python package."""
    if not takes_part(rig, "the package", holds_packages):
        return
    is_timesfm = rig.model == "timesfm-2.5"
    for precision in rig.precisions():
        # No package has int8, and TimesFM's has only float32.
        its_precision = "float32" if precision == "int8" or is_timesfm else precision
        # The package's turns are the longest, so only float32 gets every workload.
        every = OF_ONE_LENGTH if is_timesfm else rig.workloads
        names = every if precision == "float32" else ("lone", "equal")
        with new_process() as process:
            for workload in rig.timed(*names):
                peer = Peer(process, best_package(rig, its_precision, workload))
                side = theirs(f"the package in {its_precision}", peer, workload)
                yield Pair(ours(rig, precision, workload), side)


def layouts(workload: Workload) -> list[tuple[int, int]]:
    """Batch sizes and streams: all cores on one batch, or each core on a batch of its own."""
    shared = [(batch, 1) for batch in batch_sizes(workload, 1, 2, 4)]
    cores = len(os.sched_getaffinity(0))
    if cores == 1 or len(workload.calls[0]) < cores:
        return shared
    return shared + [(batch, cores) for batch in batch_sizes(workload, cores, 2 * cores, 4 * cores)]


def against_runtime(
    rig: Rig, precision: str, name: str, makers: Sequence[Callable[[int, int], Runtime]]
) -> Iterator[Pair]:
    """Each maker is a way to run a batch size in a number of streams."""
    for workload in rig.timed(*OF_ONE_LENGTH):
        settings = [make(*layout) for make in makers for layout in layouts(workload)]
        # A process for each shape, so that its memory holds one compiled model.
        with running_peer(tuned(rig, settings, workload)) as peer:
            yield Pair(ours(rig, precision, workload), theirs(name, peer, workload))


def float32_export(rig: Rig) -> Path:
    return exports.made_once(rig.exports / "float32.onnx", exports.write_float32)


def onnxruntime(rig: Rig) -> Iterator[Pair]:
    """Chronos-2 against ONNX Runtime, in float32 and int8."""
    if rig.model != "chronos-2" or not takes_part(rig, "ONNX Runtime", holds_runtimes):
        return
    for precision in rig.precisions("float32", "int8"):
        file = float32_export(rig)
        if precision == "int8":
            file = exports.made_once(rig.exports / "int8.onnx", exports.write_onnx_int8, file)
        make = partial(OnnxRuntime, file)
        yield from against_runtime(rig, precision, f"ONNX Runtime {precision}", [make])


def openvino_int8_exports(rig: Rig) -> dict[str, Path]:
    float32 = float32_export(rig)
    # Earlier stretches than the workloads', of the same data.
    samples = [values[:512] for values in read_series(rig.data / "m4_hourly.csv.gz", 23)]
    dynamic, static = rig.exports / "dynamic-int8.xml", rig.exports / "static-int8.xml"
    return {
        "dynamic": exports.made_once(dynamic, exports.write_openvino_int8, float32, None),
        "static": exports.made_once(static, exports.write_openvino_int8, float32, samples),
    }


def openvino(rig: Rig) -> Iterator[Pair]:
    """Chronos-2 against OpenVINO, in each precision."""
    if rig.model != "chronos-2" or not takes_part(rig, "OpenVINO", holds_runtimes):
        return
    hints = {"float32": "f32", "bfloat16": "bf16"}
    for precision in rig.precisions(*hints):
        make = partial(OpenVino, float32_export(rig), float_type=hints[precision])
        yield from against_runtime(rig, precision, f"OpenVINO {precision}", [make])
    if rig.precisions("int8"):
        usable = [hints[each] for each in hints if each in rig.offered_precisions]
        # Static int8 is the faster and dynamic int8 the more accurate, so both are shown.
        for kind, file in openvino_int8_exports(rig).items():
            makers = [partial(OpenVino, file, float_type=hint) for hint in usable]
            yield from against_runtime(rig, "int8", f"OpenVINO {kind} int8", makers)


def sql(rig: Rig) -> Iterator[Pair]:
    """A query on a DuckDB table against the same forecast through Thrift."""
    for precision in rig.precisions()[:1]:
        host = DuckDbHost(rig.node(precision), rig.model)
        for workload in rig.timed("lone", "equal"):
            in_sql = Side(f"ainode {precision} through DuckDB", host, workload)
            yield Pair(in_sql, ours(rig, precision, workload), is_overhead=True)


def horizon(rig: Rig) -> Iterator[Pair]:
    """Chronos-Bolt 64 steps ahead, which is one pass, against 640; and its package at both."""
    if not rig.model.startswith("chronos-bolt"):
        return

    def ahead(workload: Workload, steps: int, every: int) -> Workload:
        """With only every so many series, since far ahead each costs many times as much."""
        series = workload.series[::every]
        calls = [[each] for each in series] if workload.is_lone else [series]
        return Workload(workload.name, steps, calls)

    workloads = rig.timed("lone", "equal")
    for precision in rig.precisions()[:1]:
        for workload in workloads:
            near, far = (
                ours(rig, precision, ahead(workload, *each)) for each in [(64, 1), (640, 16)]
            )
            yield Pair(
                replace(near, name=f"{near.name}, 64 ahead", peak_bytes=None),
                replace(far, name=f"{far.name}, 640 ahead", peak_bytes=None),
            )
        if not takes_part(rig, "the package", holds_packages):
            return
        with new_process() as process:
            for (steps, every), usual in product([(64, 1), (640, 64)], workloads):
                workload = ahead(usual, steps, every)
                peer = Peer(process, best_package(rig, "float32", workload))
                side = theirs(f"the package in float32, {steps} ahead", peer, workload)
                yield Pair(ours(rig, precision, workload), side)


def cores(rig: Rig) -> Iterator[Pair]:
    """A pool on all cores against a pool on one."""
    first, *others = sorted(os.sched_getaffinity(0))
    if not others:
        print("\nLeft out: the scaling with cores, since there is only one.")
        return
    for precision in rig.precisions("float32", "int8"):
        for workload in rig.timed("lone", "equal"):
            alone = Side("the same on one core", rig.node(precision, only_core=first), workload)
            yield Pair(ours(rig, precision, workload), alone)


PARTS = {
    part.__name__: part
    for part in (precisions, ceiling, package, onnxruntime, openvino, sql, horizon, cores)
}
