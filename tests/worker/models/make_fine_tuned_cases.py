"""Records in fine_tuned_cases.jsonl what the makers' packages forecast from fine-tuned checkpoints.

    pip install chronos-forecasting==3.0.0 peft==0.22.0 tfc-t0==0.6.1 transformers==5.27.1
    python tests/worker/models/make_fine_tuned_cases.py

Every trained tensor is seeded noise, which fine_tuned_test.cc writes again. A base model is seeded
noise too, unless it is a published one. make_seeded_cases.py describes the noise and the cases.
"""

import copy
import json
import re
import tempfile
from pathlib import Path

import torch
from chronos import Chronos2Pipeline, ChronosBoltPipeline
from chronos.chronos2 import Chronos2CoreConfig, Chronos2Model
from chronos.chronos3 import Chronos3Config, Chronos3Model, Chronos3Pipeline
from chronos.chronos_bolt import ChronosBoltModelForForecasting
from make_seeded_cases import (
    CHRONOS,
    CHRONOS_PATCHES,
    DECILES,
    TEXT,
    Case,
    chronos2_inputs,
    normal_noise,
    randomize,
    record,
    t0_input,
)
from peft import LoraConfig, PeftModel, get_peft_model
from safetensors.torch import load_file, save_file
from t0 import T0Forecaster
from transformers import T5Config, TimesFm2_5Config, TimesFm2_5ModelForPrediction

RECORD = Path(__file__).with_name("fine_tuned_cases.jsonl")
# The modules that Chronos2Pipeline.fit adapts.
USUAL_TARGETS = [
    *(f"self_attention.{name}" for name in "qkvo"),
    "output_patch_embedding.output_layer",
]
TYPES = {"F32": torch.float32, "F16": torch.float16, "BF16": torch.bfloat16}


def trained_values(name, shape, dtype):
    seed = 0
    for letter in name.encode():
        seed = (seed * 31 + letter) % 2**64
    values = normal_noise(seed, 0, shape.numel()).view(shape) * (0.5 / shape[-1] ** 0.5)
    if len(shape) == 1 and not name.endswith("bias"):
        values += 0.5
    if dtype == torch.bfloat16:
        # Cut off, as the test does, and not rounded.
        values = (values.view(torch.int32) & -(2**16)).view(torch.float32)
    return values.to(dtype)


def save_adapter(model, folder, type_name="F32", **settings):
    """Has peft save an adapter, fills its tensors with noise, and describes it for the test."""
    get_peft_model(model, LoraConfig(**settings)).save_pretrained(folder)
    path = Path(folder, "adapter_model.safetensors")
    tensors = {
        name: trained_values(name, tensor.shape, TYPES[type_name])
        for name, tensor in load_file(path).items()
    }
    save_file(tensors, path, metadata={"format": "pt"})
    config = json.loads(Path(folder, "adapter_config.json").read_text())
    config["target_modules"] = sorted(config["target_modules"])
    if Path(config["base_model_name_or_path"] or "").is_absolute():
        config["base_model_name_or_path"] = None
    # Tensors that differ only in their layer's number share a line: the shape, then the numbers.
    lines = {}
    for name, tensor in sorted(tensors.items()):
        number = re.search(r"\.(\d+)\.", name)
        kind = name.replace(number[0], ".#.", 1) if number else name
        lines.setdefault((kind, tensor.shape), []).append(int(number[1]) if number else 0)
    return {
        # As text, since the order of the patterns matters.
        "config": json.dumps(config, separators=(",", ":")),
        "type": type_name,
        "tensors": [[kind, list(shape), numbers] for (kind, shape), numbers in lines.items()],
    }


def record_chronos2_adapter(name, config, base, cases, **settings):
    with tempfile.TemporaryDirectory() as folder:
        adapter = save_adapter(Chronos2Model.from_pretrained(base), folder, **settings)
        pipeline = Chronos2Pipeline.from_pretrained(folder)

    def forecast(case):
        return torch.cat(pipeline.predict(chronos2_inputs(case), case.horizon))

    return record(name, config, forecast, cases) | {"adapter": adapter}


