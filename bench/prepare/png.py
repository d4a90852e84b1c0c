"""usage: png.py LIBRARY. Times 2048x1024 photos as PNG on one thread, beside libspng and OpenCV.

Pillow chooses a filter for each row, mostly Paeth, as libpng's own writer does. OpenCV writes only
the Sub filter, which is far quicker to undo.
"""

import ctypes
import io
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from bench.support.corpus import photographs
from bench.support.summary import ratios, spread

WIDTH, HEIGHT, CROP = 2048, 1024, 512
PHOTOS = 8
TURNS = 5

Box = tuple[int, int, int, int]  # Left, top, width, height.
Decoder = Callable[[bytes, Box], Any]


def from_library(function: Any) -> Decoder:
    function.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_void_p, ctypes.c_void_p]
    function.restype = ctypes.c_bool
    memory = np.empty(HEIGHT * WIDTH * 3, np.uint8)

    def decode(file: bytes, box: Box) -> Any:
        if not function(file, len(file), (ctypes.c_size_t * 4)(*box), memory.ctypes.data):
            sys.exit(f"{function.__name__} failed")
        return memory[: box[3] * box[2] * 3].reshape(box[3], box[2], 3)

    return decode


def by_opencv(file: bytes, box: Box) -> Any:
    left, top, width, height = box
    pixels: Any = cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR_RGB)
    return pixels[top : top + height, left : left + width]


def saved_by_pillow(photo: Image.Image) -> bytes:
    file = io.BytesIO()
    photo.save(file, "PNG")
    return file.getvalue()


def saved_by_opencv(photo: Image.Image) -> bytes:
    return bytes(cv2.imencode(".png", np.asarray(photo)[:, :, ::-1])[1].tobytes())


def milliseconds(decode: Decoder, jobs: list[tuple[bytes, Box]]) -> float:
    start = time.process_time()
    for file, box in jobs:
        decode(file, box)
    return 1000 * (time.process_time() - start) / len(jobs)


def compare(name: str, decoders: list[Decoder], jobs: list[tuple[bytes, Box]]) -> None:
    for job in jobs:
        if not all(np.array_equal(decode(*job), by_opencv(*job)) for decode in decoders):
            sys.exit(f"{name}: the pixels differ")
    turns = [[milliseconds(decode, jobs) for decode in decoders] for _ in range(TURNS)]
    own, *peers = zip(*turns, strict=True)
    gain = spread(ratios(map(min, *peers), own), 2, "x")
    print(f"  {name:18}{''.join(f'{spread(each, 1):22}' for each in (own, *peers))}{gain}")


def main(module: Path) -> None:
    cv2.setNumThreads(1)
    library = ctypes.CDLL(str(module.resolve()))
    decoders = [from_library(library.by_millrace), from_library(library.by_libspng), by_opencv]
    photos = [Image.open(p).convert("RGB").resize((WIDTH, HEIGHT)) for p in photographs()[:PHOTOS]]
    # Spread evenly over the places that a random crop may have.
    shares = (np.arange(PHOTOS) + 0.5) / PHOTOS
    crops = [
        (int(across * (WIDTH - CROP)), int(down * (HEIGHT - CROP)), CROP, CROP)
        for across, down in zip(np.random.default_rng(0).permutation(shares), shares, strict=True)
    ]
    print(f"{WIDTH}x{HEIGHT} photos, ms of CPU on one thread; median and range of {TURNS} turns")
    opencv = f"OpenCV {cv2.__version__}"
    print(f"  {'saved by':18}{'Millrace':22}{'libspng':22}{opencv:22}over the faster")
    for writer, save in {"Pillow": saved_by_pillow, "OpenCV": saved_by_opencv}.items():
        files = list(map(save, photos))
        compare(f"{writer}, whole", decoders, [(file, (0, 0, WIDTH, HEIGHT)) for file in files])
        compare(f"{writer}, {CROP} crop", decoders, list(zip(files, crops, strict=True)))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
