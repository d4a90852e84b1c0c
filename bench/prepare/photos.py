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

from bench.prepare.timed import SETTLE_SECONDS, THREADS, Run, pack
from bench.support.summary import ratios, spread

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


def compare_cold(program: Path, folder: Path, scratch: Path) -> list[float]:
    """Returns the default decoder's seconds in each turn."""
    photos = sorted(folder.rglob("*.jpg"))
    for photo in photos:
        photo.read_bytes()  # Or the first contender alone would wait for the disk.
    plain, draft = [], []
    ours: dict[str, list[float]] = {"builtin": [], "turbo": [], "stb": []}
    for turn in range(TURNS):
        plain.append(pillow_seconds(photos, draft=False))
        draft.append(pillow_seconds(photos, draft=True))
        for decoder, seconds in ours.items():
            flags = ("--size", SIDE, "--decoder", decoder)
            seconds.append(pack(program, folder, scratch / f"{decoder}-{turn}", *flags).seconds)

    print(f"{len(photos)} photos to {SIDE}x{SIDE}, empty cache, {THREADS} threads")
    print(f"Median and range of {TURNS} turns. The default decoder is builtin_decoder.")
    print(f"  {'':22}{'seconds':26}{'beside Pillow':24}beside its draft mode")
    print(f"  {'Pillow ' + PIL.__version__:22}{spread(plain, 2)}")
    print(f"  {'Pillow, draft mode':22}{spread(draft, 2)}")
    for decoder, seconds in ours.items():
        to_plain, to_draft = (spread(ratios(peer, seconds), 2, "x") for peer in (plain, draft))
        print(f"  {decoder + '_decoder':22}{spread(seconds, 2):26}{to_plain:24}{to_draft}")
    return ours["builtin"]


def show_reuse(program: Path, original: Path, scratch: Path, cold: list[float]) -> None:
    """Each cold turn has left a cache of its own, so every event is new to each of them."""

    def again(source: Path, threads: int = THREADS) -> list[Run]:
        flags = ("--size", SIDE)
        caches = (scratch / f"builtin-{turn}" for turn in range(TURNS))
        return [pack(program, source, cache, *flags, threads=threads) for cache in caches]

    def show(event: str, runs: list[Run]) -> None:
        times = spread((1000 * run.seconds for run in runs), 1)
        share = spread(ratios((100 * run.seconds for run in runs), cold), 2, "%")
        decoded = max(run.report["decoded"] for run in runs)
        read = max(run.report["source_bytes_read"] for run in runs)
        print(f"  {event:22}{times:26}{share:24}{decoded:12}{read:17}")

    def settled(source: Path) -> list[Run]:
        time.sleep(SETTLE_SECONDS)
        return again(source)

    print(f"{'Again':24}{'ms':26}{'of cold':24}most decoded  most bytes read")
    show("unchanged", again(original))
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
        show_reuse(program, folder, Path(scratch), cold)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
