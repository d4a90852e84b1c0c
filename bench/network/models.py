"""Exports the models of the network benchmarks from PyTorch, once, into .bench/models."""

import subprocess
import sys
import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from bench.network.quantizing import CALIBRATION, normalized, photos, quantize

FOLDER = Path(".bench/models")
PHOTO = Path("examples/data/everyday/cat.jpg")


@dataclass(frozen=True)
class Model:
    """`source` is a name that architectures.py builds."""

    source: str
    percent: int = 0  # Of zeros in each layer but the first and the depthwise ones.
    new_exporter: bool = False
    dynamic_batch: bool = False
    keep_masks: bool = False
    opset: int | None = None
    side: int = 224
    batch: int = 1
    dynamic_size: bool = False
    int8: str = ""  # The form in which it is quantised, if it is.

    @property
    def name(self) -> str:
        traits = {
            f"pruned{self.percent}": self.percent,
            "new": self.new_exporter,
            "dynamic": self.dynamic_batch,
            f"side{self.side}": self.side < 224,
            f"batch{self.batch}": self.batch > 1,
            "anysize": self.dynamic_size,
            "masks": self.keep_masks,
            f"opset{self.opset}": self.opset,
            self.int8: self.int8,
        }
        words = (word for word, holds in traits.items() if holds)
        return "-".join([self.source.rpartition("/")[2], *words])

    @property
    def is_trained(self) -> bool:
        return "." in self.source or "/" in self.source

    def path(self) -> Path:
        path = FOLDER / self.name / "model.onnx"
        if not path.exists():
            unfinished = FOLDER / f"{self.name}.part"
            unfinished.mkdir(parents=True, exist_ok=True)
            if self.int8:
                batches = photos(self.side, CALIBRATION)
                quantize(replace(self, int8="").path(), unfinished / path.name, batches, self.int8)
            else:
                self.export(unfinished / path.name)
            unfinished.rename(path.parent)
        return path

    def input_path(self) -> Path:
        """Real pixels, since time depends on the data: the sample cat, or some of the web set."""
        path = self.path().with_name("input.npy")
        if not path.exists():
            cat = normalized(ImageOps.fit(Image.open(PHOTO), (self.side, self.side)))
            images = photos(self.side, range(self.batch)) if self.batch > 1 else [cat]
            np.save(path, np.concatenate(images))
        return path

    def ncnn_path(self) -> Path:
        """Converted by pnnx, for any batch size. Its weights are in the .bin beside it."""
        source = replace(self, batch=1).path()
        path = source.with_suffix(".ncnn.param")
        if not path.exists():
            converter = Path(sys.executable).with_name("pnnx")
            subprocess.run([converter, source, "fp16=0"], capture_output=True, check=True)
        return path

    def build(self) -> Any:
        from torch import nn
        from torch.nn.utils import prune

        from bench.network.architectures import pretrained, untrained

        module = pretrained(self.source) if self.is_trained else untrained(self.source, self.side)
        layers = [each for each in module.modules() if isinstance(each, nn.Conv2d | nn.Linear)]
        for layer in layers[1:]:
            is_depthwise = isinstance(layer, nn.Conv2d) and layer.groups == layer.in_channels
            # A weight that is not learnt, such as that with which YOLO decodes boxes, stays too.
            if self.percent and not is_depthwise and layer.weight.requires_grad:
                prune.l1_unstructured(layer, "weight", self.percent / 100)
                if not self.keep_masks:
                    prune.remove(layer, "weight")
        return module

    def export(self, path: Path) -> None:
        import torch

        settings: dict[str, Any] = {"dynamo": self.new_exporter, "opset_version": self.opset}
        axes = {0: "batch"} if self.dynamic_batch else {}
        axes |= {2: "height", 3: "width"} if self.dynamic_size else {}
        if axes and self.new_exporter:
            settings["dynamic_shapes"] = [dict.fromkeys(axes, torch.export.Dim.DYNAMIC)]
        elif axes:
            settings["dynamic_axes"] = {"images": axes}
        example = torch.zeros(2 if self.dynamic_batch else self.batch, 3, self.side, self.side)
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                self.build(), (example,), path, input_names=["images"], verbose=False, **settings
            )
