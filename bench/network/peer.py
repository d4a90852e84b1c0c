"""usage: peer.py PEER MODEL THREADS INPUT.npy. Loads a model in a peer, set up for latency.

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


def openvino(peer: Any, model: str, threads: int, precision: str = "f32") -> Runner:
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": threads,
        "INFERENCE_PRECISION_HINT": precision,
    }
    request = peer.Core().compile_model(model, "CPU", settings).create_infer_request()
    return lambda image: request.infer([image], share_inputs=True, share_outputs=True)


def openvino_bf16(peer: Any, model: str, threads: int) -> Runner:
    if peer.Core().get_property("CPU", "INFERENCE_PRECISION_HINT") != peer.Type.bf16:
        sys.exit("bf16 is not OpenVINO's default on this CPU")
    return openvino(peer, model, threads, "bf16")


def ncnn(peer: Any, model: str, threads: int) -> Runner:
    net = peer.Net()
    net.opt.num_threads = threads
    for option in dir(net.opt):
        if option.startswith(("use_fp16", "use_bf16", "use_vulkan")):
            setattr(net.opt, option, False)
    if net.load_param(model) or net.load_model(str(Path(model).with_suffix(".bin"))):
        sys.exit(f"ncnn cannot load {model}")

    def run(images: Any) -> object:
        with net.create_extractor() as extractor:
            extractor.input("in0", peer.Mat(images, batch_index=0))
            failed, output = extractor.extract("out0")
        if failed:
            sys.exit(f"ncnn cannot run {model}")
        return output

    return run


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


def main(name: str, model: str, threads: int, input_path: str) -> None:
    peers: list[Callable[..., Runner]] = [onnxruntime, openvino, openvino_bf16, ncnn, deepsparse]
    load = {each.__name__: each for each in peers}[name]
    peer = importlib.import_module(name.partition("_")[0])
    image = np.load(input_path)
    before = megabytes("VmRSS")
    run = load(peer, model, threads)
    for line in sys.stdin:
        seconds = min(seconds_of(run, image) for _ in range(int(line)))
        print(seconds, megabytes("VmHWM") - before, flush=True)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]), sys.argv[4])
