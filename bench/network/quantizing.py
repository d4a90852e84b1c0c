"""Quantises a model as ONNX Runtime's users do, on photos."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from bench.support import corpus

MEAN = np.array([0.485, 0.456, 0.406], np.float32)
DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)
CALIBRATION = range(32)


def normalized(photo: Image.Image) -> Any:
    """A batch of one, as ImageNet's models take it."""
    pixels = np.asarray(photo.convert("RGB"), np.float32) / 255
    return ((pixels - MEAN) / DEVIATION).transpose(2, 0, 1)[None].copy()


def photos(side: int, numbers: Iterable[int]) -> list[Any]:
    """Some of the web set in a fixed shuffled order, each normalised and a batch of one."""
    paths = sorted(corpus.ensure("web").rglob("*.jpg"))
    order = np.random.default_rng(0).permutation(len(paths))
    return [normalized(Image.open(paths[order[each]]).resize((side, side))) for each in numbers]


class Reader:
    def __init__(self, batches: list[Any]) -> None:
        self.batches = iter(batches)

    def get_next(self) -> dict[str, Any] | None:
        return next(({"images": batch} for batch in self.batches), None)


def drop_unused_opsets(path: Path) -> None:
    """The quantiser lists all that it knows, and DeepSparse refuses those that are too new."""
    import onnx

    model = onnx.load(path)
    used = {"", *(node.domain for node in model.graph.node)}
    for opset in [each for each in model.opset_import if each.domain not in used]:
        model.opset_import.remove(opset)
    onnx.save(model, path)


def quantize(source: Path, target: Path, batches: list[Any], form: str) -> None:
    """`form` is QDQ or QOperator, with uint8 activations, or QDQ-signed."""
    from onnxruntime import quantization

    logging.disable(logging.WARNING)
    types = quantization.QuantType
    quantization.quant_pre_process(source, target, skip_symbolic_shape=True)
    quantization.quantize_static(
        target,
        target,
        Reader(batches),
        quant_format=quantization.QuantFormat[form.partition("-")[0]],
        per_channel=True,
        activation_type=types.QInt8 if form.endswith("signed") else types.QUInt8,
        weight_type=types.QInt8,
    )
    drop_unused_opsets(target)
