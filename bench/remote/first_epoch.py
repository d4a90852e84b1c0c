"""The first epoch of the web set, four times over, from nginx behind a delay of 30 ms a request.

Each time is from opening the data to the last batch, with an empty cache. The server and the
proxy run on this machine, and share its cores with the loader.
"""

import json
import os
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from bench.load.contenders import CORPUS, CROP_AND_FLIP, PROGRAM, output_of
from bench.load.peers import BATCH, WORKERS
from bench.support.summary import ratios, spread
from tests.cli import servers

TURNS = int(os.environ.get("TURNS", "3"))
DELAY = 0.030
REPEATS = 4  # So that an epoch is not all start-up.
RANKS = 8
SERVED = CORPUS / "served"
RECORDS = SERVED / "bucket" / "web.mill"
CHUNKS = SERVED / "bucket" / "litdata"
LITDATA = (sys.executable, "-m", "bench.remote.litdata_peer")


def make_data(with_litdata: bool) -> None:
    RECORDS.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=CORPUS) as name:
        scratch, photos = Path(name), Path(name, "photos")
        for photo in (CORPUS / "web").rglob("*.jpg"):
            (photos / photo.parent.name).mkdir(parents=True, exist_ok=True)
            for repeat in range(REPEATS):
                (photos / photo.parent.name / f"{repeat}-{photo.name}").hardlink_to(photo)
        if not RECORDS.exists():
            output_of(PROGRAM, "pack", photos, "-o", RECORDS, "--cache", scratch / "cache")
        if with_litdata and not CHUNKS.exists():
            output_of(*LITDATA, "write", photos, scratch / "chunks")
            (scratch / "chunks").rename(CHUNKS)


def report_of(endpoint: str, *command: object) -> Any:
    """Runs a command that takes an empty cache folder last, and prints JSON last."""
    with TemporaryDirectory(dir=CORPUS) as cache:
        words = [str(word) for word in (*command, cache)]
        os.sync()  # Or it would pay for writing out the cache of the turn before.
        start = time.perf_counter()
        output = subprocess.check_output(words, env=servers.environment(endpoint, **servers.KEYS))
        return {"seconds": time.perf_counter() - start} | json.loads(output.splitlines()[-1])


def load(endpoint: str, data: object, *flags: object) -> Any:
    options = ("--batch", BATCH, "--threads", WORKERS, "--json", *CROP_AND_FLIP, *flags)
    report = report_of(endpoint, PROGRAM, "load", data, *options, "--cache")
    return report | {"samples": report["epochs"][0]["samples"]}


def take_turns(endpoint: str, with_litdata: bool) -> dict[str, list[float]]:
    def from_disk() -> Any:
        output_of(PROGRAM, "evict", RECORDS)
        return load(endpoint, RECORDS, "--order", "windowed")

    sides = {
        "local disk": from_disk,
        "RAM": lambda: load(endpoint, RECORDS, "--order", "windowed"),
        "server": lambda: load(endpoint, "s3://bucket/web.mill"),
    }
    if with_litdata:
        sides["LitData"] = lambda: report_of(endpoint, *LITDATA, "read", "s3://bucket/litdata")
    rates: dict[str, list[float]] = {name: [] for name in sides}
    for _ in range(TURNS):
        for name, run in sides.items():
            report = run()
            rates[name].append(report["samples"] / report["seconds"])
    return rates


def main() -> None:
    with_litdata = find_spec("litdata") is not None
    make_data(with_litdata)
    with servers.nginx(SERVED) as nginx, servers.Proxy(nginx.port, DELAY) as proxy:
        rates = take_turns(proxy.url, with_litdata)
        proxy.sent.clear()
        for rank in range(RANKS):
            load(proxy.url, "s3://bucket/web.mill", "--rank", rank, "--world", RANKS)
        share = sum(proxy.sent) / RECORDS.stat().st_size

    print(f"Images a second in the first epoch: median and range of {TURNS} turns.")
    for name, turns in rates.items():
        print(f"{name:28}{spread(turns, 0)}")
    for name, floor in {"local disk": 0.8, "RAM": 0, "LitData": 3}.items():
        if name not in rates:
            print(f"{'server over ' + name:28}absent")
            continue
        gains = ratios(rates["server"], rates[name])
        verdict = f"floor {floor:g}x{'' if median(gains) >= floor else ', missed'}" if floor else ""
        print(f"{'server over ' + name:28}{spread(gains, 2, 'x'):28}{verdict}".rstrip())
    print(f"Sent to {RANKS} ranks, each with its own cache: {share:.3f}x the file; ", end="")
    print(f"at most 1.1x{'' if share <= 1.1 else ', missed'}")


if __name__ == "__main__":
    main()
