"""Train a small CNN on Fashion-MNIST, prune it to 90% zeros while fine-tuning, and export it.

Needs torch and onnxscript from PyPI, and Debian's dataset-fashion-mnist. It takes a few minutes
on one core, and writes fashion_mnist.onnx beside itself.
"""

import gzip
from pathlib import Path

import torch
from torch import nn

DATA = Path("/usr/share/datasets/fashion-mnist")
SPARSITY = 0.9
EPOCHS = 4
BATCH = 100
PRUNING = (0.25, 0.6)  # The part of training over which sparsity rises. The rest fine-tunes.


def read(part: str) -> tuple[torch.Tensor, torch.Tensor]:
    """Images from 0 to 1, as Millrace's loader gives them, and their labels."""

    def values(name: str, header: int) -> torch.Tensor:
        contents = gzip.decompress((DATA / f"{part}-{name}-ubyte.gz").read_bytes())
        return torch.frombuffer(bytearray(contents[header:]), dtype=torch.uint8)

    return values("images-idx3", 16).view(-1, 1, 28, 28) / 255, values("labels-idx1", 8).long()


def block(inputs: int, outputs: int) -> list[nn.Module]:
    conv = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
    return [conv, nn.BatchNorm2d(outputs), nn.ReLU(), nn.MaxPool2d(2)]


def sparsity_at(progress: float) -> float:
    """Fast at first, while there is much to spare, then slowly."""
    start, end = PRUNING
    return SPARSITY * (1 - (1 - min(max((progress - start) / (end - start), 0), 1)) ** 3)


def masks_for(weights: list[torch.Tensor], sparsity: float) -> list[torch.Tensor]:
    """One threshold for all layers, so that the small ones keep more."""
    threshold = torch.cat([each.detach().abs().flatten() for each in weights]).quantile(sparsity)
    return [each.detach().abs() >= threshold for each in weights]


def train(model: nn.Module, images: torch.Tensor, labels: torch.Tensor) -> None:
    weights = [each for each in model.parameters() if each.dim() > 1]
    batches = torch.cat([torch.randperm(len(images)) for _ in range(EPOCHS)]).split(BATCH)
    optimizer = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 5e-3, total_steps=len(batches))
    masks = masks_for(weights, 0)
    for step, batch in enumerate(batches):
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(images[batch]), labels[batch]).backward()
        optimizer.step()
        schedule.step()
        progress = step / len(batches)
        if step % 20 == 0 and progress <= PRUNING[1]:
            masks = masks_for(weights, sparsity_at(progress))
        for each, mask in zip(weights, masks, strict=True):
            each.data.mul_(mask)


def main() -> None:
    torch.manual_seed(0)
    head = [nn.Flatten(), nn.Linear(128 * 3 * 3, 10)]
    model = nn.Sequential(*block(1, 32), *block(32, 64), *block(64, 128), *head)
    train(model.to(memory_format=torch.channels_last), *read("train"))

    model.eval().to(memory_format=torch.contiguous_format)
    images, labels = read("t10k")
    with torch.no_grad():
        guesses = torch.cat([model(batch).argmax(1) for batch in images.split(BATCH)])
    print(f"test accuracy: {(guesses == labels).float().mean():.2%}")

    exported = torch.onnx.export(
        model,
        (images[:2],),
        input_names=["images"],
        output_names=["logits"],
        dynamic_shapes=[{0: "batch"}],
    )
    for node in exported.model.graph:
        node.metadata_props.clear()  # They hold the paths of the machine that exported it.
    exported.save(Path(__file__).with_name("fashion_mnist.onnx"), external_data=False)


if __name__ == "__main__":
    main()
