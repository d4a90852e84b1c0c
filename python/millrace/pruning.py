"""Prunes a PyTorch model gradually while it trains, to the zeros that Millrace runs fastest.

    pruner = Pruner(model, examples, sparsity=0.8, steps=1000)
    for images, labels in loader:
        ...
        optimizer.step()
        pruner.step()

It needs torch and onnx.
"""

from collections.abc import Callable, Mapping
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import torch

from . import _checks, _torch_layers
from ._compress import InstructionSet, plan_pruning

__all__ = ["Pruner", "Target"]

# How often the masks grow. Each time ranks all the weights, and training recovers in between.
_UPDATES = 32


class Target(NamedTuple):
    """What the library planned for one parameter."""

    sparsity: float
    group: int  # This many neighbours along `input_axis` are dropped together.
    input_axis: int


class Pruner:
    """Gradual magnitude pruning, on the cubic schedule of Zhu and Gupta (2017).

    The library plans each layer's share and pattern of zeros from the model as it is now, so make
    the pruner once the model has learnt something. It adds nothing to the model, whose `state_dict`
    stays plain. Under DistributedDataParallel, make it on every rank: all follow rank 0's plan.

    Args:
        model: A module that exports to ONNX, on any device.
        examples: 64 or more real inputs as one batch, or a tuple of such batches if the model has
            several inputs.
        sparsity: The share of the model's multiplications to remove.
        steps: The calls of `step` over which the zeros grow. Later calls hold them, so leave
            about half of training for that.
        float32: Plans for float32 kernels in place of int8 ones.
        isa: The CPU to plan for, if it is not this one.

    Attributes:
        targets: The `Target` of each parameter that is pruned, by its name.
    """

    def __init__(
        self,
        model: Any,
        examples: Any,
        sparsity: float,
        steps: int,
        *,
        float32: bool = False,
        isa: InstructionSet | None = None,
    ) -> None:
        if not isinstance(model, torch.nn.Module):
            raise _checks.wrong_type("model", "a torch.nn.Module", model)
        self._model = _torch_layers.unwrapped(model)
        self._steps = _checks.integer("steps", steps, 1)
        self._done = 0
        self._dropped: dict[str, Any] = {}
        self.targets = _from_rank_0(
            lambda: _planned(self._model, examples, sparsity, float32=float32, isa=isa)
        )

    def step(self) -> None:
        """Call it after each `optimizer.step()`. It sets the pruned weights to zero."""
        self._done += 1
        self._zero_dropped()
        before, now = (
            min(at * _UPDATES // self._steps, _UPDATES) for at in (self._done - 1, self._done)
        )
        if now == before:
            return
        progress = 1 - (1 - now / _UPDATES) ** 3
        # The weights that are dropped already are zero, so they rank lowest again.
        for name, target in self.targets.items():
            weights = self._model.get_parameter(name).detach()
            self._dropped[name] = _smallest(weights, target, progress)
        self._zero_dropped()

    def state_dict(self) -> dict[str, Any]:
        """The plan, the place in the schedule and the masks, to save beside the optimizer's."""
        return {
            "steps": self._steps,
            "done": self._done,
            "targets": {name: tuple(target) for name, target in self.targets.items()},
            "dropped": dict(self._dropped),
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Goes on from `state`, whose plan and schedule take the place of this pruner's own."""
        shapes = {name: each.shape for name, each in self._model.named_parameters()}
        for name in state["targets"]:
            mask = state["dropped"].get(name)
            if name not in shapes or (mask is not None and mask.shape != shapes[name]):
                raise ValueError(f"the state is of another model: its {name} does not fit this one")
        self._steps, self._done = state["steps"], state["done"]
        self.targets = {name: Target(*target) for name, target in state["targets"].items()}
        self._dropped = dict(state["dropped"])

    def _zero_dropped(self) -> None:
        for name, mask in self._dropped.items():
            weights = self._model.get_parameter(name).detach()
            self._dropped[name] = mask.to(weights.device)  # The model may have moved.
            weights.masked_fill_(self._dropped[name], 0)


def _from_rank_0(plan: Callable[[], dict[str, Target]]) -> dict[str, Target]:
    """Every rank gets rank 0's result or its exception, so that none is left waiting."""
    if not (torch.distributed.is_available() and torch.distributed.is_initialized()):
        return plan()
    outcome: list[dict[str, Target] | Exception] = [{}]
    if torch.distributed.get_rank() == 0:
        try:
            outcome[0] = plan()
        except Exception as failure:
            outcome[0] = failure
    torch.distributed.broadcast_object_list(outcome)
    if isinstance(outcome[0], Exception):
        raise outcome[0]
    return outcome[0]


def _planned(model: Any, examples: Any, sparsity: float, **options: Any) -> dict[str, Target]:
    inputs = []
    for each in examples if isinstance(examples, tuple) else (examples,):
        if not hasattr(each, "shape"):
            raise _checks.wrong_type("examples", "a batch as a tensor, or a tuple of those", each)
        batch = torch.as_tensor(each).detach().cpu().contiguous()
        inputs.append(batch.float() if batch.is_floating_point() else batch)
    file, weights_of = _torch_layers.exported(model, [each[:2] for each in inputs])
    calibration = [tuple(each.numpy() for each in inputs)]
    targets: dict[str, Target] = {}
    with TemporaryDirectory() as cache:  # The statistics of these weights never serve again.
        layers = plan_pruning(file, calibration, sparsity, cache=cache, **options)
    for layer in layers:
        if layer.name in weights_of:
            name, axis = weights_of[layer.name]
            target = Target(layer.sparsity, layer.group, axis)
            targets[name] = min(target, targets.get(name, target))  # Layers may share weights.
        elif layer.sparsity:
            raise ValueError(
                f"the weights of {layer.name} are computed from parameters, so they cannot be "
                "pruned: remove any parametrisation, such as weight_norm, first"
            )
    # The plan has not measured the harm to an embedding that shares a layer's weights.
    tied = _torch_layers.embeddings(model)
    return {name: each for name, each in targets.items() if each.sparsity and name not in tied}


def _smallest(weights: Any, target: Target, progress: float) -> Any:
    """A mask of the groups of least norm, which are `progress` of the target's share."""
    squares = weights.float().square().movedim(target.input_axis, -1)
    norms = squares.reshape(-1, target.group).sum(1)
    count = round(target.sparsity * progress * len(norms))
    threshold = norms.kthvalue(max(count, 1)).values
    below, tied = norms < threshold, norms == threshold
    # Ties go by position, so that the count is exact and all ranks agree.
    groups = below | (tied & (tied.cumsum(0) <= count - below.sum()))
    mask = groups[:, None].expand(-1, target.group).reshape(squares.shape)
    return torch.empty_like(weights, dtype=torch.bool).copy_(mask.movedim(-1, target.input_axis))
