"""Records in seeded_cases.jsonl what each family's own package forecasts on seeded random weights.

The arguments name the families to record again. The packages need two environments:

    pip install chronos-forecasting==3.0.0 timesfm==3.0.2 'tfc-t0[torch]==0.6.1'
    python tests/worker/models/make_seeded_cases.py chronos2 chronos3 bolt t0 timesfm

    pip install sktime==1.3.0 transformers==4.40.1 torch
    python tests/worker/models/make_seeded_cases.py timer sundial

The weights mirror tests/support/random_model.cc, the noise ainode/worker/models/noise.h, and the
inputs seeded_test.cc.
"""

import copy
import itertools
import json
import math
import sys
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from unittest import mock

import numpy as np
import torch

RECORD = Path(__file__).with_name("seeded_cases.jsonl")
# How many values of a forecast are kept, evenly spread from its first to its last. The 127
# intervals are a prime number, so the kept values fall on different steps in each line.
KEPT_VALUES = 128
DECILES = [i / 10 for i in range(1, 10)]


@dataclass(frozen=True)
class Case:
    name: str
    # One length for each series. Several series are forecast jointly.
    lengths: list[int]
    horizon: int
    # The rows of each series.
    targets: int = 1
    past_covariates: int = 0
    known_covariates: int = 0
    # Every other row lacks the steps in this range, which may reach into the known future.
    gap: tuple[int, int] = (0, 0)
    # Most values are zero, and none is negative.
    sparse: bool = False
    # The mean and the deviation of the values, and whether they are rounded.
    level: float = 3
    spread: float = 2
    whole: bool = False
    revin: bool = True
    samples: int = 1
    seed: int = 0

    def row(self, number, length, future_steps=0):
        noise = normal_noise(length + 1000 * number, 0, length + future_steps)
        values = self.level + self.spread * noise
        if self.whole:
            values = values.round()
        if self.sparse:
            values = (values - 5).clamp(min=0)
        if number % 2 == 0:
            values[slice(*self.gap)] = torch.nan
        return values

    def lone_row(self):
        [length] = self.lengths
        return self.row(0, length)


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
    for name, tensor in model.named_parameters():
        seed = 0
        for letter in name.encode():
            seed = (seed * 31 + letter) % 2**64
        values = normal_noise(seed, 0, tensor.numel()) * (0.5 / tensor.shape[-1] ** 0.5)
        is_scale = tensor.dim() == 1 and not name.endswith("bias")
        tensor.data.copy_(values.view(tensor.shape) + (0.5 if is_scale else 0))
    return model.eval()