def published_chronos2():
    cases = [
        Case("two passes", [40], 1030),
        Case("gaps", [150], 24, gap=(70, 125)),
        Case("covariates", [77], 40, past_covariates=1, known_covariates=2),
        Case("constant", [50], 12, level=7, spread=0),
    ]
    settings = {"r": 8, "lora_alpha": 16, "target_modules": USUAL_TARGETS}
    yield record_chronos2_adapter("published_chronos2", None, "amazon/chronos-2", cases, **settings)


def small_chronos2():
    config = CHRONOS | {
        "architectures": ["Chronos2Model"],
        "rope_theta": 10000,
        "chronos_config": CHRONOS_PATCHES
        | {
            "quantiles": DECILES,
            "context_length": 512,
            "output_patch_size": 16,
            "max_output_patches": 3,
            "use_arcsinh": True,
        },
    }
    usual = {"r": 4, "lora_alpha": 6, "target_modules": USUAL_TARGETS}
    variants = {
        "rslora": usual | {"use_rslora": True, "type_name": "F16"},
        "dora": usual | {"use_dora": True, "type_name": "BF16"},
        # Where two patterns match, the first in this order counts, which is not the sorted one.
        "patterns": usual
        | {
            "use_rslora": True,
            "rank_pattern": {"q": 2, r"block\.[01]\..*": 3, "ention.v": 7},
            "alpha_pattern": {"o|k": 1.5, r"^encoder.block.\d{1,2}.layer.1.*": 12},
        },
        "lora_bias": usual | {"lora_bias": True, "target_modules": ["output_layer"]},
        "trained_whole": usual
        | {
            "target_modules": ["wi", "output_patch_embedding.hidden_layer"],
            "bias": "lora_only",
            "modules_to_save": ["input_patch_embedding", "final_layer_norm"],
        },
    }
    cases = [Case("covariates in two passes", [77], 60, known_covariates=1)]
    with tempfile.TemporaryDirectory() as base:
        randomize(Chronos2Model(Chronos2CoreConfig(**copy.deepcopy(config)))).save_pretrained(base)
        for name, settings in variants.items():
            yield record_chronos2_adapter(name, config, base, cases, **settings)


def with_every_layer_adapted(make_model):
    """The model with a DoRA adapter merged by peft, and the adapter's description."""
    settings = {"r": 4, "lora_alpha": 6, "use_dora": True}
    model = make_model()
    # These layers of Chronos-3 read only text, so the test's checkpoint lacks them.
    targets = [
        name
        for name, module in model.named_modules()
        if isinstance(module, torch.nn.Linear) and not name.startswith("text.")
    ]
    with tempfile.TemporaryDirectory() as folder:
        adapter = save_adapter(model, folder, target_modules=targets, **settings)
        return PeftModel.from_pretrained(make_model(), folder).merge_and_unload().eval(), adapter


def other_families():
    cases = [Case("covariates", [77], 40, past_covariates=1, known_covariates=2)]
    patches = {"context_length": 512, "output_patch_size": 16, "max_output_patches": 4}
    config = {key: value for key, value in CHRONOS.items() if key != "feed_forward_proj"} | {
        "architectures": ["Chronos3Model"],
        "rope_theta": 10000,
        "text_config": TEXT,
        "chronos_config": CHRONOS_PATCHES | patches | {"quantiles": DECILES},
    }
    chronos3, adapter = with_every_layer_adapted(
        lambda: randomize(Chronos3Model(Chronos3Config(**copy.deepcopy(config))))
    )

    def forecast_chronos3(case):
        return torch.cat(
            Chronos3Pipeline(chronos3).predict(
                chronos2_inputs(case), case.horizon, cross_learning=False
            )
        )

    yield record("chronos3_dora", config, forecast_chronos3, cases) | {"adapter": adapter}

    levels = [0.1, 0.5, 0.9]
    sizes = {"embed_dim": 96, "num_heads": 3, "mlp_hidden_dim": 80, "patch_size": 32, "dropout": 0}
    sizes |= {"num_layers": 2, "group_every_n": 2, "quantile_levels": levels}
    t0, adapter = with_every_layer_adapted(lambda: randomize(T0Forecaster(**sizes)))

    def forecast_t0(case):
        output = t0.predict(t0_input(case), case.horizon, levels, context_length=max(case.lengths))
        return output.quantiles.transpose(1, 2)

    yield record("t0_dora", sizes, forecast_t0, cases) | {"adapter": adapter}


