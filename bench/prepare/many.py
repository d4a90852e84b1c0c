"""usage: many.py PROGRAM WALK CORPUS COUNT... Times `pack` on folders of very many small files.

The folders are made under CORPUS if they are absent, and take about 4 kB a file.
"""

import random
import sys
import tempfile
import time
from pathlib import Path

from timed import SETTLE_SECONDS, fastest, pack, run

FILES_IN_A_CLASS = 1000
TURNS = 3


def ensure_folder(corpus: Path, count: int) -> Path:
    """Distinct 16x16 images that cost next to nothing to decode, which leaves our own overhead."""
    folder = corpus / f"small-{count}"
    if not folder.exists():
        print(f"Making {folder}", file=sys.stderr)
        unfinished = folder.with_suffix(".unfinished")
        draws = random.Random(count)
        for number in range(count):
            home = unfinished / f"class{number // FILES_IN_A_CLASS:04}"
            if number % FILES_IN_A_CLASS == 0:
                home.mkdir(parents=True, exist_ok=True)
            (home / f"image{number:07}.ppm").write_bytes(b"P6 16 16 255\n" + draws.randbytes(768))
        unfinished.rename(folder)
        time.sleep(SETTLE_SECONDS)
    return folder


def measure(program: Path, walk: Path, folder: Path) -> None:
    count = run(walk, folder).report["samples"]
    with tempfile.TemporaryDirectory(dir=folder.parent) as cache:
        cold = pack(program, folder, Path(cache), "--size", 8)
        walks, reruns = [], []
        for _ in range(TURNS):
            walks.append(run(walk, folder))
            reruns.append(pack(program, folder, Path(cache), "--size", 8))
    bare, unchanged = fastest(walks), fastest(reruns)
    print(f"{count} files")
    print(f"  cold: {cold.seconds:.2f} s, {cold.seconds / count * 1e6:.1f} microseconds a file")
    print(
        f"  unchanged: {unchanged.seconds:.3f} s, {unchanged.seconds / bare.seconds:.2f}x a bare"
        f" walk's {bare.seconds:.3f} s, {unchanged.report['source_bytes_read']} bytes read"
    )
    print(
        f"  peak memory: {cold.peak_bytes / 1e6:.0f} MB cold, {unchanged.peak_bytes / 1e6:.0f} MB"
        f" unchanged, of a budget of {200 + 400 * count / 1e6:.0f} MB"
    )


if __name__ == "__main__":
    if len(sys.argv) < 5:
        sys.exit(__doc__)
    for size in sys.argv[4:]:
        measure(Path(sys.argv[1]), Path(sys.argv[2]), ensure_folder(Path(sys.argv[3]), int(size)))
