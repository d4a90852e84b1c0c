"""usage: many.py PROGRAM WALK CORPUS COUNT... Times `pack` on folders of very many small files.

The folders are made under CORPUS if they are absent, and take about 4 kB a file.
"""

import random
import sys
import tempfile
import time
from pathlib import Path

from bench.prepare.timed import SETTLE_SECONDS, pack, run
from bench.support.summary import ratios, spread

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
    cold, bare, unchanged = [], [], []
    for _ in range(TURNS):
        with tempfile.TemporaryDirectory(dir=folder.parent) as cache:
            cold.append(pack(program, folder, Path(cache), "--size", 8))
            bare.append(run(walk, folder))
            unchanged.append(pack(program, folder, Path(cache), "--size", 8))
    walks, reruns = [each.seconds for each in bare], [each.seconds for each in unchanged]
    print(f"{count} files; median and range of {TURNS} turns")
    print(f"  cold: {spread((each.seconds / count * 1e6 for each in cold), 1)} microseconds a file")
    print(
        f"  unchanged: {spread(reruns, 3, ' s')}, {spread(ratios(reruns, walks), 2, 'x')} a bare"
        f" walk, {max(each.report['source_bytes_read'] for each in unchanged)} bytes read"
    )
    peaks = [max(each.peak_bytes for each in runs) / 1e6 for runs in (cold, unchanged)]
    print(
        f"  peak memory: {peaks[0]:.0f} MB cold, {peaks[1]:.0f} MB unchanged,"
        f" of a budget of {200 + 400 * count / 1e6:.0f} MB"
    )


if __name__ == "__main__":
    if len(sys.argv) < 5:
        sys.exit(__doc__)
    for size in sys.argv[4:]:
        measure(Path(sys.argv[1]), Path(sys.argv[2]), ensure_folder(Path(sys.argv[3]), int(size)))
