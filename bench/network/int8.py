"""usage: int8.py. How near to float32 the int8 results are, in Millrace and in ONNX Runtime.

Without VNNI, ONNX Runtime's fused operators saturate. Here it runs the file as it is written.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from bench.network.agreement import millrace
from bench.network.models import Model
from bench.network.quantizing import CALIBRATION, photos

MOST_ERROR = 1.3  # Times ONNX Runtime's.
MOST_POINTS = 0.02
# Each with the number of photos that it is tried on. The first has published weights.
MODELS = [
    (Model("resnet50.a1_in1k", opset=17, dynamic_batch=True), 200),
    (Model("mobilenet_v2", opset=17, dynamic_batch=True), 8),
    (Model("yolov8n", 90, opset=17, side=640), 1),
    (Model("vit_small_patch16_224", 90, opset=17), 1),
]


def in_peer(path: Path, batches: list[Any]) -> Any:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return np.concatenate([session.run(None, {"images": each})[0] for each in batches])


def in_millrace(path: Path, scratch: Path, *flags: object) -> Any:
    millrace("infer", path, "--input", scratch / "x.npy", "-o", scratch / "y.npy", *flags)
    return np.load(scratch / "y.npy")


def is_near(model: Model, count: int, scratch: Path) -> bool:
    batches = photos(model.side, range(len(CALIBRATION), len(CALIBRATION) + count))
    np.save(scratch / "x.npy", np.concatenate(batches))
    np.save(scratch / "typical.npy", np.concatenate(photos(model.side, CALIBRATION)))
    exact = in_peer(model.path(), batches)
    files = {form: replace(model, int8=form).path() for form in ("QDQ", "QOperator", "QDQ-signed")}
    flags = ["--int8", "--calibrate", scratch / "typical.npy"]
    theirs = in_peer(files["QDQ"], batches)
    results = {
        "ONNX Runtime, QDQ": theirs,
        **{f"Millrace, {form}": in_millrace(path, scratch) for form, path in files.items()},
        "Millrace's own quantiser": in_millrace(model.path(), scratch, *flags),
    }

    def error(found: Any) -> float:
        return float(np.linalg.norm(found - exact) / np.linalg.norm(exact))

    def agreement(found: Any) -> float:
        return float(np.mean(found.argmax(1) == exact.argmax(1))) if model.is_trained else 1

    for name, found in results.items():
        times = error(found) / error(theirs)
        top = f"; same top class for {agreement(found):.1%}" if model.is_trained else ""
        print(f"{model.name:42}{name:26}error {error(found):.4f}, {times:.2f}x{top}", flush=True)
    return all(
        error(found) <= MOST_ERROR * error(theirs)
        and agreement(found) >= agreement(theirs) - MOST_POINTS
        for found in results.values()
    )


if __name__ == "__main__":
    print(f"The norm of the error, of float32's; beside ONNX Runtime {onnxruntime.__version__}")
    with tempfile.TemporaryDirectory() as folder:
        verdicts = [is_near(model, count, Path(folder)) for model, count in MODELS]
    sys.exit(not all(verdicts))