def record_bolt(name, levels):
    config = CHRONOS | {
        "architectures": ["ChronosBoltModelForForecasting"],
        "num_decoder_layers": 2,
        "decoder_start_token_id": 0,
        "relative_attention_num_buckets": 32,
        "relative_attention_max_distance": 128,
        "chronos_config": CHRONOS_PATCHES
        | {"quantiles": levels, "context_length": 2048, "prediction_length": 32},
    }
    with tempfile.TemporaryDirectory() as folder:
        model = ChronosBoltModelForForecasting(T5Config(**copy.deepcopy(config)))
        randomize(model).save_pretrained(folder)
        pipeline = ChronosBoltPipeline.from_pretrained(folder)

    def forecast(case):
        [lines] = pipeline.predict(case.lone_row(), case.horizon)
        return lines[torch.tensor(levels).argsort()]

    cases = [
        Case("three passes", [100], 70, gap=(30, 55)),
        Case("constant", [50], 3, level=7, spread=0),
    ]
    return record(name, config, forecast, cases)


def bolt():
    yield record_bolt("bolt_median", [0.5])
    yield record_bolt("bolt_upper_side", [0.5, 0.9])
    yield record_bolt("bolt_lower_side", [0.1, 0.5])
    yield record_bolt("bolt_without_median", [0.7, 0.9])
    yield record_bolt("bolt_uneven_and_unsorted", [0.5, 0.99, 0.05, 0.6, 0.3])


def record_timesfm(name, cases, lora=None, **changes):
    sizes = {"hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 2, "head_dim": 32}
    sizes |= {"num_attention_heads": 2, "num_key_value_heads": 2, "output_quantile_len": 256}
    extra = {}
    with tempfile.TemporaryDirectory() as base, tempfile.TemporaryDirectory() as folder:
        model = TimesFm2_5ModelForPrediction(TimesFm2_5Config(**sizes, **changes))
        randomize(model).save_pretrained(base)
        config = json.loads(Path(base, "config.json").read_text())
        if lora:
            load = TimesFm2_5ModelForPrediction.from_pretrained
            extra["adapter"] = save_adapter(load(base), folder, **lora)
            model = PeftModel.from_pretrained(load(base), folder).eval()

    def forecast(case):
        row = case.lone_row()
        context = min(-(-len(row) // 32) * 32, config["context_length"])
        with torch.no_grad():
            [steps] = model(past_values=[row], forecast_context_len=context).full_predictions
        # The first channel is the mean. Crossings are mended as the timesfm package mends them.
        lines = steps.T[1:, : case.horizon]
        middle = len(lines) // 2
        lower = lines[: middle + 1].flip(0).cummin(0).values.flip(0)
        return torch.cat([lower[:-1], lines[middle:].cummax(0).values])

    return record(name, config, forecast, cases) | extra


def timesfm():
    cases = [Case("whole pass", [300], 128), Case("never negative", [90], 48, sparse=True)]
    yield record_timesfm("timesfm", [*cases, Case("constant", [50], 12, level=7, spread=0)])
    yield record_timesfm(
        "timesfm_switched",
        cases,
        context_length=128,
        use_continuous_quantile_head=False,
        force_flip_invariance=False,
        infer_is_positive=False,
        rope_parameters={"rope_type": "default", "rope_theta": 50.0},
    )
    lora = {"r": 4, "lora_alpha": 8, "target_modules": "all-linear"}
    yield record_timesfm("timesfm_lora", cases[:1], lora)


def main():
    models = [*published_chronos2(), *small_chronos2(), *other_families(), *bolt(), *timesfm()]
    lines = [json.dumps(model, separators=(",", ":"), allow_nan=False) for model in models]
    RECORD.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
