"""Times real photos through each model, on each engine in turn."""

import argparse
import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

from bench.network.models import Model
from bench.support.summary import ratios, spread

TURNS = 7
CALLS = 4
OPSET = 17  # DeepSparse refuses the exporter's default.
UNPRUNED = [
    Model("resnet50.a1_in1k", opset=OPSET),
    Model("resnet18.a1_in1k", opset=OPSET),
    Model("yolov8n", opset=OPSET, side=640),
    Model("mobilenetv3_large_100.ra_in1k", opset=OPSET),
    Model("efficientnet_b0.ra_in1k", opset=OPSET),
    Model("mobilenetv2_100.ra_in1k", opset=OPSET, side=32, batch=64),
    Model("vit_small_patch16_224.augreg_in21k_ft_in1k", opset=OPSET),
    Model("resnet50.a1_in1k", opset=OPSET, int8="QDQ"),
]
MODELS = [
    *UNPRUNED,
    Model("convnext_tiny", opset=OPSET),
    *(Model("resnet50.a1_in1k", percent, opset=OPSET) for percent in (80, 90)),
    Model("mobilenet_v2", 90, opset=OPSET),
    *(
        Model(name, 90, opset=OPSET, side=side)
        for name, side in (("yolov8n", 640), ("vit_small_patch16_224", 224), ("convnext_tiny", 224))
    ),
    *(Model("resnet50.a1_in1k", percent, opset=OPSET, int8="QDQ") for percent in (80, 90, 95)),
    *(
        Model(name, percent, opset=OPSET, side=side, int8="QDQ")
        for name, side in (("yolov8n", 640), ("vit_small_patch16_224", 224))
        for percent in (0, 90)
    ),
]
GROUPS = {"unpruned": UNPRUNED, "int8": [each for each in MODELS if each.int8]}
WORKER = "build/bench/network/bench_network"
PEER = str(Path(__file__).with_name("peer.py"))
DEEPSPARSE_PYTHON = Path(".bench/deepsparse/bin/python")
# The maintained peers, at the model's own precision. The headline is over the fastest of them.
RIVALS = ("ONNX Runtime", "OpenVINO", "ncnn")
BF16 = "OpenVINO, bf16"
# Two of the peers would otherwise send usage reports. OpenVINO sends none from CI.
NO_REPORTS = {"NM_DISABLE_ANALYTICS": "true", "NM_VERSION_CHECK": "false", "CI": "true"}


class Engine:
    """A process that holds one model, and makes calls when it is told to."""

    def __init__(self, command: list[str]) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command,
            stdin=pipe,
            stdout=pipe,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            env=os.environ | NO_REPORTS,
        )
        self.milliseconds: list[float] = []
        self.megabytes = 0.0

    def take_turn(self) -> None:
        assert self.process.stdin and self.process.stdout
        if self.process.poll() is not None:
            return
        self.process.stdin.write(b"%d\n" % CALLS)
        if reply := self.process.stdout.readline():
            seconds, self.megabytes = map(float, reply.split())
            self.milliseconds.append(seconds * 1e3)
        else:
            self.process.wait()
        # Its threads may spin for a while, on cores that the next engine needs.
        deadline = time.monotonic() + 2
        time.sleep(0.02)
        while self.is_running() and time.monotonic() < deadline:
            time.sleep(0.02)

    def is_running(self) -> bool:
        threads = Path(f"/proc/{self.process.pid}/task").glob("*/status")
        return any("State:\tR" in thread.read_text() for thread in threads)


def timed(commands: dict[str, list[str]], threads: int, input_path: Path) -> dict[str, Engine]:
    arguments = [str(threads), str(input_path)]
    engines = {name: Engine(each + arguments) for name, each in commands.items()}
    for _ in range(1 + TURNS):
        for engine in engines.values():
            engine.take_turn()
    for engine in engines.values():
        engine.process.communicate()
        del engine.milliseconds[:1]  # The other engines were still loading during the first turn.
    return engines


def onnx_peers(path: Path) -> dict[str, list[str]]:
    return {
        "ONNX Runtime": [sys.executable, PEER, "onnxruntime", str(path)],
        "OpenVINO": [sys.executable, PEER, "openvino", str(path)],
    }


def commands(model: Model, worker: str) -> dict[str, list[str]]:
    """Each engine's command, up to its threads and input."""
    path = str(model.path())
    found = {"Millrace": [worker, path], **onnx_peers(model.path())}
    if not model.int8:  # ncnn's quantiser is not in its Python package.
        found["ncnn"] = [sys.executable, PEER, "ncnn", str(model.ncnn_path())]
        found[BF16] = [sys.executable, PEER, "openvino_bf16", path]
    if DEEPSPARSE_PYTHON.exists() and model.batch == 1:
        deepsparse = [str(DEEPSPARSE_PYTHON), PEER, "deepsparse"]
        found["DeepSparse"] = [*deepsparse, path]
        if model.int8:  # Its own tools write QLinear operators.
            found["The same, QOp"] = [*deepsparse, str(replace(model, int8="QOperator").path())]
    return found


def race(model: Model, threads: int, worker: str) -> None:
    engines = timed(commands(model, worker), threads, model.input_path())
    times = {
        name: engine.milliseconds
        for name, engine in engines.items()
        if len(engine.milliseconds) == TURNS
    }
    if "Millrace" not in times:
        sys.exit(f"Millrace failed on {model.name}")

    def figures(turns: list[float]) -> str:
        return f"{spread(turns, 2):28}{spread(ratios(turns, times['Millrace']), 2, 'x'):24}"

    def show(name: str, text: str) -> None:
        print(f"{model.name:52}{threads:8}  {name:16}{text}", flush=True)

    for name, engine in engines.items():
        if name in times:
            show(name, f"{figures(times[name])}{engine.megabytes:8.0f}")
        elif name != BF16:
            show(name, "absent, or it cannot run this model")
    if rivals := [times[name] for name in RIVALS if name in times]:
        show("Fastest peer", figures([min(turn) for turn in zip(*rivals, strict=True)]))


def main() -> None:
    choices = GROUPS | {each.name: [each] for each in MODELS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"any of: {', '.join(choices)} (default: all)")
    parser.add_argument("--threads", type=int, help="one count, in place of each up to the cores")
    parser.add_argument("--worker", default=WORKER)
    asked = parser.parse_args()
    if unknown := set(asked.rows) - set(choices):
        parser.error(f"no such row: {', '.join(unknown)}; see --help")
    counts = [asked.threads] if asked.threads else range(1, len(os.sched_getaffinity(0)) + 1)
    print(f"Median and range of {TURNS} turns, each the best of {CALLS} calls")
    print(f"{'model':52}{'threads':>8}  {'engine':16}{'ms':28}{'over Millrace':24}peak MiB")
    for model in [each for row in asked.rows for each in choices[row]] or MODELS:
        for count in counts:
            race(model, count, asked.worker)


if __name__ == "__main__":
    main()
