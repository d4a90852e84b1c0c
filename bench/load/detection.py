"""torchvision's detection recipes with instance masks. recipes.cpp has them in Millrace.

"hflip" is the default of its reference scripts, and "multiscale" resizes first. The peer is
CocoDetection under transforms v2, on Pillow's images or on tensors. Both sides end with a list of
float32 images, and each image's boxes, labels and drawn masks.
"""

import contextlib
import io
import json
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from bench.load.contenders import CORPUS, Contender, Row, made_by, output_of, peer
from bench.load.peers import WORKERS, Batches
from bench.load.recipes import BENCH_RECIPES

PHOTOS = CORPUS / "web"
SAMPLES, BATCH, CLASSES = 512, 2, 80
OBJECTS, CORNERS = 7, 24  # In an image and in an outline.


def annotations() -> Path:
    """COCO's JSON for the first photos of the web set, with random blobs as objects."""
    path = CORPUS / "instances.json"
    if path.exists():
        return path
    random = np.random.default_rng(0)
    images: list[Any] = []
    objects: list[Any] = []
    for number, photo in enumerate(sorted(PHOTOS.rglob("*.jpg"))[:SAMPLES]):
        width, height = size = Image.open(photo).size
        name = str(photo.relative_to(PHOTOS))
        images.append({"id": number, "file_name": name, "width": width, "height": height})
        for _ in range(OBJECTS):
            angles = np.linspace(0, 2 * np.pi, CORNERS, endpoint=False)
            radii = random.uniform(10, 120) * random.uniform(0.6, 1, (CORNERS, 1))
            outline = random.uniform(0, size) + radii * np.c_[np.cos(angles), np.sin(angles)]
            outline = outline.clip(0, size).round(2)
            row = {"id": len(objects), "image_id": number, "iscrowd": 0}
            row["category_id"] = int(random.integers(CLASSES)) + 1
            box = [*outline.min(axis=0), *np.ptp(outline, axis=0)]
            objects.append({**row, "bbox": box, "segmentation": [outline.ravel().tolist()]})
    categories = [{"id": each + 1, "name": f"class{each}"} for each in range(CLASSES)]
    path.write_text(
        json.dumps({"images": images, "annotations": objects, "categories": categories})
    )
    return path


def as_lists(samples: list[Any]) -> Any:
    return tuple(zip(*samples, strict=True))


def torch_recipe(recipe: str, tensors: bool) -> Batches:
    import torch
    from torch.utils.data import DataLoader
    from torchvision import datasets
    from torchvision.transforms import v2

    steps = [v2.ToImage()] if tensors else []
    if recipe == "multiscale":
        steps.append(v2.RandomShortestSize(list(range(480, 801, 32)), max_size=1333))
    steps += [v2.RandomHorizontalFlip(), v2.ToImage(), v2.ToDtype(torch.float32, scale=True)]
    steps += [v2.SanitizeBoundingBoxes(), v2.ToPureTensor()]
    with contextlib.redirect_stdout(io.StringIO()):  # pycocotools reports its progress.
        plain = datasets.CocoDetection(PHOTOS, annotations(), transforms=v2.Compose(steps))
    keys = ["boxes", "labels", "masks", "image_id"]
    loader: Batches = DataLoader(
        datasets.wrap_dataset_for_transforms_v2(plain, target_keys=keys),
        BATCH,
        shuffle=True,
        num_workers=WORKERS,
        persistent_workers=True,
        collate_fn=as_lists,
    )
    return loader


def rows() -> list[Row]:
    data = made_by("instances.mill", "pack", annotations, "--root", PHOTOS)

    def rate(recipe: str) -> float:
        return float(output_of(BENCH_RECIPES, recipe, data(), SAMPLES))

    found = []
    for recipe in ("hflip", "multiscale"):
        ours = Contender("Millrace", partial(rate, recipe))
        for form, tensors in (("tensors", True), ("Pillow", False)):
            torch = peer("PyTorch", partial(torch_recipe, recipe, tensors))
            found.append(Row("detection", f"{recipe} with masks, on {form}", ours, torch, 5))
    return found
