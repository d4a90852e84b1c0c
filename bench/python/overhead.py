"""What Python costs: the loader's rate beside the program's, a network call, and a Python step."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import xxhash
from PIL import Image, ImageFilter

import millrace
from bench.support.corpus import CORPUS
from bench.support.summary import ratios, spread
from millrace import transforms as T

PROGRAM = os.environ.get("MILLRACE_PROGRAM") or Path(sys.executable).with_name("millrace")
FASHION = Path("/usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz")
MODEL = "examples/models/fashion_mnist.onnx"
TURNS, THREADS = 5, 2
CROP = [T.RandomResizedCrop(224), T.RandomHorizontalFlip()]
IMAGENET = T.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])


@dataclass(frozen=True)
class Job:
    name: str
    path: Path
    steps: list[Any]
    flags: str
    epochs: int


def program(*arguments: object) -> Any:
    return json.loads(subprocess.check_output([PROGRAM, *map(str, arguments), "--json"]))


def python_rate(job: Job) -> float:
    """Images a second, from a loader of its own, as each run of the program has."""
    loader = millrace.Loader(millrace.open(job.path), job.steps, threads=THREADS, epochs=job.epochs)
    start = time.perf_counter()
    count = sum(len(images) for _ in range(job.epochs) for images, _ in loader)
    return count / (time.perf_counter() - start)


def program_rate(job: Job) -> float:
    flags = [*job.flags.split(), "--threads", THREADS, "--epochs", job.epochs]
    epochs = program("load", job.path, *flags)["epochs"]
    return float(sum(each["samples"] for each in epochs) / sum(each["seconds"] for each in epochs))


def same_bits(job: Job) -> bool:
    digest = xxhash.xxh3_128()
    for images, _ in millrace.Loader(millrace.open(job.path), job.steps):
        digest.update(images)
    (epoch,) = program("load", job.path, *job.flags.split(), "--trace")["epochs"]
    return bool(epoch["digest"] == digest.hexdigest())


def compare_loading(jobs: list[Job]) -> None:
    print("| Batches of 64 | Python, images/s | Over the program | Same bits |\n|---|--:|--:|---|")
    for job in jobs:
        turns = [(python_rate(job), program_rate(job)) for _ in range(TURNS)]
        ours, programs = zip(*turns, strict=True)
        cells = [job.name, spread(ours, 0), spread(ratios(ours, programs), 2)]
        print("|", " | ".join([*cells, "yes" if same_bits(job) else "NO"]), "|", flush=True)


def best_seconds(call: Callable[[], object], repeats: int) -> float:
    best = float("inf")
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        best = min(best, time.perf_counter() - start)
    return best


def compare_calls(scratch: Path) -> None:
    image, repeats = np.ones((1, 1, 28, 28), np.float32), 3000
    np.save(scratch / "image.npy", image)
    network = millrace.Network(MODEL, threads=1)
    flags = ["--input", scratch / "image.npy", "--repeat", repeats, "--threads", 1]
    ours, added = [], []
    for _ in range(TURNS):
        ours.append(1e6 * best_seconds(lambda: network(image), repeats))
        added.append(ours[-1] - 1e6 * program("infer", MODEL, *flags)["seconds"])
    print(f"\nA network call takes {spread(ours, 1, ' us')}; Python adds {spread(added, 1, ' us')}")


def compare_steps(path: Path) -> None:
    functions: dict[str, list[Any]] = {
        "None": [],
        "A function that returns its argument": [lambda image: image],
        "`255 - image`": [lambda image: 255 - image],
        "The same by `RandomInvert(1)`": [T.RandomInvert(1)],
        "Pillow's blur": [lambda image: Image.fromarray(image).filter(ImageFilter.BoxBlur(2))],
    }
    rates: dict[str, list[float]] = {name: [] for name in functions}
    for _ in range(3):
        for name, extra in functions.items():
            rates[name].append(python_rate(Job(name, path, [*CROP, *extra], "", 1)))
    print("\n| Step after the crop and flip | Images/s | Added to each image |\n|---|--:|--:|")
    for name, turns in rates.items():
        pairs = zip(turns, rates["None"], strict=True)
        added = [1e6 * THREADS * (1 / rate - 1 / plain) for rate, plain in pairs]
        print(f"| {name} | {spread(turns, 0)} | {spread(added, 0, ' us')} |")


def main() -> None:
    photos = millrace.prepare(CORPUS / "web").path
    crop, padded = "--crop random-resized:224 --flip", [T.RandomCrop(28, 2), CROP[1]]
    jobs = [
        Job("JPEG, random crop to 224", photos, CROP, crop, 2),
        Job("The same, normalised", photos, [*CROP, IMAGENET], crop + " --normalize", 2),
        Job("Fashion-MNIST, padded crop", FASHION, padded, "--crop padded:28:2 --flip", 10),
    ]
    compare_loading(jobs)
    with TemporaryDirectory() as folder:
        compare_calls(Path(folder))
    compare_steps(photos)


if __name__ == "__main__":
    main()
