"""The labelled photos, as a model takes them: a third to calibrate on, the rest to test."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from bench.network.models import Model
from bench.network.quantizing import DEVIATION, MEAN

CLASSES = 1000
# The models that do not take ImageNet's mean and deviation.
SCALINGS = {"google/vit-base-patch16-224": (0.5, 0.5)}


@dataclass(frozen=True)
class Photos:
    """Every engine gets these same arrays."""

    calibration: Any
    test: Any
    labels: Any  # Of `test`.

    def accuracy(self, logits: Any) -> float:
        return float(np.mean(logits.argmax(1) == self.labels))


def centre_crop(path: Path, side: int) -> Any:
    from torchvision.transforms import functional

    resized = functional.resize(Image.open(path).convert("RGB"), side * 256 // 224)
    return np.asarray(functional.center_crop(resized, side))


def prepared(folder: Path, model: Model) -> Photos:
    paths = sorted(path for path in folder.iterdir() if path.suffix.lower() in (".jpg", ".jpeg"))
    if len(paths) != CLASSES:
        raise SystemExit(f"{folder} has {len(paths)} JPEG files, not one for each of {CLASSES}")
    mean, deviation = SCALINGS.get(model.source, (MEAN, DEVIATION))
    pixels = np.stack([centre_crop(path, model.side) for path in paths])
    images = ((pixels / np.float32(255) - mean) / deviation).transpose(0, 3, 1, 2)
    is_test = np.arange(CLASSES) % 3 != 0
    parts = (np.ascontiguousarray(images[part]) for part in (~is_test, is_test))
    return Photos(next(parts), next(parts), np.flatnonzero(is_test))
