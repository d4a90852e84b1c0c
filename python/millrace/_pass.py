"""One pass over a loader."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from . import _core, _pinning, _step_errors, _trainers
from ._batch import Batch, BatchMaker
from ._epochs import Epochs, Place


class Start(NamedTuple):
    """A pass whose work has begun."""

    run: _core.Epoch
    place: Place
    world: int
    step_size: int  # The samples of a full step, over all ranks.


class Pass:
    """An iterator that begins at its first `next`, since Lightning sets the epoch after `iter`.

    It is no generator, which an error would end: as with DataLoader, the next call goes on.
    """

    def __init__(self, begin: Callable[[], Start], epochs: Epochs, maker: BatchMaker) -> None:
        self._begin, self._epochs, self._maker = begin, epochs, maker
        self._take: Callable[[], Batch | None] | None = None
        self._closed = False
        self._accelerate: _trainers.AcceleratePass | None = None

    def __iter__(self) -> Pass:
        return self

    def _start(self) -> Callable[[], Batch | None]:
        run, place, world, self._step_size = _step_errors.unwrapping(self._begin)
        self._progress = self._epochs.begin(place, world)
        self._batches, self._taken = run.batches(), 0
        if _trainers.accelerate_is_running():
            self._accelerate = _trainers.AcceleratePass(world)
        take, maker = partial(_step_errors.unwrapping, run.next), self._maker
        return _pinning.OneAhead(take, maker) if maker.pins else lambda: maker(take())

    def __next__(self) -> Batch:
        if self._closed:
            raise StopIteration
        self._take = self._take or self._start()
        progress = self._progress
        progress.requests += 1
        try:
            batch = self._take()
        except Exception:
            self._taken += 1
            raise
        if batch is None:
            progress.reached, progress.complete = Place(progress.start.epoch + 1, 0), True
            self.close()
            raise StopIteration
        before = progress.start.consumed + self._taken * self._step_size
        self._taken += 1
        self._epochs.advance(progress, batch._contents.filled.consumed())
        progress.complete = self._taken == self._batches  # Trainers do not ask past the last.
        if self._accelerate is None:
            return batch
        if progress.complete:
            self._accelerate.announce_last(samples=progress.reached.consumed - before)
        return batch.to(self._accelerate.device) if self._maker.for_torch else batch

    def close(self) -> None:
        """Stops the work, as dropping the iterator does."""
        self._take, self._closed = None, True
        if self._accelerate:
            self._accelerate.end()
            self._accelerate = None

    def __del__(self) -> None:
        self.close()
