"""Each classifier's accuracy and speed: as given, compressed, and from the peers."""

from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np

from bench.compress import peers
from bench.compress.photos import Photos
from bench.compress.running import compressed, outputs_of
from bench.network.agreement import peer_outputs
from bench.network.models import Model
from bench.network.speed import WORKER, onnx_peers, timed
from bench.support.summary import ratios, spread

SPARSITY = 0.65
TOLERANCES = (0.005, 0.02, 0.04)
AS_GIVEN = "Float32, as given"
BASELINE = "ONNX Runtime's quantiser"


@dataclass(frozen=True)
class Point:
    name: str
    accuracy: float
    speed: float  # Over the baseline's.


def files_of(model: Path, photos: Photos, sweeps: bool) -> tuple[dict[str, Path], dict[str, Path]]:
    """Those that Millrace runs, and those that the peers run."""
    ours, theirs = {AS_GIVEN: model}, {BASELINE: peers.quantized(model, photos)}
    settings: list[list[str]] = [[]]
    if sweeps:
        settings += [["--tolerance", str(each)] for each in TOLERANCES]
        settings += [["--sparsity", str(SPARSITY)]]
        pruned = peers.sparsegpt(model, photos, SPARSITY)
        theirs[f"SparseGPT at {SPARSITY}, then int8"] = peers.quantized(pruned, photos)
    for flags in settings:
        name, made = " ".join(["compress", *flags]), compressed(model, photos.calibration, *flags)
        print(f"  {name}: {made}", flush=True)
        ours[name] = made.path
    return ours, theirs


def compare(model: Model, photos: Photos, sweeps: bool) -> list[Point]:
    """A peer's file runs in the faster of ONNX Runtime and OpenVINO."""
    print(model.source, flush=True)
    ours, theirs = files_of(model.path(), photos, sweeps)
    logits = {name: outputs_of(path, photos.test)[0] for name, path in ours.items()}
    commands = {name: [WORKER, str(path)] for name, path in ours.items()}
    for name, path in theirs.items():
        logits[name] = np.concatenate([y for (y,) in peer_outputs(path, photos.test[:, None])])
        commands |= {f"{name}: {peer}": each for peer, each in onnx_peers(path).items()}
    engines = timed(commands, 1, model.input_path())

    def milliseconds(name: str) -> list[float]:
        found = [each.milliseconds for key, each in engines.items() if key.split(":")[0] == name]
        return [min(turn) for turn in zip(*found, strict=True)]

    points = []
    for name, scores in logits.items():
        speeds = ratios(milliseconds(BASELINE), milliseconds(name))
        points.append(Point(name, photos.accuracy(scores), median(speeds)))
        figures = f"{spread(milliseconds(name), 2, ' ms'):32}{spread(speeds, 2, 'x')}"
        print(f"  {name:32}{points[-1].accuracy:7.1%} right  {figures}", flush=True)
    return points
