"""Fine-tune a pretrained ResNet-18 with and without pruning, and compare the two in int8.

    pip install . torch timm onnx onnxruntime; sudo apt install dataset-fashion-mnist
    python examples/python/fine_tune_and_prune.py

Both models train for equally long, on a tenth of Fashion-MNIST. On two cores that takes about
ten minutes.
"""

import argparse
import copy
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import onnxruntime
import timm
import torch
from onnxruntime import quantization
from torch import nn

import millrace
from millrace import transforms as T
from millrace.pruning import Pruner

SPARSITY = 0.7  # The share of the multiplications to remove.
SCALE = [T.Resize(64), T.ToTensor(), T.Normalize(0.286, 0.353)]

Run = Callable[[Any], Any]


def train(
    model: nn.Module,
    loader: millrace.Loader,
    epochs: range,
    rate: float = 4e-3,
    pruner: Pruner | None = None,
) -> None:
    model.train().to(memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, rate, len(epochs) * len(loader))
    for epoch in epochs:
        loader.set_epoch(epoch)
        for images, labels in loader:
            optimizer.zero_grad()
            loss = nn.functional.cross_entropy(model(images), labels)
            loss.backward()
            optimizer.step()
            schedule.step()
            if pruner:
                pruner.step()
        print(f"{'pruned' if pruner else 'dense'}, epoch {epoch}: loss {loss.item():.2f}")


def export(model: nn.Module, examples: Any, path: Path) -> Path:
    inputs, axes = (torch.as_tensor(examples[:1]),), {"images": {0: "batch"}}
    torch.onnx.export(
        model.eval(), inputs, path, input_names=["images"], dynamic_axes=axes, dynamo=False
    )
    return path


def in_onnx_runtime(path: Path, examples: Any) -> Run:
    """The model as ONNX Runtime's own quantiser makes it, on one thread."""
    feeds = [{"images": examples}]
    quantization.quantize_static(
        path,
        path.with_stem("int8"),
        SimpleNamespace(get_next=lambda: feeds.pop() if feeds else None),
        per_channel=True,
        activation_type=quantization.QuantType.QUInt8,
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path.with_stem("int8"), options)
    return lambda images: session.run(None, {"images": images})[0]


def report(name: str, run: Run, batches: list[millrace.Batch]) -> None:
    right = sum((run(images).argmax(1) == labels).sum() for images, labels in batches)

    def rate(images: Any) -> float:
        calls = timeit.repeat(lambda: run(images), timer=time.process_time, number=1, repeat=30)
        return len(images) / min(calls)

    accuracy, first = right / sum(len(labels) for _, labels in batches), batches[0].images
    print(f"{name:28}{accuracy:8.2%}{rate(first[:1]):10,.0f}{rate(first):10,.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default="/usr/share/datasets/fashion-mnist")
    parser.add_argument("--samples", type=int, default=6000, help="train on this many")
    parser.add_argument("--epochs", type=int, default=6, help="after the first, which both share")
    parser.add_argument("--tests", type=int, help="test on only this many")
    given = parser.parse_args()
    train_set = millrace.open(given.data / "train-images-idx3-ubyte.gz")[: given.samples]
    test_set = millrace.open(given.data / "t10k-images-idx3-ubyte.gz")[: given.tests]
    steps = [T.RandomHorizontalFlip(), *SCALE]
    loader = millrace.Loader(train_set, steps, batch_size=50, tensors="torch")
    examples, _ = next(iter(millrace.Loader(train_set, SCALE, batch_size=200)))

    torch.manual_seed(0)
    dense = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=10)
    train(dense, loader, range(1), 2e-3)  # The plan goes by what matters for the new task.
    pruned = copy.deepcopy(dense)
    epochs = range(1, given.epochs + 1)
    # The zeros grow for half of the steps, and the model recovers in the rest.
    pruner = Pruner(pruned, examples, SPARSITY, steps=len(epochs) * len(loader) // 2)
    train(pruned, loader, epochs, pruner=pruner)
    train(dense, loader, epochs)

    with tempfile.TemporaryDirectory() as folder:
        dense_file = export(dense, examples, Path(folder, "dense.onnx"))
        pruned_file = export(pruned, examples, Path(folder, "pruned.onnx"))
        runs: dict[str, Run] = {
            "dense float32, Millrace": millrace.Network(dense_file, threads=1),
            "dense int8, ONNX Runtime": in_onnx_runtime(dense_file, examples),
            "pruned int8, Millrace": millrace.Network(pruned_file, calibration=examples, threads=1),
        }
    batches = list(millrace.Loader(test_set, SCALE, batch_size=32, shuffle=False))
    print(f"{'images/s on one thread':28}accuracy   batch 1  batch 32")
    for name, run in runs.items():
        report(name, run, batches)


if __name__ == "__main__":
    main()
