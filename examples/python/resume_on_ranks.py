"""Train on several ranks, stop in mid-epoch, and go on from the very next sample.

torchrun --nproc_per_node 2 examples/python/resume_on_ranks.py run.pt --stop-after 100
torchrun --nproc_per_node 2 examples/python/resume_on_ranks.py run.pt
"""

import argparse
from pathlib import Path

import torch
import torch.distributed.nn  # If first imported after init_process_group, it keeps the group alive.
from torch import distributed, nn

import millrace
from millrace import transforms as T

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("checkpoint", type=Path)
parser.add_argument("--stop-after", type=int, metavar="STEPS")
parser.add_argument("--data", type=Path, default="/usr/share/datasets/fashion-mnist")
given = parser.parse_args()

distributed.init_process_group("gloo")
data = millrace.open(given.data / "train-images-idx3-ubyte.gz")
# The loader takes its rank, and its share of the cores, from torchrun. There is no sampler.
loader = millrace.Loader(data, [T.ToTensor()], batch_size=128, channels=1, tensors="torch")
model = nn.parallel.DistributedDataParallel(nn.Sequential(nn.Flatten(), nn.Linear(28 * 28, 10)))
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
parts = {"model": model, "optimizer": optimizer, "loader": loader}
seen = torch.zeros(len(data), dtype=torch.int64)  # Only to show that nothing repeats.

if given.checkpoint.exists():
    saved = torch.load(given.checkpoint)
    for name in parts:
        parts[name].load_state_dict(saved[name])
    if loader.rank == 0:
        seen += saved["seen"]

for step, batch in enumerate(loader, start=1):
    images, labels = batch
    optimizer.zero_grad()
    nn.functional.cross_entropy(model(images), labels).backward()
    optimizer.step()
    seen[batch.indices[: len(images) - batch.padding]] += 1
    if step == given.stop_after:
        break

distributed.all_reduce(seen)
if loader.rank == 0:  # One rank's state holds for all, and for any number of them.
    states = {name: part.state_dict() for name, part in parts.items()}
    torch.save({**states, "seen": seen}, given.checkpoint)
    never, once, more = (seen == 0).sum(), (seen == 1).sum(), (seen > 1).sum()
    print(f"{once} samples seen once, {more} more often, and {never} not yet")

# Gloo's threads end when the group's last user does. If one is left, it can abort Python's exit.
del model, parts
distributed.destroy_process_group()
