"""usage: corpus.py SET... Makes the benchmarks' image sets under .bench/corpus, unless they exist.

camera   105 JPEGs of 12 megapixels in 5 classes, like a phone's
web      4096 JPEGs about 500 pixels wide in 16 classes, like ImageNet's
mixed    the same views as other tools save them: qualities of 60 to 100, 4:4:4, Huffman tables
         made for each file, and a tenth progressive

All are views of the photographs in Debian's mate-backgrounds and lomiri-wallpapers-16.04.
Needs NumPy and Pillow.
"""

import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

CORPUS = Path(__file__).resolve().parents[2] / ".bench" / "corpus"
WALLPAPERS = Path("/usr/share/backgrounds")
# Drawings, whose flat colours decode faster than any photograph, and repeats at other sizes.
UNSUITABLE = ("Elephants_", "GreenTraditional", "analogpattern", "free_by", "greentock", "umang")
# Wallpapers have had their sensor noise removed. Putting some back restores a usual file size.
NOISE_LEVELS = 3.0


@dataclass(frozen=True)
class ImageSet:
    count: int
    classes: int
    sizes: tuple[tuple[int, int], ...]
    quality: int | None  # None for the mixed settings.
    closest_zoom: float  # The smallest view, as a share of the widest that fits the photograph.


WEB_SIZES = ((500, 375), (500, 333), (500, 375), (375, 500))
SETS = {
    "camera": ImageSet(105, 5, ((4000, 3000),), 92, 0.8),
    "web": ImageSet(4096, 16, WEB_SIZES, 95, 0.3),
    "mixed": ImageSet(4096, 16, WEB_SIZES, None, 0.3),
}


def write_view(photo: Image.Image, wanted: ImageSet, number: int, folder: Path) -> None:
    draws = np.random.default_rng(number)
    size = wanted.sizes[draws.integers(len(wanted.sizes))]
    room = np.array(photo.size)
    extent = np.array(size) * (room / size).min() * draws.uniform(wanted.closest_zoom, 1)
    corner = (room - extent) * draws.random(2)
    view = photo.resize(size, Image.Resampling.BILINEAR, box=(*corner, *(corner + extent)))

    noise = NOISE_LEVELS * draws.standard_normal((view.height, view.width, 1), np.float32)
    noisy = np.clip(np.asarray(view) + noise.round(), 0, 255).astype(np.uint8)
    path = folder / f"class{number % wanted.classes:02}" / f"{number:05}.jpg"
    path.parent.mkdir(parents=True, exist_ok=True)
    if wanted.quality:
        Image.fromarray(noisy).save(path, quality=wanted.quality)
    else:
        quality, progressive = int(draws.integers(60, 101)), number % 10 == 0
        Image.fromarray(noisy).save(
            path, quality=quality, subsampling="4:4:4", optimize=True, progressive=progressive
        )


def photographs() -> list[Path]:
    photos = sorted(p for p in WALLPAPERS.rglob("*.jpg") if not p.name.startswith(UNSUITABLE))
    if not photos:
        sys.exit("corpus.py needs the packages mate-backgrounds and lomiri-wallpapers-16.04")
    return photos


def write_set(wanted: ImageSet, folder: Path) -> None:
    photos = photographs()

    def write_views_of(position: int) -> None:
        photo = Image.open(photos[position]).convert("RGB")
        for number in range(position, wanted.count, len(photos)):
            write_view(photo, wanted, number, folder)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write_views_of, range(min(len(photos), wanted.count))))


def ensure(name: str) -> Path:
    """The folder of a set. It gets its name only when it is whole."""
    folder = CORPUS / name
    if not folder.exists():
        print(f"Making the {name} set in {folder}", file=sys.stderr)
        unfinished = folder.with_suffix(".unfinished")
        shutil.rmtree(unfinished, ignore_errors=True)
        write_set(SETS[name], unfinished)
        unfinished.rename(folder)
    return folder


if __name__ == "__main__":
    if len(sys.argv) < 2 or not set(sys.argv[1:]) <= set(SETS):
        sys.exit(__doc__)
    for argument in sys.argv[1:]:
        ensure(argument)
