"""usage: agreement.py [MODEL...]. Checks the millrace program's results against ONNX Runtime's."""

import gzip
import json
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from PIL import Image

from bench.network.models import Model

PROGRAM = "build/examples/cli/millrace"
TOLERANCE = 1e-3  # Of the largest value of each output.
IMAGENET_CATS = range(281, 286)
FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")
PHOTOS = Path("examples/data")
CLASSIFIERS = [
    "resnet18", "resnext50_32x4d", "alexnet", "mobilenet_v2", "efficientnet_b0",
    "mobilenet_v3_large", "convnext_tiny", "densenet121", "shufflenet_v2_x1_0",
    "vit_tiny_patch16_224",
]  # fmt: skip
SEGMENTERS = ["deeplabv3_resnet50", "lraspp_mobilenet_v3_large", "unet"]
MODELS = [
    *(Model("resnet50.a1_in1k", percent, opset=17) for percent in (0, 90)),
    *(Model(name, dynamic_batch=True, opset=11) for name in ("alexnet", "mobilenet_v2")),
    Model("vit_tiny_patch16_224", new_exporter=True, opset=23),
    *(
        replace(model, new_exporter=new)
        for model in (
            *(Model(name, dynamic_batch=True) for name in CLASSIFIERS),
            *(Model(name, dynamic_size=True) for name in SEGMENTERS),
            *(Model(name, side=640) for name in ("yolov8n", "yolo11n")),
            Model("inception_v3", side=299),
            Model("resnet18", 90, keep_masks=True),
            Model("google/vit-base-patch16-224"),
            Model("facebook/detr-resnet-50", side=480),
        )
        for new in (False, True)
    ),
]


def millrace(*arguments: object) -> Any:
    command = [PROGRAM, *map(str, arguments), "--json"]
    return json.loads(subprocess.check_output(command))


def peer_outputs(path: Path, batches: Any) -> Any:
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    return [session.run(None, {"images": images}) for images in batches]


def batches_for(model: Model) -> list[Any]:
    """The sample photos for a model with published weights, and noise for any other."""
    if model.is_trained:
        photos = (Image.open(path).convert("RGB") for path in sorted(PHOTOS.rglob("*.jpg")))
        pixels = (np.asarray(photo.resize((model.side,) * 2), np.float32) for photo in photos)
        return [(each / 128 - 1).transpose(2, 0, 1)[None].copy() for each in pixels]
    size = (160, 272) if model.dynamic_size else (model.side, model.side)
    shape = (3 if model.dynamic_batch else 1, 3, *size)
    return [np.random.default_rng(0).normal(size=shape).astype(np.float32)]


def outputs_agree(model: Model, scratch: Path) -> bool:
    batches = batches_for(model)
    errors = []
    for images, outputs in zip(batches, peer_outputs(model.path(), batches), strict=True):
        np.save(scratch / "x.npy", images)
        flags = ["--input", scratch / "x.npy", "-o", scratch / "y.npy"]
        report = millrace("infer", model.path(), *flags)
        for number, theirs in enumerate(outputs):
            ours = np.load(scratch / (f"y.{number}.npy" if number else "y.npy"))
            errors.append(abs(ours - theirs).max() / abs(theirs).max())
    error = float(np.max(errors))
    sparse = sum(layer["kernel"] == "sparse" for layer in report["layers"])
    print(f"{model.name:<44} off by {error:.1e} of the largest; {sparse} sparse layers", flush=True)
    return error <= TOLERANCE and (sparse > 0 or not model.percent)


def names_the_cat(model: Model) -> bool:
    report = millrace("infer", model.path(), "--data", PHOTOS / "everyday/cat.jpg", "--top", 1)
    guess = report["predictions"][0]["top"][0]["index"]
    print(f"{model.name:<44} takes the cat for ImageNet class {guess} (281 to 285 are cats)")
    return guess in IMAGENET_CATS


def accuracies_agree() -> bool:
    def values(name: str, header: int) -> Any:
        return np.frombuffer(
            gzip.decompress((FASHION_MNIST / name).read_bytes())[header:], np.uint8
        )

    path = Path("examples/models/fashion_mnist.onnx")
    images = values("t10k-images-idx3-ubyte.gz", 16).reshape(-1, 100, 1, 28, 28) / np.float32(255)
    guesses = np.concatenate([logits.argmax(1) for (logits,) in peer_outputs(path, images)])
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
        results = [outputs_agree(each, Path(folder)) for each in chosen]
        trained = [each for each in chosen if each.is_trained and not each.percent]
        results += [names_the_cat(each) for each in trained if "detr" not in each.source]
    sys.exit(not all([*results, accuracies_agree()]))
