"""Exports the models of the network benchmarks from PyTorch, once, into .bench/models."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

FOLDER = Path(".bench/models")


@dataclass(frozen=True)
class Model:
    """A timm model with its published weights, or a torchvision one with random weights."""

    source: str
    percent: int = 0  # Of zeros in each convolution but the first and the depthwise ones.
    new_exporter: bool = False
    dynamic_batch: bool = False
    keep_masks: bool = False
    opset: int | None = None

    @property
    def name(self) -> str:
        traits = {
            f"pruned{self.percent}": self.percent,
            "new": self.new_exporter,
            "dynamic": self.dynamic_batch,
            "masks": self.keep_masks,
            f"opset{self.opset}": self.opset,
        }
        return "-".join([self.source, *(word for word, holds in traits.items() if holds)])

    def path(self) -> Path:
        path = FOLDER / self.name / "model.onnx"
        if not path.exists():
            unfinished = FOLDER / f"{self.name}.part"
            unfinished.mkdir(parents=True, exist_ok=True)
            self.export(unfinished / path.name)
            unfinished.rename(path.parent)
        return path

    def build(self) -> Any:
        import timm
        import torch
        import torchvision
        from torch.nn.utils import prune

        torch.manual_seed(0)
        if "." in self.source:
            module = timm.create_model(self.source, pretrained=True)
        else:
            module = torchvision.models.get_model(self.source)
            # Real statistics, without which the signal fades to nothing on its way through.
            torch.optim.swa_utils.update_bn([torch.randn(2, 3, 224, 224)], module)
        layers = [each for each in module.modules() if isinstance(each, torch.nn.Conv2d)]
        for layer in layers[1:]:
            if self.percent and layer.groups < layer.in_channels:
                prune.l1_unstructured(layer, "weight", self.percent / 100)
                if not self.keep_masks:
                    prune.remove(layer, "weight")
        return module.eval()

    def export(self, path: Path) -> None:
        import torch

        settings: dict[str, Any] = {"dynamo": self.new_exporter, "opset_version": self.opset}
        if self.dynamic_batch and self.new_exporter:
            settings["dynamic_shapes"] = [{0: "batch"}]
        elif self.dynamic_batch:
            settings["dynamic_axes"] = {"images": {0: "batch"}}
        example = torch.zeros(2 if self.dynamic_batch else 1, 3, 224, 224)
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                self.build(), (example,), path, input_names=["images"], verbose=False, **settings
            )
