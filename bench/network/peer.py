"""usage: peer.py PEER MODEL THREADS SIDE. Loads a model in a peer, set up for latency.

For each number on standard input, it makes that many calls, then prints the best one's seconds and
its peak memory in MiB, less what Python and the peer's imports had taken before the model.
"""

import importlib
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Runner = Callable[[Any], object]


def onnxruntime(peer: Any, model: str, threads: int) -> Runner:
    options = peer.SessionOptions()
    options.intra_op_num_threads = threads
    options.graph_optimization_level = peer.GraphOptimizationLevel.ORT_ENABLE_ALL
    session = peer.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    name = session.get_inputs()[0].name
    return lambda image: session.run(None, {name: image})


def openvino(peer: Any, model: str, threads: int) -> Runner:
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": threads,
        "INFERENCE_PRECISION_HINT": "f32",
    }
    request = peer.Core().compile_model(model, "CPU", settings).create_infer_request()
    return lambda image: request.infer([image], share_inputs=True, share_outputs=True)


def deepsparse(peer: Any, model: str, threads: int) -> Runner:
    engine = peer.Engine(model, batch_size=1, num_cores=threads)
    return lambda image: engine.run([image], val_inp=False)


def megabytes(field: str) -> float:
    status = Path("/proc/self/status").read_text()
    return int(re.findall(rf"{field}:\s*(\d+)", status)[0]) / 1024


def seconds_of(run: Runner, image: Any) -> float:
    start = time.perf_counter()
    run(image)
    return time.perf_counter() - start


def main(name: str, model: str, threads: int, side: int) -> None:
    load = {each.__name__: each for each in (onnxruntime, openvino, deepsparse)}[name]
    peer = importlib.import_module(name)
    image = np.random.default_rng(0).uniform(-2, 2, (1, 3, side, side)).astype(np.float32)
    before = megabytes("VmRSS")
    run = load(peer, model, threads)
    for line in sys.stdin:
        seconds = min(seconds_of(run, image) for _ in range(int(line)))
        print(seconds, megabytes("VmHWM") - before, flush=True)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4]))
