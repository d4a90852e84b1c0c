"""Runs a program that prints JSON, and measures the whole process."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

THREADS = 2
SETTLE_SECONDS = 2.1  # A file younger than this is hashed again on every run.


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_bytes: int
    report: dict[str, Any]


def run(*command: object) -> Run:
    start = time.perf_counter()
    process = subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE)
    assert process.stdout is not None
    output = process.stdout.read()
    _, process.returncode, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if process.returncode != 0:
        sys.exit(f"failed: {command}")
    return Run(seconds, usage.ru_maxrss * 1024, json.loads(output))


def pack(program: Path, source: Path, cache: Path, *flags: object, threads: int = THREADS) -> Run:
    return run(program, "pack", source, "--cache", cache, "--threads", threads, "--json", *flags)
