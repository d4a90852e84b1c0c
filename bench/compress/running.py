"""Compressing with the program, and running what comes out."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from bench.network.agreement import PROGRAM

OUTPUTS = "build/bench/compress/bench_outputs"
CACHE = Path(".bench/compress-cache")


@dataclass(frozen=True)
class Compressed:
    path: Path
    report: dict[str, Any]
    cost: str  # Its time and peak memory.

    def __str__(self) -> str:
        layers = self.report["layers"]
        floats = sum(layer["precision"] == "float32" for layer in layers)
        return (
            f"{self.report['sparsity']:.0%} zeros, {floats} of {len(layers)} layers in float32, "
            f"error {self.report['error']:.3f}; {self.cost}"
        )


def compressed(model: Path, calibration: Any, *flags: str) -> Compressed:
    path = model.with_name("".join(["compressed", *flags, ".onnx"]))
    with TemporaryDirectory() as folder:
        samples, cost = Path(folder, "x.npy"), Path(folder, "cost")
        np.save(samples, calibration)
        command: list[str | Path] = ["/usr/bin/time", "-o", cost, "-f", "%e %M", PROGRAM]
        command += ["compress", model, "--calibrate", samples, "-o", path, "--cache", CACHE]
        report = json.loads(subprocess.check_output([*command, *flags, "--json"]))
        seconds, kibibytes = map(float, cost.read_text().split())
    made = path if report["path"] else model
    return Compressed(made, report, f"made in {seconds:.0f} s and {kibibytes / 2**20:.1f} GiB")


def outputs_of(path: Path, images: Any) -> list[Any]:
    """In Millrace."""
    with TemporaryDirectory() as folder:
        np.save(Path(folder, "x.npy"), images)
        subprocess.run([OUTPUTS, path, Path(folder, "x.npy"), folder], check=True)
        return [np.load(each) for each in sorted(Path(folder).glob("[0-9].npy"))]
