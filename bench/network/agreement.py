"""usage: agreement.py [MODEL...]. Checks the millrace program's results against ONNX Runtime's."""

import gzip
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from bench.network.models import Model

TOLERANCE = 1e-4  # Of the largest logit.
IMAGENET_CATS = range(281, 286)
FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")
TORCHVISION = ["resnet18", "resnet50", "resnext50_32x4d", "vgg11_bn", "alexnet", "mobilenet_v2"]
MODELS = [
    *(Model(f"resnet{depth}.a1_in1k", percent) for depth in (18, 50) for percent in (0, 90)),
    *(
        Model(name, new_exporter=new, dynamic_batch=True)
        for name in TORCHVISION
        for new in (False, True)
    ),
    *(Model(name, dynamic_batch=True, opset=11) for name in ("alexnet", "mobilenet_v2")),
    *(Model("resnet18", 90, new_exporter=new, keep_masks=True) for new in (False, True)),
    Model("mobilenet_v3_small", new_exporter=True),
    Model("efficientnet_b0"),
    Model("squeezenet1_1"),
]


def millrace(*arguments: object) -> Any:
    command = ["build/examples/cli/millrace", *map(str, arguments), "--json"]
    return json.loads(subprocess.check_output(command))


def peer_logits(path: Path, images: Any) -> Any:
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    return session.run(None, {"images": images})[0]


def logits_agree(model: Model, scratch: Path) -> bool:
    shape = (3 if model.dynamic_batch else 1, 3, 224, 224)
    images = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    np.save(scratch / "x.npy", images)
    report = millrace("infer", model.path(), "--input", scratch / "x.npy", "-o", scratch / "y.npy")
    theirs = peer_logits(model.path(), images)
    error = float(abs(np.load(scratch / "y.npy") - theirs).max() / abs(theirs).max())
    sparse = sum(layer["kernel"] == "sparse" for layer in report["layers"])
    print(
        f"{model.name:<36} off by {error:.1e} of the largest logit; {sparse} sparse layers",
        flush=True,
    )
    return error <= TOLERANCE and (sparse > 0 or not model.percent)


def names_the_cat(model: Model, scratch: Path) -> bool:
    data = scratch / "cat.mill"
    (scratch / "photos").mkdir(exist_ok=True)
    shutil.copy("examples/data/everyday/cat.jpg", scratch / "photos")
    millrace("pack", scratch / "photos", "-o", data, "--cache", scratch / "cache")
    steps = ["--resize", 256, "--crop", "center:224", "--normalize"]
    millrace("infer", model.path(), "--data", data, *steps, "-o", scratch / "y.npy")
    guesses = np.load(scratch / "y.npy").argmax(1)
    print(f"{model.name:<36} takes the cat for ImageNet class {guesses[0]} (281 to 285 are cats)")
    return guesses[0] in IMAGENET_CATS


def accuracies_agree() -> bool:
    def values(name: str, header: int) -> Any:
        return np.frombuffer(
            gzip.decompress((FASHION_MNIST / name).read_bytes())[header:], np.uint8
        )

    path = Path("examples/models/fashion_mnist.onnx")
    images = values("t10k-images-idx3-ubyte.gz", 16).reshape(-1, 100, 1, 28, 28) / np.float32(255)
    guesses = np.concatenate([peer_logits(path, batch).argmax(1) for batch in images])
    theirs = np.mean(guesses == values("t10k-labels-idx1-ubyte.gz", 8))
    ours = millrace("infer", path, "--data", FASHION_MNIST / "t10k-images-idx3-ubyte.gz")[
        "accuracy"
    ]
    print(f"Fashion-MNIST: {ours:.2%} right, and {theirs:.2%} on ONNX Runtime")
    return bool(abs(ours - theirs) <= 0.0005)


if __name__ == "__main__":
    print(f"Beside ONNX Runtime {onnxruntime.__version__}")
    chosen = [each for each in MODELS if each.name in (sys.argv[1:] or [each.name])]
    with tempfile.TemporaryDirectory() as folder:
        results = [logits_agree(each, Path(folder)) for each in chosen]
        trained = [each for each in chosen if "." in each.source and not each.percent]
        results += [names_the_cat(each, Path(folder)) for each in trained]
    sys.exit(not all([*results, accuracies_agree()]))
