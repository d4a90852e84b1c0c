"""What the scripts that run on two ranks share. Each rank makes every check itself."""

import os

import numpy as np
import torch
from torch import distributed

import millrace
from millrace import transforms as T

SAMPLES = 23  # Two ranks with batches of 5 make three steps, and the last has one repeat.
PIXELS = np.random.default_rng(0).integers(0, 256, (SAMPLES, 8, 8, 3), np.uint8)
DATA = millrace.prepare(
    {"image": image, "label": n, "mask": image[..., 0] % 4, "boxes": [[0, 0, 4, 2 + n / 8]]}
    for n, image in enumerate(PIXELS)
)


def loader(**options):
    return millrace.Loader(DATA, [T.ToTensor()], batch_size=5, **options)


def order(epoch):
    """The epoch's order, from a loader that has all of the data."""
    alone = loader(rank=0, world_size=1)
    alone.set_epoch(epoch)
    return [int(index) for batch in alone for index in batch.indices]


def samples_of(batch):
    """The batch's samples less its padding, once its attributes are seen to be theirs."""
    indices = batch.indices.numpy()
    assert torch.equal(batch[1], batch.indices)
    np.testing.assert_array_equal(batch.masks.numpy(), PIXELS[indices, ..., 0] % 4)
    np.testing.assert_array_equal(batch.boxes[:, 4].numpy(), 2 + indices / 8)
    return indices[: len(indices) - batch.padding].tolist()


def by_step(steps):
    """The sorted samples of each step, over both ranks."""
    ranks = [None, None]
    distributed.all_gather_object(ranks, steps)
    return [sorted(first + second) for first, second in zip(*ranks, strict=True)]


def steps_of(*epochs):
    return [sorted(order(epoch)[at : at + 10]) for epoch in epochs for at in (0, 10, 20)]


def check(actual, expected):
    assert actual == expected, f"{actual} is not {expected}"


def finish():
    """Skips Python's shutdown, which Gloo's threads can abort while a trainer holds their group."""
    print(f"rank {distributed.get_rank()} passed", flush=True)
    os._exit(0)
