"""Time resizing alone beside Pillow, on one thread, and compare the pixels.

usage: resize.py LIBRARY CORPUS
"""

import ctypes
import math
import random
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

from bench.support.summary import ratios, spread

Box = tuple[int, int, int, int]
TURNS = 7


def random_box(width: int, height: int, draws: random.Random) -> Box:
    """A box as a random resized crop draws it."""
    while True:
        area = width * height * draws.uniform(0.08, 1)
        ratio = math.exp(draws.uniform(math.log(3 / 4), math.log(4 / 3)))
        across, down = round(math.sqrt(area * ratio)), round(math.sqrt(area / ratio))
        if across <= width and down <= height:
            left, top = draws.randint(0, width - across), draws.randint(0, height - down)
            return left, top, left + across, top + down


def take_turns(contenders: list[Callable[[], object]]) -> list[list[float]]:
    """Each contender's seconds in each turn, after one that does not count."""
    seconds: list[list[float]] = [[] for _ in contenders]
    for _ in range(1 + TURNS):
        for contender, times in zip(contenders, seconds, strict=True):
            start = time.perf_counter()
            contender()
            times.append(time.perf_counter() - start)
    return [times[1:] for times in seconds]


def compare(
    library: ctypes.CDLL, name: str, jobs: list[tuple[Image.Image, Box]], side: int, bicubic: bool
) -> None:
    kind = Image.Resampling.BICUBIC if bicubic else Image.Resampling.BILINEAR
    size = ctypes.c_size_t
    sources = [np.asarray(image) for image, _ in jobs]
    results = np.empty((len(jobs), side, side, 3), np.uint8)
    calls = [
        (source.ctypes, *map(size, image.size), (size * 4)(*box), size(side), bicubic, out.ctypes)
        for (image, box), source, out in zip(jobs, sources, results, strict=True)
    ]

    def millrace() -> None:
        for arguments in calls:
            library.crop_and_resize(*arguments)

    def crop_first() -> None:
        for image, box in jobs:
            image.crop(box).resize((side, side), kind)

    def with_box() -> None:
        for image, box in jobs:
            image.resize((side, side), kind, box)

    ours, cropped, boxed = (
        [1e3 * seconds / len(jobs) for seconds in times]
        for times in take_turns([millrace, crop_first, with_box])
    )
    theirs = [min(both) for both in zip(cropped, boxed, strict=True)]
    crops = [image.crop(box) for image, box in jobs]
    across = [crop.resize((side, crop.height), kind) for crop in crops]
    plain, in_order = (
        np.abs(
            np.array([image.resize((side, side), kind) for image in images], int) - results
        ).max()
        for images in (crops, across)
    )
    apart = f"{plain} / {in_order}"
    label = f"{name}, {kind.name.lower()}"
    ratio = spread(ratios(theirs, ours), 1, "x")
    print(f"{label:32}{spread(ours, 3):30}{spread(theirs, 3):30}{ratio:21}{apart}")


def main(library: ctypes.CDLL, corpus: Path) -> None:
    def first(folder: str, count: int) -> list[Image.Image]:
        paths = sorted((corpus / folder).rglob("*.jpg"), key=lambda path: path.name)
        return [Image.open(path).convert("RGB") for path in paths[:count]]

    draws = random.Random(0)
    photos = [(image, (0, 0, image.width, image.height)) for image in first("camera", 4)]
    crops = [(image, random_box(image.width, image.height, draws)) for image in first("web", 256)]
    print(f"Resize alone, ms per image on one thread, beside Pillow {Image.__version__}")
    print(f"Median and range of {TURNS} turns. Pillow has the faster of its two ways in each.")
    print(f"{'':32}{'Millrace':30}{'Pillow':30}{'ratio':21}levels apart")
    for bicubic in (False, True):
        compare(library, "12 MP to 128", photos, 128, bicubic)
        compare(library, "random crops to 224", crops, 224, bicubic)
    print(
        "Levels apart: at most, from Pillow's result / from its result when it goes across first."
    )


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(ctypes.CDLL(str(Path(sys.argv[1]).resolve())), Path(sys.argv[2]))
