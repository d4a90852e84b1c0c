"""Train on Fashion-MNIST with PyTorch, prune gradually, export, quantise, and run in Millrace.

    pip install . torch onnx onnxruntime; sudo apt install dataset-fashion-mnist
    python examples/python/train_prune_quantize.py

It takes a few minutes on two cores.
"""

import argparse
import inspect
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnxruntime
import torch
from torch import nn

import millrace
from millrace import transforms as T
from millrace.pruning import Pruner

SPARSITY = 0.85  # The share of the multiplications to remove.
PRUNING = (0.25, 0.6)  # The part of training over which sparsity rises. The rest fine-tunes.


def block(inputs: int, outputs: int) -> list[nn.Module]:
    conv = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
    return [conv, nn.BatchNorm2d(outputs), nn.ReLU(), nn.MaxPool2d(2)]


def train(model: nn.Module, loader: millrace.Loader, epochs: int, examples: Any) -> None:
    weights = [each for each in model.parameters() if each.dim() > 1]
    steps, step = epochs * len(loader), 0
    start, end = (int(part * steps) for part in PRUNING)
    pruner = None
    optimizer = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 5e-3, total_steps=steps)
    for epoch in range(epochs):
        for images, labels in loader:  # Tensors over the loader's own memory.
            if step == start:  # The plan goes by what the model has learnt so far.
                pruner = Pruner(model, examples, SPARSITY, steps=end - start)
            optimizer.zero_grad()
            loss = nn.functional.cross_entropy(model(images), labels)
            loss.backward()
            optimizer.step()
            schedule.step()
            if pruner:
                pruner.step()
            step += 1
        zeros = torch.cat([each.flatten() == 0 for each in weights]).float().mean()
        print(f"epoch {epoch}: loss {loss.item():.2f}, {zeros:.0%} zeros")


def export(model: nn.Module, path: Path) -> None:
    # The TorchScript exporter is in every release of PyTorch. The newer one's files run too.
    older = {"dynamo": False} if "dynamo" in inspect.signature(torch.onnx.export).parameters else {}
    example = (torch.zeros(1, 1, 28, 28),)
    axes = {"images": {0: "batch"}}
    torch.onnx.export(model, example, str(path), input_names=["images"], dynamic_axes=axes, **older)


def report(name: str, run: Callable[[Any], Any], batches: list[millrace.Batch]) -> None:
    right = sum((run(images).argmax(1) == labels).sum() for images, labels in batches)
    start = time.perf_counter()
    count = sum(len(run(images)) for images, _ in batches)
    print(f"{name:22}{right / count:8.2%}{count / (time.perf_counter() - start):10,.0f} images/s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default="/usr/share/datasets/fashion-mnist")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--samples", type=int, help="use only this many of each part")
    given = parser.parse_args()
    train_set = millrace.open(given.data / "train-images-idx3-ubyte.gz")[: given.samples]
    test_set = millrace.open(given.data / "t10k-images-idx3-ubyte.gz")[: given.samples]
    scale = [T.ToTensor(), T.Normalize(0.286, 0.353)]

    torch.manual_seed(0)
    head = [nn.Flatten(), nn.Linear(128 * 3 * 3, 10)]
    model = nn.Sequential(*block(1, 32), *block(32, 64), *block(64, 128), *head)
    steps = [T.RandomHorizontalFlip(), *scale]
    loader = millrace.Loader(train_set, steps, batch_size=50, channels=1, tensors="torch")
    examples, _ = next(iter(millrace.Loader(train_set, scale, batch_size=200, channels=1)))
    train(model, loader, given.epochs, examples)

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "pruned.onnx")
        export(model.eval(), path)
        in_floats = millrace.Network(path)
        in_int8 = millrace.Network(path, calibration=examples)
        session = onnxruntime.InferenceSession(str(path))

    batches = list(millrace.Loader(test_set, scale, batch_size=100, shuffle=False, channels=1))
    report("Millrace, float32", in_floats, batches)
    report("Millrace, int8", in_int8, batches)
    report("ONNX Runtime, float32", lambda x: session.run(None, {"images": x})[0], batches)


if __name__ == "__main__":
    main()
