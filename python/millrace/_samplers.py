"""Any sampler as a loader's order, made to depend on the seed and the epoch alone."""

import random
import sys
import weakref
from collections.abc import Callable, Iterable, Iterator, Set, Sized
from contextlib import ExitStack
from typing import Any

import numpy as np

from . import _checks
from ._checks import Array
from ._step_errors import StepErrors


def is_sampler(order: Any) -> bool:
    """One with no length might never end."""
    is_iterable = isinstance(order, Iterable) and isinstance(order, Sized)
    return callable(order) or (is_iterable and not isinstance(order, Iterator | Set))


def _seed_generators(sampler: Any, seed: int, restore: ExitStack) -> None:
    """Seeds the random numbers that samplers use, until `restore` closes."""
    restore.callback(random.setstate, random.getstate())
    random.seed(seed)
    restore.callback(np.random.set_state, np.random.get_state())
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        for generator in (torch.default_generator, getattr(sampler, "generator", None)):
            if isinstance(generator, torch.Generator):
                restore.callback(generator.set_state, generator.get_state())
                generator.manual_seed(seed)


class Sampled:
    """Draws a sampler's epochs. It must outlive the library's loader, which refers to it weakly."""

    def __init__(self, sampler: Any, samples: int, seed: int) -> None:
        if (getattr(sampler, "num_replicas", None) or 1) > 1:
            raise ValueError(
                f"this {type(sampler).__name__} gives one rank's share, which the loader would "
                "share out again: leave it out, or make it with num_replicas=1 and rank=0"
            )
        self._sampler, self._samples, self._seed = sampler, samples, seed
        self._errors = StepErrors()

    def indices(self, epoch: int) -> Array:
        with ExitStack() as restore:
            seed = np.random.SeedSequence([self._seed, epoch]).generate_state(1)[0]
            _seed_generators(self._sampler, int(seed), restore)
            if hasattr(self._sampler, "set_epoch"):
                self._sampler.set_epoch(epoch)
            source = self._sampler if isinstance(self._sampler, Iterable) else self._sampler(epoch)
            drawn: Any = source if hasattr(source, "ndim") else list(source)
        if len(drawn) and isinstance(drawn[0], list | tuple):
            raise TypeError(
                "order gives batches, not indices: give its sampler, and batch_size. For batches "
                'of like shape there is order="aspect_grouped"'
            )
        return _checks.indices("an epoch of order", drawn, self._samples)

    def settings(self) -> dict[str, Any]:
        first = self.indices(0)
        if not np.array_equal(first, self.indices(0)):
            raise ValueError(
                "order gave two different results for one epoch, so ranks would disagree and "
                "resuming would fail: seed its own generator in a set_epoch method, or give a "
                "function of the epoch's number"
            )
        me = weakref.proxy(self)  # The garbage collector cannot see a cycle through the library.
        draw: Callable[[int], Array] = self._errors.wrap(lambda epoch: me.indices(epoch))
        return {"kind": "sampled", "indices": first, "draw": draw, "kept": self}
