"""Chronos-2 in plain PyTorch: the peer of bench/gpu, where chronos-forecasting cannot be had."""

import statistics
import time
from dataclasses import dataclass
from typing import Any

import torch
from torch.nn import functional

from gpu_inputs import HORIZON, Workload

PATCH = 16


class Chronos2:
    """All its layers run in `dtype`, on batches that are padded to their longest series.

    The model's package lets every series of a batch attend to every other, and masks that out. This
    peer leaves the step out, which gives the same forecasts and is faster.
    """

    def __init__(self, config: Any, weights: dict[str, Any], device: str, dtype: Any) -> None:
        self._config = config
        self._device = device
        self._dtype = dtype
        self._weights = {name: tensor.to(device, dtype) for name, tensor in weights.items()}

    def predict(self, padded: Any, has_gaps: bool) -> Any:
        """From [series, points], with NaN in front, to [series, level, step]. Both on the host."""
        values = padded.to(self._device)
        present = ~values.isnan()
        mean = values.nanmean(1, keepdim=True)
        deviation = (values - mean).square().nanmean(1, keepdim=True).sqrt()
        scaled = ((values - mean) / deviation).asinh().nan_to_num()
        hidden = self._embed(scaled, present)
        seen = functional.pad(
            present.unflatten(1, (-1, PATCH)).any(2), (0, 1 + HORIZON // PATCH), value=True
        )
        mask = seen[:, None, None] if has_gaps else None
        rotation = self._rotation(hidden.size(1))
        for block in range(self._config["num_layers"]):
            layer = f"encoder.block.{block}.layer"
            hidden = hidden + self._attend(hidden, f"{layer}.0", rotation, mask)
            lone = self._linear(self._norm(hidden, f"{layer}.1"), f"{layer}.1.self_attention.v")
            hidden = hidden + self._linear(lone, f"{layer}.1.self_attention.o")
            wide = self._linear(self._norm(hidden, f"{layer}.2"), f"{layer}.2.mlp.wi").relu_()
            hidden = hidden + self._linear(wide, f"{layer}.2.mlp.wo")
        future = self._norm(hidden[:, -HORIZON // PATCH :], "encoder", "final_layer_norm")
        patches = self._residual_block(future, "output_patch_embedding").float()
        levels = patches.unflatten(2, (-1, PATCH)).transpose(1, 2).flatten(2)
        return (levels.sinh() * deviation[..., None] + mean[..., None]).cpu()

    def _embed(self, scaled: Any, present: Any) -> Any:
        count, length = scaled.shape
        times = torch.arange(-length, HORIZON, device=self._device).expand(count, -1)
        parts = [
            times / self._config["chronos_config"]["context_length"],
            functional.pad(scaled, (0, HORIZON)),
            functional.pad(present.float(), (0, HORIZON)),
        ]
        features = torch.cat([part.unflatten(1, (-1, PATCH)) for part in parts], 2)
        tokens = self._residual_block(features.to(self._dtype), "input_patch_embedding")
        past, future = tokens.tensor_split([length // PATCH], 1)
        return torch.cat([past, self._weights["shared.weight"][1].expand(count, 1, -1), future], 1)

    def _rotation(self, tokens: int) -> tuple[Any, Any]:
        half = self._config["d_kv"] // 2
        rates = self._config["rope_theta"] ** (-torch.arange(half, device=self._device) / half)
        angles = torch.arange(tokens, device=self._device).outer(rates)
        cosines, sines = angles.cos().to(self._dtype), angles.sin().to(self._dtype)
        return torch.cat([cosines, cosines], 1), torch.cat([-sines, sines], 1)

    def _attend(self, hidden: Any, layer: str, rotation: tuple[Any, Any], mask: Any) -> Any:
        normed, width = self._norm(hidden, layer), self._config["d_kv"]
        queries, keys, values = (
            self._linear(normed, f"{layer}.self_attention.{name}")
            .unflatten(2, (-1, width))
            .transpose(1, 2)
            for name in "qkv"
        )
        cosines, sines = rotation
        queries, keys = (x * cosines + x.roll(width // 2, 3) * sines for x in (queries, keys))
        attended = functional.scaled_dot_product_attention(queries, keys, values, mask, scale=1.0)
        return self._linear(attended.transpose(1, 2).flatten(2), f"{layer}.self_attention.o")

    def _residual_block(self, x: Any, module: str) -> Any:
        wide = self._linear(x, f"{module}.hidden_layer").relu_()
        skipped = self._linear(x, f"{module}.residual_layer")
        return self._linear(wide, f"{module}.output_layer") + skipped

    def _linear(self, x: Any, module: str) -> Any:
        bias = self._weights.get(f"{module}.bias")
        return functional.linear(x, self._weights[f"{module}.weight"], bias)

    def _norm(self, x: Any, layer: str, name: str = "layer_norm") -> Any:
        weight = self._weights[f"{layer}.{name}.weight"]
        return functional.rms_norm(x, weight.shape, weight, self._config["layer_norm_epsilon"])


def pad(series: list[Any]) -> tuple[Any, bool]:
    longest = -(-max(map(len, series)) // PATCH) * PATCH
    rows = [functional.pad(one.float(), (longest - len(one), 0), value=torch.nan) for one in series]
    return torch.stack(rows), any(len(one) <= longest - PATCH for one in series)


def medians(peer: Chronos2, series: list[Any]) -> list[list[float]]:
    levels = peer.predict(*pad(series))
    return list(levels[:, levels.size(1) // 2].tolist())


@dataclass(frozen=True, order=True)
class Speed:
    series_per_second: float
    batch: int


def best_speed(peer: Chronos2, workload: Workload, seconds: float, deadline: float) -> Speed:
    """Over batch sizes, with the series sorted by length and padded before the clock starts."""
    series = sorted(workload.series, key=len)
    # cuDNN's attention takes a good part of a second to plan for each new shape.
    torch.backends.cuda.enable_cudnn_sdp(len(series[0]) == len(series[-1]))
    speeds = []
    for size in {max(min(len(series), 2048) >> halvings, 1) for halvings in range(7)}:
        batches = [pad(series[first : first + size]) for first in range(0, len(series), size)]
        rounds: list[float] = []
        # The first round meets each shape for the first time, and does not count.
        while len(rounds) < 2 or sum(rounds[1:]) < seconds / 4:
            if time.monotonic() > deadline:
                raise TimeoutError("the time was up")
            start = time.perf_counter()
            with torch.inference_mode():
                for batch in batches:
                    peer.predict(*batch)
            rounds.append(time.perf_counter() - start)
        speeds.append(Speed(len(series) / statistics.median(rounds[1:]), size))
    return max(speeds)
