"""usage: decode.py LIBRARY CORPUS. Times whole JPEGs on one thread, beside libjpeg-turbo.

The peer is the release inside Pillow's wheel, which is far newer than Debian's. It is called
directly, with none of Pillow's own work.
"""

import ctypes
import io
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image, features

from bench.support.summary import ratios, spread

TURNS = 7
EVERY = 13  # Of the files. It shares no factor with the sets' own cycles.


class Decoder:
    def __init__(self, library: ctypes.CDLL, name: str) -> None:
        self.decode = library[name]
        self.decode.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_void_p]
        self.decode.restype = ctypes.POINTER(ctypes.c_uint8)
        self.pitch = ctypes.c_size_t()

    def pixels(self, file: bytes) -> bytes:
        width, height = Image.open(io.BytesIO(file)).size
        first = self.decode(file, len(file), ctypes.byref(self.pitch))
        rows = np.ctypeslib.as_array(first, (height, self.pitch.value))
        return bytes(rows[:, : 4 * width].tobytes())

    def milliseconds(self, files: list[bytes]) -> float:
        start = time.perf_counter()
        for file in files:
            self.decode(file, len(file), ctypes.byref(self.pitch))
        return 1000 * (time.perf_counter() - start) / len(files)


def as_progressive(file: bytes) -> bytes:
    saved = io.BytesIO()
    Image.open(io.BytesIO(file)).save(saved, "JPEG", quality="keep", progressive=True)
    return saved.getvalue()


def main(module: Path, corpus: Path) -> None:
    # Loaded first and globally, it is the libjpeg that the module's calls find.
    (newest,) = Path(Image.__file__).parents[1].glob("pillow.libs/libjpeg-*")
    ctypes.CDLL(str(newest), ctypes.RTLD_GLOBAL)
    library = ctypes.CDLL(str(module.resolve()))
    ours, theirs = Decoder(library, "by_millrace"), Decoder(library, "by_libjpeg")

    def sample(name: str) -> list[bytes]:
        return [path.read_bytes() for path in sorted((corpus / name).rglob("*.jpg"))[::EVERY]]

    web = sample("web")
    sets = {"web": web, "progressive": list(map(as_progressive, web)), "mixed": sample("mixed")}
    peer_name = f"libjpeg-turbo {features.version('libjpeg_turbo')}"
    print(f"Whole images, one thread; median and range of {TURNS} turns")
    print(f"  {'ms an image':14}{'Millrace':26}{peer_name:26}{'ratio':24}equal pixels")
    for name, files in sets.items():
        equal = sum(ours.pixels(file) == theirs.pixels(file) for file in files)
        turns = [(ours.milliseconds(files), theirs.milliseconds(files)) for _ in range(TURNS)]
        own, peer = zip(*turns, strict=True)
        gain = spread(ratios(peer, own), 2, "x")
        print(f"  {name:14}{spread(own, 3):26}{spread(peer, 3):26}{gain:24}{equal} of {len(files)}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
