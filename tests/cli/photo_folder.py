"""A base class for tests that pack a small folder."""

import csv

import numpy as np
from PIL import Image
from program import ProgramTest


class PhotoTest(ProgramTest):
    """Has photos/cat/0.png, 1.png and photos/dog/2.png, of 40x30 random pixels."""

    def setUp(self):
        super().setUp()
        classes = ["cat", "cat", "dog"]
        self.photos = [self.photo(f"photos/{c}/{i}.png", i) for i, c in enumerate(classes)]

    def photo(self, name, seed, size=(40, 30)):
        pixels = np.random.default_rng(seed).integers(0, 256, (size[1], size[0], 3), np.uint8)
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(path)
        return Image.open(path).convert("RGB")

    def exported(self, *pack_arguments):
        """The images, labels and names that packing gives."""
        count = self.json("export", self.json("pack", *pack_arguments)["path"], "-o", "out")
        images = [np.load(self.folder / f"out/{i}.npy") for i in range(count["samples"])]
        with (self.folder / "out/index.csv").open(newline="") as index:
            names = [row["name"] for row in csv.DictReader(index)]
        return images, np.load(self.folder / "out/labels.npy").tolist(), names
