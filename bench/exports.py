"""Chronos-2 as files for ONNX Runtime and OpenVINO, which take a minute to make and so are kept."""

import logging
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import patch

from package_peer import load_pipeline
from peer import new_process
from workloads import Values

PATCH = 16
# An export takes any number of series, of any whole number of patches, but its horizon is fixed.
HORIZON = 48


def to_patches(series: list[Values]) -> Any:
    """The input of an export."""
    import numpy

    return numpy.array(series, numpy.float32).reshape(len(series), -1, PATCH)


def made_once(file: Path, write: Callable[..., None], *arguments: Any) -> Path:
    """Calls `write(file, *arguments)`, unless an earlier call finished."""
    done = file.with_name(file.name + ".done")
    if not done.exists():
        print(f"Writing {file.name}, which later runs reuse", flush=True)
        file.parent.mkdir(parents=True, exist_ok=True)
        with new_process() as process:
            process.submit(write, file, *arguments).result()
        done.touch()
    return file


def write_float32(file: Path) -> None:
    import torch

    einsum = torch.einsum

    def einsum_of_floats(equation: str, *operands: Any) -> Any:
        return einsum(equation, *(each.float() for each in operands))

    class Quantiles(torch.nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.model = load_pipeline("amazon/chronos-2", "float32").model

        def forward(self, context: Any) -> Any:
            outputs = self.model(context.flatten(1), num_output_patches=HORIZON // PATCH)
            return outputs.quantile_preds

    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    example, free = (torch.rand(4, 32, PATCH),), ({0: "batch", 1: "patches"},)
    # ONNX Runtime has no einsum of booleans.
    with patch.object(torch, "einsum", einsum_of_floats):
        torch.onnx.export(Quantiles().eval(), example, file, dynamic_shapes=free, verbose=False)


def embedding_products(float32: Path) -> list[str]:
    """The layers that read the series and give the output. ainode keeps them in float32 too."""
    import onnx  # type: ignore[import-not-found]

    return [
        node.name
        for node in onnx.load(float32, load_external_data=False).graph.node
        if node.op_type == "MatMul" and "patch_embedding" in str(node.metadata_props)
    ]


def write_onnx_int8(file: Path, float32: Path) -> None:
    """Weights in int8, and activations rounded at run time."""
    from onnxruntime.quantization import quantize_dynamic

    logging.disable(logging.WARNING)
    kept = embedding_products(float32)
    quantize_dynamic(float32, file, ["MatMul"], per_channel=True, nodes_to_exclude=kept)


def write_openvino_int8(file: Path, float32: Path, samples: list[Values] | None) -> None:
    """Weights in int8. Activations get their scales from the samples, or else at run time."""
    import nncf  # type: ignore[import-not-found]
    import openvino  # type: ignore[import-not-found]

    nncf.set_log_level(logging.WARNING)
    model = openvino.Core().read_model(float32)
    kept = nncf.IgnoredScope(embedding_products(float32), validate=False)
    if samples is None:
        model = nncf.compress_weights(model, ignored_scope=kept)
    else:
        model = nncf.quantize(
            model,
            nncf.Dataset([to_patches([values]) for values in samples]),
            subset_size=len(samples),
            model_type=nncf.ModelType.TRANSFORMER,
            ignored_scope=kept,
        )
    openvino.save_model(model, file, compress_to_fp16=False)
