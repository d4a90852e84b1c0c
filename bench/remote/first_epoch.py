"""The first epoch of the web set, four times over, from nginx behind a delay of 30 ms a request.

Each time is from opening the data to the last batch, with nothing of it in the cache. The server
and the proxy run on this machine, and share its cores with the loader.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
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
WORLDS = (8, 32)  # The first divides the default lanes, and the second does not.
SERVED = CORPUS / "served"
RECORDS = SERVED / "bucket" / "web.mill"
URL = "s3://bucket/web.mill"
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


def cpu_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system


def report_of(endpoint: str, *command: object) -> Any:
    """Runs a command whose last line is JSON, and adds its times."""
    start, cpu_before = time.perf_counter(), cpu_of_children()
    variables = servers.environment(endpoint, **servers.KEYS)
    output = subprocess.check_output([str(word) for word in command], env=variables)
    times = {"seconds": time.perf_counter() - start, "cpu": cpu_of_children() - cpu_before}
    return times | json.loads(output.splitlines()[-1])


def load(endpoint: str, data: object, cache: Path, *flags: object, is_cold: bool = True) -> Any:
    """An epoch, by default after evicting `data`: a file from RAM, or a URL from the cache."""
    common = (data, "--cache", cache, "--json")
    os.sync()  # Or it would pay for writing out what the turn before fetched.
    if is_cold:
        report_of(endpoint, PROGRAM, "evict", *common)
    options = ("--batch", BATCH, "--threads", WORKERS, *CROP_AND_FLIP, *flags)
    report = report_of(endpoint, PROGRAM, "load", *common, *options)
    return report | {"samples": report["epochs"][0]["samples"]}


def litdata(endpoint: str) -> Any:
    with TemporaryDirectory(dir=CORPUS) as cache:
        os.sync()
        return report_of(endpoint, *LITDATA, "read", "s3://bucket/litdata", cache)


def take_turns(endpoint: str, scratch: Path, with_litdata: bool) -> dict[str, list[Any]]:
    # Each has a cache of its own, or the local file would serve the URL as its twin.
    local = partial(load, endpoint, RECORDS, scratch / "local", "--order", "windowed")
    sides: dict[str, Callable[[], Any]] = {
        "local disk": local,
        "RAM": partial(local, is_cold=False),
        "server": partial(load, endpoint, URL, scratch / "remote"),
    }
    sides["server"]()  # Untimed, so that each turn has something to evict, as the local one has.
    if with_litdata:
        sides["LitData"] = partial(litdata, endpoint)
    reports: dict[str, list[Any]] = {name: [] for name in sides}
    for _ in range(TURNS):
        for name, run in sides.items():
            reports[name].append(run())
    return reports


def print_rates(reports: dict[str, list[Any]]) -> None:
    def rates(name: str) -> list[float]:
        return [each["samples"] / each["seconds"] for each in reports[name]]

    print(f"The first epoch: median and range of {TURNS} turns.")
    print(f"{'from':14}{'images a second':28}{'loader CPU, s':24}{'server over that':24}floor")
    for name, floor in {"server": 0, "local disk": 0.8, "RAM": 0, "LitData": 3}.items():
        if name not in reports:
            print(f"{name:14}absent")
            continue
        cpu, gains = (each["cpu"] for each in reports[name]), ratios(rates("server"), rates(name))
        line = f"{name:14}{spread(rates(name), 0):28}{spread(cpu, 2):24}{spread(gains, 2, 'x'):24}"
        verdict = f"{floor:g}x{'' if median(gains) >= floor else ', missed'}" if floor else ""
        print((line + verdict).rstrip(), flush=True)


def print_bytes_sent(proxy: servers.Proxy, world: int) -> None:
    proxy.sent.clear()
    for rank in range(world):
        with TemporaryDirectory(dir=CORPUS) as cache:
            load(proxy.url, URL, Path(cache), "--rank", rank, "--world", world, is_cold=False)
    share = sum(proxy.sent) / RECORDS.stat().st_size
    print(f"{world} ranks, each with its own cache: {len(proxy.sent)} requests for ", end="")
    print(f"{share:.3f}x the file; at most 1.1x{'' if share <= 1.1 else ', missed'}", flush=True)


def main() -> None:
    with_litdata = find_spec("litdata") is not None
    make_data(with_litdata)
    with servers.nginx(SERVED) as nginx, servers.Proxy(nginx.port, DELAY) as proxy:
        with TemporaryDirectory(dir=CORPUS) as scratch:
            print_rates(take_turns(proxy.url, Path(scratch), with_litdata))
        for world in WORLDS:
            print_bytes_sent(proxy, world)


if __name__ == "__main__":
    main()
