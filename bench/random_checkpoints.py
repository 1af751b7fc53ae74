"""Checkpoints of published sizes with seeded random weights, saved by their makers' packages.

They stand in for models whose weights cannot be downloaded everywhere. Speed and memory do not
depend on the values, since these families' layers have no ReLU whose zeros could be skipped.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

SUFFIX = "-random"


def randomize(model: Any) -> Any:
    import torch

    torch.manual_seed(0)
    for name, tensor in model.named_parameters():
        is_scale = tensor.dim() == 1 and not name.endswith("bias")
        tensor.data.normal_(1 if is_scale else 0, 0.5 / tensor.shape[-1] ** 0.5)
    return model


def write_chronos3(width: int, layers: int, folder: Path) -> None:
    """The maker gives only the number of parameters, which these widths and depths come near."""
    from chronos.chronos3 import Chronos3Config, Chronos3Model

    patches = dict.fromkeys(["input_patch_size", "input_patch_stride", "output_patch_size"], 16)
    levels = [0.001, 0.005, *(percent / 100 for percent in range(1, 100)), 0.995, 0.999]
    limits = dict.fromkeys(["max_series_tokens", "max_position_row_tokens"], 1)
    config = Chronos3Config(
        d_model=width,
        d_ff=4 * width,
        num_heads=width // 64,
        num_layers=layers,
        use_aggregation_head=True,
        text_config={"embed_dim": 1024, "embedding_model_id": "none", **limits},
        chronos_config={
            "context_length": 32_768,
            "max_output_patches": 64,
            "quantiles": levels,
            **patches,
        },
    )
    randomize(Chronos3Model(config)).save_pretrained(folder)


def write_t0(is_gamma: bool, folder: Path) -> None:
    from t0 import T0Config, T0Forecaster

    config = (T0Config.large() if is_gamma else T0Config.medium()).to_dict()
    if is_gamma:
        config |= {"xpos_scale_layout": "halves", "scaler_zero_no_value": False}
    model = randomize(T0Forecaster(**config))
    # Or the steps between the levels would add up to a number whose sinh is enormous.
    model.decoder.residual_layer.bias.data -= 2.5
    model.save_pretrained(folder)


WRITERS: dict[str, Callable[[Path], None]] = {
    "chronos-3-tiny" + SUFFIX: partial(write_chronos3, 384, 6),
    "chronos-3-small" + SUFFIX: partial(write_chronos3, 768, 12),
    "t0-alpha" + SUFFIX: partial(write_t0, False),
    "t0-gamma" + SUFFIX: partial(write_t0, True),
}
