"""Builds the PyTorch modules of the network benchmarks, by name."""

from typing import Any

import torch
from torch import nn

SEGMENTERS = ("deeplabv3_", "lraspp_", "fcn_")


class UNet(nn.Module):
    """Three levels, which go up in turn by a transposed convolution and by bilinear resizing."""

    def __init__(self) -> None:
        super().__init__()

        def block(inputs: int, outputs: int) -> nn.Module:
            return nn.Sequential(
                nn.Conv2d(inputs, outputs, 3, padding=1, bias=False),
                nn.BatchNorm2d(outputs),
                nn.ReLU(),
                nn.Conv2d(outputs, outputs, 3, padding=1, padding_mode="reflect"),
                nn.GroupNorm(4, outputs),
                nn.PReLU(outputs),
            )

        self.down = nn.ModuleList([block(3, 16), block(16, 32), block(32, 64)])
        self.enlarge = nn.ModuleList(
            [nn.ConvTranspose2d(64, 32, 2, stride=2), nn.Upsample(scale_factor=2, mode="bilinear")]
        )
        self.up = nn.ModuleList([block(64, 32), block(48, 16)])
        self.head = nn.Conv2d(16, 2, 1)

    def forward(self, x: Any) -> Any:
        skipped: list[Any] = []
        for block in self.down:
            x = block(nn.functional.max_pool2d(x, 2) if skipped else x)
            skipped.append(x)
        for enlarge, block, skip in zip(self.enlarge, self.up, skipped[-2::-1], strict=True):
            x = block(torch.cat([skip, enlarge(x)], 1))
        return self.head(x)


class Picked(nn.Module):
    """Some of a module's outputs, by key or place."""

    def __init__(self, inner: nn.Module, *keys: str | int) -> None:
        super().__init__()
        self.inner = inner
        self.keys = keys

    def forward(self, x: Any) -> Any:
        outputs = self.inner(x)
        return tuple(outputs[key] for key in self.keys)


def pretrained(source: str) -> nn.Module:
    if "/" not in source:
        import timm

        return timm.create_model(source, pretrained=True).eval()
    import transformers

    if "detr" in source:
        detector = transformers.AutoModelForObjectDetection.from_pretrained(source)
        return Picked(detector, "logits", "pred_boxes").eval()
    classifier = transformers.AutoModelForImageClassification.from_pretrained(source)
    return Picked(classifier, "logits").eval()


def constructed(source: str) -> nn.Module:
    import timm
    import torchvision

    if source == "unet":
        return UNet()
    if source.startswith("yolo"):
        from ultralytics.nn.tasks import DetectionModel

        return DetectionModel(f"{source}.yaml", verbose=False)
    if source.startswith(SEGMENTERS):
        return Picked(torchvision.models.get_model(source, weights_backbone=None), "out")
    if source in torchvision.models.list_models():
        fast_start = {"init_weights": False} if source == "inception_v3" else {}
        return torchvision.models.get_model(source, **fast_start)
    return timm.create_model(source)


def untrained(source: str, side: int) -> nn.Module:
    torch.manual_seed(0)
    module = constructed(source)
    # Real statistics and layer scales, without which the signal fades on its way through.
    torch.optim.swa_utils.update_bn([torch.randn(2, 3, side, side)], module)
    for name, values in module.named_parameters():
        if name.endswith("layer_scale"):
            nn.init.uniform_(values, 0.2, 1)
    return (Picked(module, 0) if source.startswith("yolo") else module).eval()
