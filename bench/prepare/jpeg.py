"""usage: jpeg.py PROGRAM FOLDER. Times `pack --store jpeg` to a smaller size, beside FFCV's writer.

Millrace's time is its whole process with an empty cache, syncs included. FFCV's leaves out starting
Python and its imports, and it syncs nothing.
"""

import contextlib
import io
import shutil
import sys
import tempfile
import time
from pathlib import Path

from ffcv.fields import IntField, RGBImageField
from ffcv.reader import Reader
from ffcv.writer import DatasetWriter
from torchvision.datasets import ImageFolder

from bench.prepare.timed import THREADS, pack
from bench.support.summary import ratios, spread

SIDES = (256, 400)
QUALITY = 90
TURNS = 3


def ffcv_seconds(folder: Path, side: int, output: Path) -> float:
    start = time.perf_counter()
    image = RGBImageField(write_mode="jpg", max_resolution=side, jpeg_quality=QUALITY)
    writer = DatasetWriter(str(output), {"image": image, "label": IntField()}, num_workers=THREADS)
    with contextlib.redirect_stderr(io.StringIO()):  # Its progress bar.
        writer.from_indexed_dataset(ImageFolder(folder))
    return time.perf_counter() - start


def compare(program: Path, folder: Path, side: int, scratch: Path) -> None:
    flags = ("--max-side", side, "--store", "jpeg", "--quality", QUALITY)
    beton, cache = scratch / "set.beton", scratch / "cache"
    theirs, ours = [], []
    for _ in range(TURNS):
        theirs.append(ffcv_seconds(folder, side, beton))
        ours.append(pack(program, folder, cache, *flags))
        shutil.rmtree(cache)
    own = [each.seconds for each in ours]
    print(f"  {side:<6}{spread(own, 2):24}{spread(theirs, 2):24}", end="")
    # FFCV pads its file to pages of 8 MiB, so only its JPEGs count, against all of our file.
    size, peer = ours[0].report["bytes"], Reader(str(beton)).alloc_table["size"].sum()
    print(f"{spread(ratios(theirs, own), 2, 'x'):24}{size / 1e6:.1f} MB, {size / peer:.2f}x")


def main(program: Path, folder: Path) -> None:
    source_bytes = sum(len(photo.read_bytes()) for photo in folder.rglob("*.jpg"))
    print(f"{source_bytes / 1e6:.0f} MB of photos to JPEG of quality {QUALITY}, {THREADS} threads")
    print(f"Median and range of {TURNS} turns")
    print(f"  {'side':6}{'Millrace, s':24}{'FFCV, s':24}{'ratio':24}size, over FFCV's JPEGs")
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        for side in SIDES:
            compare(program, folder, side, Path(scratch))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
