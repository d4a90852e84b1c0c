"""Multispectral tiles with a crop, a flip and normalising, beside Albumentations in a DataLoader.

The peer reads .npy files, which need no decoding. Both sides end with float32 NCHW batches.
"""

import os
from pathlib import Path
from typing import Any

import numpy as np

from bench.load.contenders import CORPUS, Row, made_by, millrace, peer
from bench.load.peers import CROP, WORKERS, Batches

COUNT, SIDE, BANDS, BATCH = 1024, 256, 8, 32
MEANS = [1200.0 + 150 * band for band in range(BANDS)]
DEVIATIONS = [600.0 + 50 * band for band in range(BANDS)]


def tile_files() -> Path:
    folder = CORPUS / "tiles"
    if not folder.exists():
        unfinished = folder.with_suffix(".unfinished")
        unfinished.mkdir(parents=True, exist_ok=True)
        random = np.random.default_rng(0)
        for number in range(COUNT):
            tile = random.integers(0, 4096, (SIDE, SIDE, BANDS), np.uint16)
            np.save(unfinished / f"{number:04}.npy", tile)
        unfinished.rename(folder)
    return folder


class AlbumentationsTiles:
    def __init__(self) -> None:
        os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"  # Or its import asks PyPI for a newer one.
        import albumentations
        import cv2
        from albumentations.pytorch import ToTensorV2

        cv2.setNumThreads(0)  # As its documentation advises for a DataLoader's workers.
        self.files = sorted(tile_files().iterdir())
        self.steps = albumentations.Compose(
            [
                albumentations.RandomCrop(CROP, CROP),
                albumentations.HorizontalFlip(),
                albumentations.Normalize(MEANS, DEVIATIONS, max_pixel_value=1),
                ToTensorV2(),
            ]
        )

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: int) -> tuple[Any, int]:
        return self.steps(image=np.load(self.files[index]))["image"], index


def albumentations_loader() -> Batches:
    from torch.utils.data import DataLoader

    tiles: Any = AlbumentationsTiles()
    loader: Batches = DataLoader(
        tiles, BATCH, shuffle=True, num_workers=WORKERS, persistent_workers=True
    )
    return loader


def rows() -> list[Row]:
    means, deviations = (",".join(map(str, each)) for each in (MEANS, DEVIATIONS))
    steps = [f"random-crop:{CROP}", "flip", f"normalize:mean={means}:std={deviations}:scale=false"]
    data = made_by("tiles.mill", "pack", tile_files, "--rasters", "image")
    ours = millrace(data, *(f"--step={step}" for step in steps), batch=BATCH)
    return [Row("tiles", "8 bands of uint16", ours, peer("Albument.", albumentations_loader), 3)]
