"""usage: compare.py [ROW|DATA]...

Times the loader beside its peers, on two threads, with the data in RAM. Each contender runs an
epoch in turn, three times over. With no arguments, every row is run.
A ROW is the start of a key in the table, such as "recipes"; "behaviour"; "sleep", "latency" or
"serial", on scaling to many threads; or "steps", which checks each step against torchvision.
DATA is any file that Millrace reads.
"""

import os
import sys
from pathlib import Path
from statistics import median

from bench.load import detection, formats, peers, recipes, steps_agreement, tiles
from bench.load.contenders import (
    CORPUS,
    CROP_AND_FLIP,
    HAS_AVX512,
    ROOT,
    Contender,
    Row,
    jpeg_floor,
    made_by,
    millrace,
    output_of,
    peer,
)
from bench.support.summary import ratios, spread

TURNS = int(os.environ.get("TURNS", "3"))
OTHER_CASES = ("behaviour", "sleep", "latency", "serial", "steps")
BENCH_LOADER = ROOT / "build" / "bench" / "load" / "bench_loader"
BENCH_SCALING = BENCH_LOADER.with_name("bench_scaling")
SMALL = ("--crop", f"padded:{peers.SMALL_SIDE}:4", "--flip", "--normalize")
RAW_FLOOR = 4 if HAS_AVX512 else 2.5

jpegs = made_by("web-jpeg.mill", "pack", CORPUS / "web")
mixed = made_by("mixed.mill", "pack", CORPUS / "mixed")
raws = made_by("web-raw.mill", "pack", CORPUS / "web", "--store", "raw")
smalls = made_by("small.mill", "pack", lambda: peers.small_images(CORPUS), "--store", "raw")
augmented = made_by("web-augmented.mill", "augment", jpegs, "--copies", 2, *CROP_AND_FLIP)

default = millrace(jpegs, *CROP_AND_FLIP)
ffcv_jpeg = peer("FFCV", lambda: peers.ffcv(peers.beton(CORPUS, "jpg")))
ffcv_raw = peer("FFCV", lambda: peers.ffcv(peers.beton(CORPUS, "raw")))
ffcv_mixed = peer("FFCV", lambda: peers.ffcv(peers.beton_of_files(CORPUS / "mixed")))

ROWS = [
    Row("jpeg-ffcv", "JPEG records", default, ffcv_jpeg, jpeg_floor(5)),
    Row("jpeg-dali", "JPEG records", default, peer("DALI", lambda: peers.Dali(CORPUS))),
    Row("jpeg-torch", "JPEG records", default, peer("PyTorch", lambda: peers.torch_folder(CORPUS))),
    Row(
        "turboloader",
        "JPEG records, normalised",
        millrace(jpegs, *CROP_AND_FLIP, "--normalize"),
        peer("TurboLoader", lambda: peers.Turbo(CORPUS)),
    ),
    Row("mixed", "Mixed JPEG records", millrace(mixed, *CROP_AND_FLIP), ffcv_mixed, jpeg_floor(4)),
    *(
        Row(
            name,
            f"JPEG records, {name}_decoder",
            millrace(jpegs, *CROP_AND_FLIP, "--decoder", name),
            ffcv_jpeg,
        )
        for name in ("turbo", "stb")
    ),
    Row("raw", "Raw records", millrace(raws, *CROP_AND_FLIP), ffcv_raw, RAW_FLOOR),
    Row(
        "small",
        "32x32, padded crop, normalised",
        millrace(smalls, *SMALL, batch=peers.SMALL_BATCH),
        peer("PyTorch", lambda: peers.torch_small(CORPUS)),
        60,
    ),
    Row(
        "augmented",
        "Augmented once, best of 5 epochs",
        millrace(augmented, untimed=2, timed=5),  # Each copy once, then as often as memcpy.
        Contender("memcpy", lambda: float(output_of(BENCH_LOADER, "memcpy"))),
        0.5,
    ),
    Row("threads", "Two threads", default, millrace(jpegs, *CROP_AND_FLIP, threads=1), 1.8),
    *formats.rows(ffcv_jpeg, ffcv_raw, RAW_FLOOR),
    *recipes.rows(jpegs),
    *detection.rows(),
    *tiles.rows(),
]


def rows_for(argument: str) -> list[Row]:
    exact = [row for row in ROWS if row.key == argument]
    if rows := exact or [row for row in ROWS if row.key.startswith(argument)]:
        return rows
    path = Path(argument)
    if not path.is_file():
        sys.exit(f"{__doc__}\nThe keys: {', '.join(row.key for row in ROWS)}")
    return [Row("data", path.name, millrace(lambda: path, *CROP_AND_FLIP))]


def take_turns(rows: list[Row]) -> dict[Contender, list[float]]:
    """Leaves out the contenders that need a package that is not installed."""
    rates: dict[Contender, list[float]] = {
        side: [] for row in rows for side in (row.ours, row.peer) if side
    }
    for _ in range(TURNS):
        for contender in list(rates):
            try:
                rates[contender].append(contender.images_per_second())
            except ImportError as missing:
                print(f"{contender.name}: {missing}", file=sys.stderr)
                del rates[contender]
    return rates


def print_table(rows: list[Row], rates: dict[Contender, list[float]]) -> None:
    def rate(contender: Contender) -> str:
        return spread(rates[contender], 0) if contender in rates else "absent"

    print(f"Median and range of {TURNS} turns of an epoch. ")
    print(f"{'key':16}{'images a second':34}{'Millrace':30}{'peer':38}{'ratio':28}floor")
    for row in rows:
        line = f"{row.key:16}{row.work:34}{rate(row.ours):30}"
        if row.peer:
            line += f"{row.peer.name:12}{rate(row.peer):26}"
            if row.ours in rates and row.peer in rates:
                gains = ratios(rates[row.ours], rates[row.peer])
                line += f"{spread(gains, 2, 'x'):28}"
                if row.floor:
                    line += f"{row.floor:g}x{'' if median(gains) >= row.floor else ', missed'}"
        print(line.rstrip(), flush=True)


def main(arguments: list[str]) -> None:
    named = [row for word in arguments if word not in OTHER_CASES for row in rows_for(word)]
    if rows := named if arguments else ROWS:
        print_table(rows, take_turns(rows))
    if not arguments or "behaviour" in arguments:
        print(output_of(BENCH_LOADER, jpegs()), end="")
    for case in ("sleep", "latency"):
        if not arguments or case in arguments:
            print(output_of(BENCH_SCALING, case), end="")
    if not arguments or "serial" in arguments:
        print(output_of(BENCH_SCALING, "serial", jpegs()), end="")
    if not arguments or "recipes" in arguments:
        print(recipes.memory(jpegs), end="")
    if not arguments or "steps" in arguments:
        steps_agreement.main()


if __name__ == "__main__":
    main(sys.argv[1:])
