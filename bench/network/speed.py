"""usage: speed.py [MODEL... | int8]. Times one image through each model, on each engine in turn."""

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
MODELS = [
    *(Model("resnet50.a1_in1k", percent, opset=OPSET) for percent in (0, 80, 90)),
    Model("mobilenet_v2", 90, opset=OPSET),
    *(
        Model(name, percent, opset=OPSET, side=side)
        for name, side in (("yolov8n", 640), ("vit_small_patch16_224", 224), ("convnext_tiny", 224))
        for percent in (0, 90)
    ),
    *(Model("resnet50.a1_in1k", percent, opset=OPSET, int8="QDQ") for percent in (0, 80, 90, 95)),
    *(
        Model(name, percent, opset=OPSET, side=side, int8="QDQ")
        for name, side in (("yolov8n", 640), ("vit_small_patch16_224", 224))
        for percent in (0, 90)
    ),
]
PEER = str(Path(__file__).with_name("peer.py"))
ENGINES = {
    "Millrace": ["build/bench/network/bench_network"],
    "ONNX Runtime": [sys.executable, PEER, "onnxruntime"],
    "OpenVINO": [sys.executable, PEER, "openvino"],
    "DeepSparse": [".bench/deepsparse/bin/python", PEER, "deepsparse"],
}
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
        time.sleep(0.06)  # Its threads may still be spinning.


def race(model: Model, threads: int) -> None:
    arguments = [str(model.path()), str(threads), str(model.side)]
    engines = {
        name: Engine(command + arguments)
        for name, command in ENGINES.items()
        if Path(command[0]).exists()
    }
    if model.int8 and "DeepSparse" in engines:  # Its own tools write QLinear operators.
        arguments[0] = str(replace(model, int8="QOperator").path())
        engines["The same, QOp"] = Engine(ENGINES["DeepSparse"] + arguments)
    # The first turn does not count: the other engines are still loading during it.
    for _ in range(1 + TURNS):
        for engine in engines.values():
            engine.take_turn()
    times = {
        name: engine.milliseconds[1:]
        for name, engine in engines.items()
        if len(engine.milliseconds) > TURNS
    }
    if "Millrace" not in times:
        sys.exit(f"Millrace failed on {model.name}")
    for name in ENGINES | engines:
        figures = "absent, or it cannot run this model"
        if name in times:
            ratio = spread(ratios(times[name], times["Millrace"]), 2, "x")
            figures = f"{spread(times[name], 2):28}{ratio:24}{engines[name].megabytes:8.0f}"
        print(f"{model.name:44}{threads:8}  {name:14}{figures}", flush=True)
    for engine in engines.values():
        engine.process.communicate()


if __name__ == "__main__":
    print(f"One image; median and range of {TURNS} turns, each the best of {CALLS} calls")
    print(f"{'model':44}{'threads':>8}  {'engine':14}{'ms':28}{'over Millrace':24}peak MiB")
    for each in MODELS:
        if each.name in (sys.argv[1:] or [each.name]) or (each.int8 and "int8" in sys.argv):
            for count in range(1, len(os.sched_getaffinity(0)) + 1):
                race(each, count)
