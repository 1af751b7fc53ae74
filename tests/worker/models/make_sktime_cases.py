"""Prints sktime_cases.jsonl: what sktime's Timer and Sundial forecast on seeded random weights.

    pip install sktime==1.3.0 transformers==4.40.1 torch
    python tests/worker/models/make_sktime_cases.py > tests/worker/models/sktime_cases.jsonl

The weights mirror tests/support/random_model.cc, and the noise ainode/worker/models/noise.h.
"""

import json
from unittest import mock

import numpy as np
import torch
from sktime.libs.sundial.configuration_sundial import SundialConfig
from sktime.libs.sundial.modeling_sundial import SundialForPrediction
from sktime.libs.timer.configuration_timer import TimerConfig
from sktime.libs.timer.modeling_timer import TimerForPrediction

SMALL = {
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 3,
    "num_attention_heads": 2,
    "hidden_act": "silu",
    "input_token_len": 16,
}
# The sizes of the published checkpoints.
FULL_TIMER = {
    "hidden_size": 1024,
    "intermediate_size": 2048,
    "num_hidden_layers": 8,
    "num_attention_heads": 8,
    "input_token_len": 96,
    "output_token_lens": [96],
}
FULL_SUNDIAL = {
    "hidden_size": 768,
    "intermediate_size": 3072,
    "num_hidden_layers": 12,
    "num_attention_heads": 12,
    "output_token_lens": [720],
    "flow_loss_depth": 3,
    "num_sampling_steps": 50,
}
# At most this many steps of each line are kept, evenly spread and with the last among them.
KEPT_STEPS = 40


def mix(bits):
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def normal_noise(seed, first, count):
    steps = np.arange(first + 1, first + count + 1, dtype=np.uint64)
    bits = mix(mix(np.array([seed], np.uint64)) + steps * np.uint64(0x9E3779B97F4A7C15))
    radius = ((bits >> np.uint64(32)) + 0.5) * 2.0**-32
    turn = (bits & np.uint64(0xFFFFFFFF)) * 2.0**-32
    return torch.tensor(np.sqrt(-2 * np.log(radius)) * np.cos(2 * np.pi * turn)).float()


def randomize(model):
    for name, tensor in model.state_dict().items():
        seed = 0
        for letter in name.encode():
            seed = (seed * 31 + letter) % 2**64
        values = normal_noise(seed, 0, tensor.numel()) * (0.5 / tensor.shape[-1] ** 0.5)
        is_scale = tensor.dim() == 1 and not name.endswith("bias")
        tensor.copy_(values.view(tensor.shape) + (0.5 if is_scale else 0))
    return model.eval()


def forecast(model, length, horizon, revin=True, samples=None, seed=0):
    drawn = 0

    def injected(rows, columns, **_):
        nonlocal drawn
        drawn += rows * columns
        return normal_noise(seed, drawn - rows * columns, rows * columns).view(rows, columns)

    context = 3 + 2 * normal_noise(length, 0, length)
    options = {"revin": revin} | ({"num_samples": samples} if samples else {})
    with mock.patch("torch.randn", injected):
        lines = model.generate(context[None], max_new_tokens=horizon, **options).view(-1, horizon)
    steps = np.unique(np.linspace(0, horizon - 1, KEPT_STEPS).astype(int)).tolist()
    return {
        "length": length,
        "horizon": horizon,
        "revin": revin,
        "samples": samples or 1,
        "seed": seed,
        "steps": steps,
        "expected": lines[:, steps].double().round(decimals=6).tolist(),
    }


def print_cases(kind, kind_of_config, changes, cases):
    config = SMALL | changes | {"architectures": [kind.__name__]}
    model = randomize(kind(kind_of_config(**config)))
    print(json.dumps({"config": config, "cases": [forecast(model, *case) for case in cases]}))


def main():
    timer = (TimerForPrediction, TimerConfig)
    sundial = (SundialForPrediction, SundialConfig)
    print_cases(
        *timer, {"output_token_lens": [16]}, [(47, 70), (16, 5), (500, 17), (64, 40, False)]
    )
    print_cases(*timer, {"output_token_lens": [32]}, [(100, 96), (33, 32)])
    print_cases(*timer, FULL_TIMER, [(2880, 300), (191, 96)])
    print_cases(
        *sundial,
        {"output_token_lens": [32], "flow_loss_depth": 2, "num_sampling_steps": 12},
        [(47, 100, True, 4, 1), (5, 3, True, 1, 2), (500, 33, True, 3, 3), (64, 64, False, 2, 4)],
    )
    print_cases(*sundial, FULL_SUNDIAL, [(2880, 800, True, 3, 5), (100, 24, True, 2, 6)])


if __name__ == "__main__":
    main()