def record(name, config, forecast, cases):
    """A line of the file. `forecast` gives a case's values as [target][line][step]."""

    def recorded(case):
        values = np.asarray(forecast(case), np.float64).flatten()
        count = min(KEPT_VALUES, len(values))
        kept = values[np.arange(count) * (len(values) - 1) // (count - 1)]
        digits = 6 - math.floor(math.log10(case.spread or 1))
        return asdict(case) | {"size": len(values), "expected": kept.round(digits).tolist()}

    return {"name": name, "config": config, "cases": [recorded(case) for case in cases]}


# Its heads together are wider than the model, so that the two widths cannot be confused.
CHRONOS = {
    "d_model": 64,
    "d_ff": 128,
    "d_kv": 32,
    "num_heads": 3,
    "num_layers": 3,
    "layer_norm_epsilon": 1e-6,
    "feed_forward_proj": "relu",
}
CHRONOS_PATCHES = {"input_patch_size": 16, "input_patch_stride": 16, "use_reg_token": True}
COVARIATES = {"past_covariates": 1, "known_covariates": 2}


def rows_by_kind(case):
    """The targets, the past covariates and the known ones, each as [series][row].

    Rows are numbered as the worker gets them: the targets of all series, then covariates.
    """
    numbers = itertools.count()

    def rows(count, future_steps=0):
        return [
            [case.row(next(numbers), length, future_steps) for _ in range(count)]
            for length in case.lengths
        ]

    return rows(case.targets), rows(case.past_covariates), rows(case.known_covariates, case.horizon)


def chronos2_inputs(case):
    return [
        {
            "target": torch.stack(targets),
            "past_covariates": {f"past{i}": row for i, row in enumerate(past)}
            | {f"known{i}": row[: -case.horizon] for i, row in enumerate(known)},
            "future_covariates": {f"known{i}": row[-case.horizon :] for i, row in enumerate(known)},
        }
        for targets, past, known in zip(*rows_by_kind(case), strict=True)
    ]


def chronos2():
    from chronos.chronos2 import Chronos2CoreConfig, Chronos2Model, Chronos2Pipeline

    settings = CHRONOS_PATCHES | {
        "quantiles": [0.01, *DECILES, 0.99],
        "context_length": 512,
        "output_patch_size": 16,
        "max_output_patches": 3,
        "use_arcsinh": True,
    }
    config = CHRONOS | {
        "architectures": ["Chronos2Model"],
        "rope_theta": 10000,
        "chronos_config": settings,
    }
    model = randomize(Chronos2Model(Chronos2CoreConfig(**copy.deepcopy(config))))

    def forecast(case):
        inputs = chronos2_inputs(case)
        jointly = len(inputs) > 1
        return torch.cat(
            Chronos2Pipeline(model).predict(inputs, case.horizon, cross_learning=jointly)
        )

    cases = [
        Case("three passes", [100], 110),
        Case("group in two passes", [90, 21, 50], 60, **COVARIATES),
        Case("past the limit", [600], 55, known_covariates=1),
        Case("short", [5], 3),
        Case("gaps", [150], 24, gap=(70, 125)),
        Case("missing end", [70], 24, gap=(50, 70)),
        Case("covariates", [77], 40, **COVARIATES),
        Case("covariates with gaps", [77], 60, gap=(40, 85), **COVARIATES),
        Case("three targets", [64], 17, targets=3),
        Case("group", [40, 200, 7, 96], 24),
        Case("group with covariates", [33, 130, 75], 20, targets=2, gap=(3, 30), **COVARIATES),
    ]
    yield record("chronos2", config, forecast, cases)


# For the families that read several rows, and whose forecasts depend on the data's units.
ROW_CASES = [
    Case("short", [5], 3),
    Case("whole patches", [128], 32),
    Case("gaps", [150], 24, gap=(70, 125)),
    Case("missing end", [70], 12, gap=(50, 70)),
    Case("constant", [50], 10, level=3.5, spread=0),
    Case("constant with covariates", [50], 10, level=-3.5, spread=0, **COVARIATES),
    Case("large units", [90], 10, level=20_000, spread=3_000),
    Case("small units", [90], 10, level=-0.001, spread=0.0004, known_covariates=1),
    Case("covariates", [77], 40, **COVARIATES),
    Case("covariates with gaps", [77], 12, gap=(40, 85), **COVARIATES),
    Case("a covariate without a past", [40], 12, gap=(0, 40), targets=2, known_covariates=1),
    Case("three targets", [64], 17, targets=3),
    Case("group", [40, 200, 7, 96], 24),
    Case("group with covariates", [33, 120, 75], 10, targets=2, gap=(3, 30), **COVARIATES),
]


# The package insists on these, though it reads no text here.
TEXT = {
    "embed_dim": 8,
    "embedding_model_id": "none",
    "max_series_tokens": 1,
    "max_position_row_tokens": 1,
}


def record_chronos3(name, levels, text_config, cases):
    from chronos.chronos3 import Chronos3Config, Chronos3Model, Chronos3Pipeline

    settings = {"context_length": 512, "output_patch_size": 16, "max_output_patches": 4}
    config = {key: value for key, value in CHRONOS.items() if key != "feed_forward_proj"} | {
        "architectures": ["Chronos3Model"],
        "rope_theta": 10000,
        "logn_ref_time": 9,
        "logn_ref_group": 3,
        "text_config": text_config,
        "chronos_config": CHRONOS_PATCHES | settings | {"quantiles": levels},
    }
    pipeline = Chronos3Pipeline(randomize(Chronos3Model(Chronos3Config(**copy.deepcopy(config)))))

    def forecast(case):
        inputs = chronos2_inputs(case)
        return torch.cat(pipeline.predict(inputs, case.horizon, cross_learning=len(inputs) > 1))

    return record(name, config, forecast, cases)


def chronos3():
    cases = [
        *ROW_CASES,
        Case("three passes", [100], 150),
        Case("group in two passes", [90, 21, 50], 70, **COVARIATES),
        Case("past the limit", [600], 10, known_covariates=1),
        Case("just too long to upsample", [129], 16),
        Case("just too far to upsample", [128], 17),
        Case("floored at zero", [60], 12, sparse=True),
        Case("one of two floored at zero", [60], 12, level=1, spread=0.5, whole=True, targets=2),
        Case("positive", [9], 12, level=4),
        Case("whole numbers", [60], 12, level=100, spread=30, whole=True),
    ]
    yield record_chronos3("chronos3", DECILES, TEXT, cases)
    yield record_chronos3("chronos3_without_text", DECILES, None, cases[2::4])
    published = [0.001, 0.005, *(i / 100 for i in range(1, 100)), 0.995, 0.999]
    text_config = TEXT | {"anchor_skips_unobserved_rows": False}
    cases = [Case("two passes", [100], 70), Case("empty rows", [70, 20], 8, gap=(0, 70), targets=2)]
    yield record_chronos3("chronos3_with_103_levels", published, text_config, cases)


def t0_input(case):
    """One group, whose shorter series are padded as TimeSeries.batch does it."""
    from t0 import MaskType, TimeSeries, VariateType

    def stacked(kind, length):
        rows = [row for series in kind for row in series]
        padded = [torch.cat([torch.full([length - len(row)], torch.nan), row]) for row in rows]
        return torch.stack(padded)[None] if padded else None

    targets, past, known = rows_by_kind(case)
    length = max(case.lengths)
    series = TimeSeries.from_array(
        stacked(targets + past, length), stacked(known, length + case.horizon), horizon=case.horizon
    )
    first = case.targets * len(case.lengths)
    roles = series.variate_type.clone()
    roles[first : first + case.past_covariates * len(case.lengths)] = VariateType.HISTORICAL
    starts = [
        length - own
        for kind in (targets, past, known)
        for own, rows in zip(case.lengths, kind, strict=True)
        for _ in rows
    ]
    is_padding = torch.arange(series.seq_len) < torch.tensor(starts)[:, None]
    return replace(
        series,
        mask=series.mask.masked_fill(is_padding, MaskType.PAD),
        group_ids=series.group_ids.masked_fill(is_padding, -1),
        variate_type=roles.masked_fill(is_padding, -1),
    )


def record_t0(name, settings, cases):
    from t0 import T0Forecaster

    sizes = {"embed_dim": 96, "num_heads": 3, "mlp_hidden_dim": 80, "patch_size": 32, "dropout": 0}
    config = sizes | settings
    model = randomize(T0Forecaster(**config))

    def forecast(case):
        levels, length = config["quantile_levels"], max(case.lengths)
        output = model.predict(t0_input(case), case.horizon, levels, context_length=length)
        return output.quantiles.transpose(1, 2)

    return record(name, config, forecast, cases)


def t0():
    cases = [
        *ROW_CASES,
        Case("long", [3000], 100),
        Case("three passes", [100], 2100),
        Case("group in two passes", [1100, 50], 1050, gap=(1090, 1110), **COVARIATES),
    ]
    gamma = {
        "num_layers": 6,
        "group_every_n": 3,
        "quantile_levels": [0.1, 0.5, 0.9],
        "scaler_eps": 0.01,
        "scaler_eps_mode": "std_clamp",
        "xpos_scale_layout": "halves",
        "scaler_zero_no_value": False,
    }
    yield record_t0("t0_as_gamma", gamma, cases)
    alpha = {"num_layers": 4, "group_every_n": 2, "quantile_levels": [0.1, 0.25, 0.5, 0.9]}
    yield record_t0("t0_as_alpha", alpha, cases[2::2])
    # On random weights, this many levels would overflow a sinh.
    levels = [0.01, *(i / 20 for i in range(1, 20)), 0.99]
    plain = {"num_layers": 2, "group_every_n": 0, "scaler_use_arcsinh": False, "patch_size": 16}
    yield record_t0("t0_with_21_levels", plain | {"quantile_levels": levels}, cases[2::6])


def bolt():
    from chronos.chronos_bolt import ChronosBoltModelForForecasting, ChronosBoltPipeline
    from transformers import T5Config

    settings = {"quantiles": DECILES, "context_length": 2048, "prediction_length": 32}
    config = CHRONOS | {
        "architectures": ["ChronosBoltModelForForecasting"],
        "num_decoder_layers": 2,
        "decoder_start_token_id": 0,
        "relative_attention_num_buckets": 32,
        "relative_attention_max_distance": 128,
        "chronos_config": CHRONOS_PATCHES | settings,
    }
    model = randomize(ChronosBoltModelForForecasting(T5Config(**copy.deepcopy(config))))

    def forecast(case):
        return ChronosBoltPipeline(model).predict(case.lone_row(), case.horizon)

    cases = [
        Case("three passes", [100], 70),
        Case("past the limit", [2100], 40),
        Case("short", [5], 3),
        Case("gaps", [150], 24, gap=(70, 125)),
        Case("whole patches", [320], 32),
    ]
    yield record("bolt", config, forecast, cases)


def timesfm():
    from timesfm import ForecastConfig
    from timesfm.timesfm_2p5 import timesfm_2p5_torch as package

    width, heads, layers = 160, 2, 3
    # The package has one size built in. Its patches and quantiles are kept, and the rest shrunk.
    full = package.TimesFM_2p5_200M_torch_module.config
    head = {"input_dims": width, "hidden_dims": width}
    block = replace(
        full.stacked_transformers.transformer, model_dims=width, hidden_dims=96, num_heads=heads
    )
    small = replace(
        full,
        tokenizer=replace(full.tokenizer, hidden_dims=width, output_dims=width),
        stacked_transformers=replace(
            full.stacked_transformers, num_layers=layers, transformer=block
        ),
        output_projection_point=replace(full.output_projection_point, **head),
        output_projection_quantiles=replace(full.output_projection_quantiles, **head),
    )
    with mock.patch.object(package.TimesFM_2p5_200M_torch_module, "config", small):
        model = package.TimesFM_2p5_200M_torch(torch_compile=False)
    randomize(model.model)
    config = {
        "architectures": ["TimesFmModelForPrediction"],
        "hidden_size": width,
        "intermediate_size": block.hidden_dims,
        "num_attention_heads": heads,
        "head_dim": width // heads,
        "num_hidden_layers": layers,
        "rms_norm_eps": 1e-6,
        "patch_length": full.input_patch_len,
        "horizon_length": full.output_patch_len,
        "quantile_horizon_length": full.output_quantile_len,
        "context_length": full.context_limit,
        "quantiles": full.quantiles,
    }

    def forecast(case):
        row = case.lone_row().numpy()
        # The package rounds the context up to whole patches, so nothing is cut.
        model.compile(
            ForecastConfig(
                max_context=len(row),
                max_horizon=math.ceil(case.horizon / model.model.o) * model.model.o,
                normalize_inputs=True,
                use_continuous_quantile_head=True,
                force_flip_invariance=True,
                infer_is_positive=True,
                fix_quantile_crossing=True,
            )
        )
        _, [channels] = model.forecast(case.horizon, [row])
        # The first channel is the mean.
        return channels.T[1:]

    cases = [
        Case("three passes", [100], 300),
        Case("long", [2048], 129),
        Case("short", [5], 3),
        Case("gaps", [150], 24, gap=(70, 125)),
        Case("missing start", [150], 24, gap=(0, 40)),
        Case("never negative", [90], 48, sparse=True),
    ]
    yield record("timesfm", config, forecast, cases)


DECODER = {
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 3,
    "num_attention_heads": 2,
    "hidden_act": "silu",
    "input_token_len": 16,
}


def record_decoder(name, kind, kind_of_config, changes, cases):
    config = DECODER | changes | {"architectures": [kind.__name__]}
    model = randomize(kind(kind_of_config(**config)))

    def forecast(case):
        drawn = 0

        def injected(rows, columns, **_):
            nonlocal drawn
            first, drawn = drawn, drawn + rows * columns
            return normal_noise(case.seed, first, rows * columns).view(rows, columns)

        options = {"num_samples": case.samples} if "num_sampling_steps" in config else {}
        with mock.patch("torch.randn", injected):
            return model.generate(
                case.lone_row()[None], max_new_tokens=case.horizon, revin=case.revin, **options
            )

    return record(name, config, forecast, cases)


def timer():
    from sktime.libs.timer.configuration_timer import TimerConfig
    from sktime.libs.timer.modeling_timer import TimerForPrediction

    kinds = TimerForPrediction, TimerConfig
    cases = [
        Case("five passes", [47], 70),
        Case("one patch", [16], 5),
        Case("long", [500], 17),
        Case("unscaled", [64], 40, revin=False),
    ]
    yield record_decoder("timer", *kinds, {"output_token_lens": [16]}, cases)
    cases = [Case("three passes", [100], 96), Case("one pass", [33], 32)]
    yield record_decoder("timer_two_patches_a_pass", *kinds, {"output_token_lens": [32]}, cases)
    published = {
        "hidden_size": 1024,
        "intermediate_size": 2048,
        "num_hidden_layers": 8,
        "num_attention_heads": 8,
        "input_token_len": 96,
        "output_token_lens": [96],
    }
    cases = [Case("four passes", [2880], 300), Case("one pass", [191], 96)]
    yield record_decoder("timer_of_published_size", *kinds, published, cases)


def sundial():
    from sktime.libs.sundial.configuration_sundial import SundialConfig
    from sktime.libs.sundial.modeling_sundial import SundialForPrediction

    kinds = SundialForPrediction, SundialConfig
    small = {"output_token_lens": [32], "flow_loss_depth": 2, "num_sampling_steps": 12}
    cases = [
        Case("four passes", [47], 100, samples=4, seed=1),
        Case("short", [5], 3, seed=2),
        Case("long", [500], 33, samples=3, seed=3),
        Case("unscaled", [64], 64, revin=False, samples=2, seed=4),
    ]
    yield record_decoder("sundial", *kinds, small, cases)
    published = {
        "hidden_size": 768,
        "intermediate_size": 3072,
        "num_hidden_layers": 12,
        "num_attention_heads": 12,
        "output_token_lens": [720],
        "flow_loss_depth": 3,
        "num_sampling_steps": 50,
    }
    cases = [
        Case("two passes", [2880], 800, samples=3, seed=5),
        Case("one pass", [100], 24, samples=2, seed=6),
    ]
    yield record_decoder("sundial_of_published_size", *kinds, published, cases)


FAMILIES = {
    family.__name__: family for family in (chronos2, chronos3, bolt, t0, timesfm, timer, sundial)
}


def main():
    if not sys.argv[1:] or not set(sys.argv[1:]) <= set(FAMILIES):
        sys.exit(__doc__)
    models = [json.loads(line) for line in RECORD.read_text().splitlines()]
    for family in sys.argv[1:]:
        models = [model for model in models if model["family"] != family]
        models += [{"family": family} | model for model in FAMILIES[family]()]
    models.sort(key=lambda model: model["name"])
    lines = [json.dumps(model, separators=(",", ":"), allow_nan=False) for model in models]
    RECORD.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
