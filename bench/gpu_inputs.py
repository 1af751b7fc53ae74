"""The seeded models and series of bench/gpu, which needs no download."""

import ctypes
import json
import math
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

HORIZON = 64
DECILES = [level / 10 for level in range(1, 10)]
PATCHES = {"input_patch_size": 16, "input_patch_stride": 16, "use_reg_token": True}
T5 = {"d_kv": 64, "layer_norm_epsilon": 1e-6, "feed_forward_proj": "relu"}

# The sizes of the published checkpoints.
CONFIGS: dict[str, dict[str, Any]] = {
    "chronos-2": {
        "architectures": ["Chronos2Model"],
        **T5,
        "d_model": 768,
        "d_ff": 3072,
        "num_heads": 12,
        "num_layers": 12,
        "rope_theta": 10_000,
        "chronos_config": {
            **PATCHES,
            "context_length": 8192,
            "output_patch_size": 16,
            "max_output_patches": 64,
            "quantiles": [0.01, *(level / 20 for level in range(1, 20)), 0.99],
            "use_arcsinh": True,
        },
    },
    "chronos-bolt-small": {
        "architectures": ["ChronosBoltModelForForecasting"],
        **T5,
        "d_model": 512,
        "d_ff": 2048,
        "num_heads": 8,
        "num_layers": 6,
        "num_decoder_layers": 6,
        "relative_attention_num_buckets": 32,
        "relative_attention_max_distance": 128,
        "chronos_config": {
            **PATCHES,
            "context_length": 2048,
            "prediction_length": 64,
            "quantiles": DECILES,
        },
    },
    "timesfm-2.5": {
        "architectures": ["TimesFmModelForPrediction"],
        "context_length": 16384,
        "head_dim": 80,
        "hidden_size": 1280,
        "intermediate_size": 1280,
        "num_attention_heads": 16,
        "num_hidden_layers": 20,
        "patch_length": 32,
        "horizon_length": 128,
        "quantile_horizon_length": 1024,
        "quantiles": DECILES,
        "rms_norm_eps": 1e-6,
    },
}
# Each family ignores the others' keys.
SMALL = {"d_model": 64, "d_ff": 128, "num_heads": 1, "num_layers": 2, "num_decoder_layers": 2} | {
    "hidden_size": 80,
    "intermediate_size": 80,
    "num_attention_heads": 1,
    "num_hidden_layers": 2,
}
# All of Chronos-2's layers, with next to no channels, and no asinh, which is a GPU's work too.
HOLLOW = {"d_model": 16, "d_ff": 16, "d_kv": 16, "num_heads": 1} | {
    "chronos_config": CONFIGS["chronos-2"]["chronos_config"] | {"use_arcsinh": False}
}


def bytes_of(tensor: Any) -> bytes:
    """Without NumPy, which torch does not depend on."""
    contiguous = tensor.contiguous()
    return ctypes.string_at(contiguous.data_ptr(), contiguous.nbytes)


def random_weights(shapes: dict[str, list[int]]) -> dict[str, Any]:
    random = torch.Generator().manual_seed(0)
    weights = {}
    for name, shape in shapes.items():
        is_scale = len(shape) == 1 and not name.endswith("bias")
        noise = torch.randn(shape, generator=random) * (0.5 / math.sqrt(shape[-1]))
        weights[name] = noise + 0.5 if is_scale else noise
    return weights


def save_weights(weights: dict[str, Any], folder: Path) -> None:
    header, offset = {}, 0
    for name, tensor in weights.items():
        span = [offset, offset := offset + tensor.nbytes]
        header[name] = {"dtype": "F32", "shape": list(tensor.shape), "data_offsets": span}
    text = json.dumps(header).encode()
    with (folder / "model.safetensors").open("wb") as file:
        file.write(struct.pack("<Q", len(text)) + text)
        for tensor in weights.values():
            file.write(bytes_of(tensor))


@dataclass(frozen=True)
class Workload:
    name: str
    series: list[Any]
    file: Path

    def describe(self, seconds: float) -> dict[str, Any]:
        """As the driver reads it."""
        lengths = [len(values) for values in self.series]
        sizes = {"lengths": lengths, "horizon": HORIZON, "seconds": seconds}
        return {"name": self.name, "values": str(self.file), **sizes}

    def worst_error(self, forecasts: list[list[float]], exact: list[list[float]]) -> float:
        """As a share of the series' standard deviation. Both lists start with the first series."""
        errors = [
            (torch.tensor(one).double() - torch.tensor(other)).abs().max() / values.std()
            for one, other, values in zip(forecasts, exact, self.series, strict=False)
        ]
        return float(torch.stack(errors).max())


def make_workload(name: str, count: int, folder: Path) -> Workload:
    """`mixed` has 32 to 2,048 points a series, and all others 512. `counts` has whole numbers."""
    random = torch.Generator().manual_seed(1)
    lengths = [512] * count
    if name == "mixed":
        lengths = (32 * 64 ** torch.rand(count, generator=random)).int().tolist()
    series = []
    for number, length in enumerate(lengths):
        noise = torch.randn(length, generator=random, dtype=torch.float64)
        season = torch.sin(torch.arange(length) * (2 * math.pi / 24) + number)
        readings = 100 + 10 * season + 2 * noise
        series.append((2 + season + noise).round().clamp(min=0) if name == "counts" else readings)
    file = folder / f"{name}-{count}.f64"
    file.write_bytes(bytes_of(torch.cat(series)))
    return Workload(name, series, file)
