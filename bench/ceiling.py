"""How long Chronos-2's matrix products alone would take at oneDNN's best rate."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from workloads import Run, Workload

WIDTH = 768
# 36 tokens through 12 layers, each of 13 square matrices once group attention is folded into one.
OPERATIONS_PER_SERIES = 2 * 36 * 12 * 13 * WIDTH**2


def packed_product(precision: str, rows: int) -> Callable[[], Any]:
    import torch

    x, weight = torch.rand(rows, WIDTH), torch.rand(4 * WIDTH, WIDTH)
    plain: tuple[Any, ...] = ("none", [], "")
    if precision != "int8":
        x, weight = (each.to(getattr(torch, precision)) for each in (x, weight))
        packed = torch.ops.mkldnn._reorder_linear_weight(weight, rows)
        return partial(torch.ops.mkldnn._linear_pointwise, x, packed, None, *plain)
    packed = torch.ops.onednn.qlinear_prepack((100 * weight).to(torch.int8), list(x.shape))
    scales = torch.ones(4 * WIDTH), torch.zeros(4 * WIDTH, dtype=torch.int32)
    operands = (100 * x).to(torch.uint8), 1.0, 0, packed, *scales, None, 1.0, 0, torch.float32
    return partial(torch.ops.onednn.qlinear_pointwise, *operands, *plain)


def operations_per_second(precision: str, rows: int) -> float:
    """The weights stay in the cache, which a model's do not."""
    product = packed_product(precision, rows)
    product()
    start, count = time.perf_counter(), 0
    while (seconds := time.perf_counter() - start) < 0.4:
        product()
        count += 1
    return count * 2 * rows * 4 * WIDTH**2 / seconds


@dataclass(frozen=True)
class Ceiling:
    precision: str

    def run(self, workload: Workload) -> Run:
        rate = max(operations_per_second(self.precision, rows) for rows in (144, 2048))
        return Run(len(workload.series) * OPERATIONS_PER_SERIES / rate, [])
