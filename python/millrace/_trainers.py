"""What PyTorch, Lightning and Accelerate expect of a loader. None is imported unless in use."""

from __future__ import annotations

import sys
from collections.abc import Callable, Generator, Iterator, Sized
from importlib import import_module
from types import SimpleNamespace
from typing import Any

from . import _core


def placement() -> dict[str, int]:
    """This process's rank, the world size, and its share of the machine's cores."""
    rank, world, threads = _core.placement()
    group = sys.modules.get("torch.distributed")
    if group and group.is_available() and group.is_initialized():
        if world == 1:  # No launcher has said how many ranks are here: take one for each GPU.
            gpus = import_module("torch").cuda.device_count()
            threads = max(1, threads // min(group.get_world_size(), gpus or sys.maxsize))
        rank, world = group.get_rank(), group.get_world_size()
    return {"rank": rank, "world": world, "threads": threads}


def sampler(set_epoch: Callable[[int], None], is_sequential: bool, data: Sized) -> Any:
    """Lightning's `overfit_batches` wants a SequentialSampler, and refuses any other."""
    tools = sys.modules.get("torch.utils.data")
    made = tools.SequentialSampler(data) if tools and is_sequential else SimpleNamespace()
    made.set_epoch = set_epoch
    return made


def accelerate_is_running() -> bool:
    """Whether there is an Accelerator. transformers' Trainer makes one too."""
    state = sys.modules.get("accelerate.state")
    return state is not None and state.is_initialized()


class AcceleratePass:
    """Tells Accelerate about a pass, as its own loaders do. Its `prepare` leaves ours as it is."""

    def __init__(self, world: int) -> None:
        state = import_module("accelerate.state")
        processes = state.PartialState()
        self.device = processes.device
        self._is_shared = world == processes.num_processes
        self._loader = import_module("accelerate.data_loader").DataLoaderStateMixin()
        self._loader.gradient_state = state.GradientState()
        self._loader.begin()

    def announce_last(self, samples: int) -> None:
        """Gradients are applied after this batch, and `gather_for_metrics` keeps `samples`."""
        self._loader.end_of_dataloader = True
        self._loader.remainder = samples if self._is_shared else 0

    def end(self) -> None:
        self._loader.end()


class Handover:
    """The `collate_fn` of a DataLoader over a `BatchSampler`: it gives the batch that is due."""

    take: Callable[[], Any] | None = None

    def __call__(self, _samples: list[Any]) -> Any:
        if self.take is None:
            raise TypeError("a Loader's collate_fn works only with its batch_sampler")
        return self.take()


class BatchSampler:
    """Lets a DataLoader stand in front of a pass, and skip batches without loading them.

    It yields no indices, so the DataLoader reads no samples. The pass begins at the first batch
    that the DataLoader collates.
    """

    def __init__(
        self,
        batches: int,
        pass_after: Callable[[int], Any],
        set_epoch: Callable[[int], None],
        handover: Handover,
    ) -> None:
        self._batches, self._pass_after, self._handover = batches, pass_after, handover
        self.set_epoch = set_epoch

    def __len__(self) -> int:
        return self._batches

    def __iter__(self) -> Generator[list[int], None, None]:
        begun: list[Iterator[Any]] = []
        number = 0

        def take() -> Any:
            if not begun:
                begun.append(self._pass_after(number))
            return next(begun[0])

        try:
            while number < self._batches:
                self._handover.take = take
                yield []
                number += 1
            next(begun[0] if begun else self._pass_after(number), None)  # Ends the epoch.
        finally:
            self._handover.take = None
