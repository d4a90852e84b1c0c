"""usage: photos.py PROGRAM FOLDER. Times `pack --size 128` beside Pillow, and after each change."""

import os
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import PIL
from PIL import Image
from timed import SETTLE_SECONDS, THREADS, Run, fastest, pack

SIDE = 128
TURNS = 3


def pillow_seconds(photos: list[Path], draft: bool) -> float:
    def thumbnail(path: Path) -> None:
        with Image.open(path) as photo:
            if draft:
                photo.draft("RGB", (SIDE, SIDE))
            photo.resize((SIDE, SIDE), Image.Resampling.BILINEAR)

    start = time.perf_counter()
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(thumbnail, photos))
    return time.perf_counter() - start


def compare_cold(program: Path, folder: Path, scratch: Path) -> Run:
    """Returns the best run with turbo_decoder."""
    photos = sorted(folder.rglob("*.jpg"))
    plain, draft = [], []
    ours: dict[str, list[Run]] = {"turbo": [], "stb": []}
    for turn in range(TURNS):
        plain.append(pillow_seconds(photos, draft=False))
        draft.append(pillow_seconds(photos, draft=True))
        for decoder, runs in ours.items():
            cache = scratch / f"{decoder}-{turn}"
            runs.append(pack(program, folder, cache, "--size", SIDE, "--decoder", decoder))

    print(f"{len(photos)} photos to {SIDE}x{SIDE}, empty cache, {THREADS} threads")
    print(f"  Pillow {PIL.__version__}: {min(plain):.3f} s, in draft mode {min(draft):.3f} s")
    for decoder, runs in ours.items():
        best = fastest(runs).seconds
        ratios = f"{min(plain) / best:.2f}x Pillow, {min(draft) / best:.2f}x its draft mode"
        print(f"  {decoder}_decoder: {best:.3f} s, {ratios}")
    return fastest(ours["turbo"])


def show_reuse(program: Path, original: Path, scratch: Path, cold: float) -> None:
    def again(source: Path, threads: int = THREADS) -> Run:
        flags = ("--size", SIDE, "--decoder", "turbo")
        return pack(program, source, scratch / "turbo-0", *flags, threads=threads)

    def show(event: str, result: Run) -> None:
        times = f"{result.seconds * 1000:9.1f}{result.seconds / cold:10.2%}"
        work = f"{result.report['decoded']:9}{result.report['source_bytes_read']:12}"
        print(f"  {event:20}{times}{work}")

    def settled(source: Path) -> Run:
        time.sleep(SETTLE_SECONDS)
        return again(source)

    print(f"{'Again, turbo_decoder':22}{'ms':>9}{'of cold':>10}{'decoded':>9}{'bytes read':>12}")
    show("unchanged", fastest([again(original) for _ in range(TURNS)]))
    show("on one thread", again(original, threads=1))
    show("copied", settled(shutil.copytree(original, scratch / "copy")))
    folder = (scratch / "copy").rename(scratch / "moved")
    show("moved", again(folder))
    photos = sorted(folder.rglob("*.jpg"))
    for photo in photos:
        os.utime(photo)
    show("all touched", settled(folder))
    photos[0].rename(photos[-1].with_name("relabelled.jpg"))
    show("one relabelled", settled(folder))
    Image.open(photos[1]).rotate(180).save(photos[1], quality=92)
    show("one edited", settled(folder))
    Image.open(photos[2]).rotate(180).save(photos[2].with_name("added.jpg"), quality=92)
    show("one added", settled(folder))


def main(program: Path, folder: Path) -> None:
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        cold = compare_cold(program, folder, Path(scratch))
        show_reuse(program, folder, Path(scratch), cold.seconds)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
