"""Holds ainode and its peers to an older processor's instructions."""

import os
from typing import NamedTuple

from workloads import processor_fact


class Level(NamedTuple):
    """What each library calls it."""

    aten: str
    onednn: str
    mkl: str
    # A processor with any of these flags in /proc/cpuinfo can do more.
    exceeded_by: str


# By ainode's names.
LEVELS = {
    "sse4": Level("default", "SSE41", "SSE4_2", "avx"),
    "avx2": Level("avx2", "AVX2", "AVX2", "avx_vnni avx512f"),
    "avx_vnni": Level("avx2", "AVX2_VNNI", "AVX2_E1", "avx512f"),
    "avx512bw": Level("avx512", "AVX512_CORE", "AVX512", "avx512_vnni"),
    "avx512": Level("avx512", "AVX512_CORE_BF16", "AVX512_E3", "amx_tile"),
    "amx": Level("avx512", "AVX512_CORE_AMX", "AVX512_E4", ""),
}


def is_exceeded(name: str) -> bool:
    return not set(LEVELS[name].exceeded_by.split()).isdisjoint(processor_fact("flags").split())


def holds_runtimes(name: str | None) -> bool:
    """ONNX Runtime's kernels, which OpenVINO uses for float32 too, take no limit."""
    return name is None or not is_exceeded(name)


def holds_packages(name: str | None) -> bool:
    """MKL takes a limit only on Intel's processors. On AMD's Zen its products use AVX2."""
    return name != "sse4" or processor_fact("vendor_id") == "GenuineIntel"


def hold_to(name: str) -> None:
    """For the processes that start from now on."""
    os.environ["AINODE_MAX_CPU_ISA"] = name
    # PyTorch takes its variable as an order, even if the processor lacks those instructions.
    if is_exceeded(name):
        level = LEVELS[name]
        os.environ.update(
            ATEN_CPU_CAPABILITY=level.aten,
            ONEDNN_MAX_CPU_ISA=level.onednn,
            MKL_ENABLE_INSTRUCTIONS=level.mkl,
        )
