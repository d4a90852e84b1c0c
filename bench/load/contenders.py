"""The two sides of a row of the table: Millrace's program, and a peer in this process."""

import json
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from bench.load.peers import BATCH, CROP, WORKERS, Batches

ROOT = Path(__file__).resolve().parents[2]
CORPUS = ROOT / ".bench" / "corpus"
PROGRAM = ROOT / "build" / "examples" / "cli" / "millrace"
CROP_AND_FLIP = ("--crop", f"random-resized:{CROP}", "--flip")
HAS_AVX512 = "avx512bw" in Path("/proc/cpuinfo").read_text()


def jpeg_floor(with_avx512: float) -> float:
    return with_avx512 if HAS_AVX512 else 0.85 * with_avx512


def output_of(*command: object) -> str:
    return subprocess.check_output([str(word) for word in command], text=True)


@dataclass(frozen=True)
class Contender:
    name: str
    images_per_second: Callable[[], float]


@dataclass(frozen=True)
class Row:
    key: str
    work: str
    ours: Contender
    peer: Contender | None = None
    floor: float | None = None


def millrace(
    data: Callable[[], Path],
    *flags: object,
    batch: int = BATCH,
    threads: int = WORKERS,
    untimed: int = 1,
    timed: int = 1,
    after: int = 0,
) -> Contender:
    """`millrace load` on any DATA, which `data` makes if need be.

    As for the peers, untimed epochs come first. The best of the timed ones counts.
    """

    def rate() -> float:
        epochs = untimed + timed + after
        options = ("--batch", batch, "--threads", threads, "--epochs", epochs, "--json")
        report = json.loads(output_of(PROGRAM, "load", data(), *options, *flags))
        counted = report["epochs"][untimed : untimed + timed]
        return max(float(epoch["images_per_second"]) for epoch in counted)

    return Contender("one thread" if threads == 1 else "Millrace", rate)


def peer(name: str, make: Callable[[], Batches]) -> Contender:
    """A loader of (..., labels). One untimed epoch lets it compile and start its workers."""

    def epoch(loader: Batches) -> int:
        return sum(len(batch[-1]) for batch in loader)

    @cache
    def warmed() -> Batches:
        loader = make()
        epoch(loader)
        return loader

    def rate() -> float:
        loader = warmed()
        start = time.perf_counter()
        return epoch(loader) / (time.perf_counter() - start)

    return Contender(name, rate)


def made_by(name: str, *command: object) -> Callable[[], Path]:
    """A file of the corpus that a command of the program writes, if it is not there yet."""

    def make() -> Path:
        if not (CORPUS / name).exists():
            words = [word() if callable(word) else word for word in command]
            cache_folder = CORPUS / "cache"
            output_of(PROGRAM, *words, "-o", CORPUS / name, "--cache", cache_folder)
            output_of(PROGRAM, "cache", "clear", "--cache", cache_folder)
        return CORPUS / name

    return make
