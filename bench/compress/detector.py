"""Whether a compressed DETR keeps its boxes."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from bench.compress.photos import Photos
from bench.compress.running import compressed, outputs_of
from bench.network.models import Model
from bench.network.quantizing import normalized

SAMPLES = Path("examples/data")
SURE, PRESENT = 0.9, 0.5  # A box with the first score must keep the second.
LEAST_OVERLAP = 0.75


def detections(logits: Any, boxes: Any, least_score: float) -> tuple[Any, Any]:
    """One image's labels and corners. The last class is "no object"."""
    import torch
    from torchvision.ops import box_convert

    scores, labels = torch.from_numpy(logits).softmax(-1)[:, :-1].max(-1)
    kept = scores >= least_score
    return labels[kept], box_convert(torch.from_numpy(boxes)[kept], "cxcywh", "xyxy")


def overlaps(model: Path, changed: Path, images: Any) -> Any:
    """Each sure box's best IoU with a box of its class after the change."""
    from torchvision.ops import box_iou

    found = []
    outputs = (zip(*outputs_of(each, images), strict=True) for each in (model, changed))
    for before, after in zip(*outputs, strict=True):
        labels, boxes = detections(before[0], before[1], SURE)
        new_labels, new_boxes = detections(after[0], after[1], PRESENT)
        same_class = box_iou(boxes, new_boxes) * (labels[:, None] == new_labels)
        found += same_class.numpy().max(1, initial=0).tolist()
    return np.array(found)


def check(model: Model, photos: Photos) -> None:
    made = compressed(model.path(), photos.calibration)
    seconds = made.report["seconds_before"], made.report["seconds_after"]
    print(f"{model.source}\n  {made}\n  {1e3 * seconds[0]:.0f} ms to {1e3 * seconds[1]:.0f} ms")
    size = (model.side, model.side)
    samples = [normalized(Image.open(path).resize(size)) for path in SAMPLES.rglob("*.jpg")]
    for name, images in ("sample", np.concatenate(samples)), ("test", photos.test[::6]):
        best = overlaps(model.path(), made.path, images)
        print(
            f"  {len(images)} {name} photos: {np.sum(best >= LEAST_OVERLAP)} of {len(best)} sure "
            f"boxes stay, with a median IoU of {np.median(best):.3f}"
        )
