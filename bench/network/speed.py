"""usage: speed.py [MODEL...]. Times one image through each model, on each engine in turn."""

import os
import subprocess
import sys
import time
from pathlib import Path

from bench.network.models import Model

TURNS = 8
CALLS = 4
OPSET = 17  # DeepSparse refuses the exporter's default.
MODELS = [
    *(Model("resnet50.a1_in1k", percent, opset=OPSET) for percent in (0, 80, 90)),
    Model("mobilenet_v2", 90, opset=OPSET),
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
        self.seconds = float("inf")
        self.megabytes = 0.0

    def take_turn(self) -> None:
        assert self.process.stdin and self.process.stdout
        if self.process.poll() is not None:
            return
        self.process.stdin.write(b"%d\n" % CALLS)
        if reply := self.process.stdout.readline():
            seconds, self.megabytes = map(float, reply.split())
            self.seconds = min(self.seconds, seconds)
        else:
            self.process.wait()
        time.sleep(0.06)  # Its threads may still be spinning.


def race(model: Model, threads: int) -> None:
    arguments = [str(model.path()), str(threads)]
    engines = {
        name: Engine(command + arguments)
        for name, command in ENGINES.items()
        if Path(command[0]).exists()
    }
    for _ in range(TURNS):
        for engine in engines.values():
            engine.take_turn()
    for name in ENGINES:
        print(f"{model.name:<36}{threads:>8}  {name:<14}", end="")
        found = engines.get(name)
        if found and found.megabytes:
            ratio = found.seconds / engines["Millrace"].seconds
            print(f"{found.seconds * 1e3:>8.2f}{ratio:>15.2f}{found.megabytes:>10.0f}", flush=True)
        else:
            print("  absent, or it cannot run this model", flush=True)
    for engine in engines.values():
        engine.process.communicate()


if __name__ == "__main__":
    print(
        f"{'model':<36}{'threads':>8}  {'engine':<14}{'ms':>8}{'over Millrace':>15}{'peak MiB':>10}"
    )
    for each in MODELS:
        if each.name in (sys.argv[1:] or [each.name]):
            for count in range(1, len(os.sched_getaffinity(0)) + 1):
                race(each, count)
