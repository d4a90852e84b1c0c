"""Trains a small network on Millrace's batches, which reach PyTorch without a copy.

PYTHONPATH=build/examples/pytorch python3 examples/pytorch/train.py
"""

import sys

import millrace_batches

SKIPPED = 77  # The exit status that Meson reports as a skip.

try:
    import torch
    from torch import nn
except ImportError:
    print("PyTorch is not installed: pip install torch")
    sys.exit(SKIPPED)


def as_tensor(buffer: millrace_batches.Buffer, dtype: torch.dtype) -> torch.Tensor:
    """A tensor over the loader's own memory, which stays lent for as long as the tensor lives."""
    tensor = torch.frombuffer(buffer, dtype=dtype).view(buffer.shape)
    assert tensor.data_ptr() == buffer.address
    return tensor


torch.manual_seed(0)
loader = millrace_batches.Loader("examples/data", size=64, batch_size=3)
model = nn.Sequential(
    nn.Conv2d(3, 16, kernel_size=5, stride=2),
    nn.ReLU(),
    nn.AdaptiveAvgPool2d(1),
    nn.Flatten(),
    nn.Linear(16, 2),
)
optimizer = torch.optim.Adam(model.parameters(), lr=0.003)

losses = []
for epoch in range(40):
    for images, labels in loader.epoch(epoch):
        scores = model(as_tensor(images, torch.float32))
        loss = nn.functional.cross_entropy(scores, as_tensor(labels, torch.int64))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())

first, last = sum(losses[:10]) / 10, sum(losses[-10:]) / 10
print(f"{len(losses)} steps took the mean loss from {first:.2f} to {last:.2f}")
sys.exit(0 if last < first else 1)
