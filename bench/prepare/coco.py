"""usage: coco.py PROGRAM CORPUS. Times `pack` on annotations of the size of COCO's train2017.

They are made under CORPUS if they are absent. The images are tiny, which leaves our own work.
"""

import json
import random
import sys
import tempfile
import time
from pathlib import Path

from bench.prepare.timed import SETTLE_SECONDS, pack

IMAGES, BOXES = 118_000, 860_000
SIDE = 16


def ensure_dataset(corpus: Path, images: int, boxes: int) -> Path:
    folder = corpus / f"coco-{images}"
    path = folder / "instances.json"
    if path.exists():
        return path
    print(f"Making {folder}", file=sys.stderr)
    folder.mkdir(parents=True, exist_ok=True)
    draws = random.Random(images)
    names = [f"{number:012}.ppm" for number in range(images)]
    for name in names:
        (folder / name).write_bytes(b"P6 %d %d 255\n" % (SIDE, SIDE) + draws.randbytes(3 * SIDE**2))
    polygons = [
        json.dumps([[round(draws.uniform(0, 640), 2) for _ in range(2 * draws.randint(6, 44))]])
        for _ in range(1000)
    ]
    unfinished = path.with_suffix(".unfinished")
    with unfinished.open("w") as file:
        file.write('{"images": [')
        for number, name in enumerate(names):
            image = {"id": number, "file_name": name, "width": SIDE, "height": SIDE}
            file.write(", " * (number > 0) + json.dumps(image))
        file.write('], "annotations": [')
        for number in range(boxes):
            rest = {
                "area": draws.uniform(1, 1e5),
                "iscrowd": int(number % 100 == 0),
                "image_id": draws.randrange(images),
                "bbox": [round(draws.uniform(1, SIDE / 2), 2) for _ in range(4)],
                "category_id": draws.randint(1, 80),
                "id": number,
            }
            file.write(", " * (number > 0) + '{"segmentation": ' + draws.choice(polygons))
            file.write(", " + json.dumps(rest)[1:])
        categories = [{"id": number, "name": f"class {number}"} for number in range(1, 81)]
        file.write(f'], "categories": {json.dumps(categories)}}}')
    unfinished.rename(path)
    time.sleep(SETTLE_SECONDS)
    return path


def measure(program: Path, corpus: Path, share: int) -> None:
    images, boxes = IMAGES // share, BOXES // share
    path = ensure_dataset(corpus, images, boxes)
    with tempfile.TemporaryDirectory(dir=corpus) as cache:
        cold, unchanged = (pack(program, path, Path(cache), "--size", 8) for _ in range(2))
    print(
        f"{cold.report['samples']} images, {boxes} boxes, {path.stat().st_size / 1e6:.0f} MB:"
        f" cold {cold.seconds:.2f} s, {cold.seconds / boxes * 1e6:.1f} microseconds a box;"
        f" unchanged {unchanged.seconds:.2f} s; peak memory {cold.peak_bytes / 1e6:.0f} MB"
    )


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    for divisor in (4, 1):
        measure(Path(sys.argv[1]), Path(sys.argv[2]), divisor)
