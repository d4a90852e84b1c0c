"""Which epoch each pass over a loader gives, and how far the passes have come.

Ranks never talk to each other about it. Each counts its own passes, so a pass that only one rank
makes must either not count or be noticed.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple


class Place(NamedTuple):
    epoch: int
    consumed: int  # Samples of the epoch, over all ranks.


@dataclass
class Progress:
    """How far one pass has come."""

    start: Place
    reached: Place
    choice: int  # How many times the epoch had been chosen when the pass began.
    may_be_peek: bool  # Not right after another, or `next(iter(loader))` would never move on.
    previous: Progress | None  # The pass of the epoch before, if ranks might disagree on it.
    requests: int = 0
    complete: bool = False

    @property
    def took_one(self) -> bool:
        """Whether the caller took the first batch, and asked for no other."""
        return self.requests == 1 and self.reached.epoch == self.start.epoch


class Epochs:
    """Each pass is the next epoch, but for a peek: a pass that is left after its first batch.

    A peek does not count on several ranks, nor does it use up an epoch that was chosen.
    """

    def __init__(self, shuffles: bool) -> None:
        self._shuffles = shuffles  # Otherwise ranks divide the data alike in every epoch.
        self._chosen = Place(0, 0)
        self._choices = 0
        self._latest: Progress | None = None

    @property
    def reached(self) -> Place:
        return self._latest.reached if self._latest else self._chosen

    def choose(self, place: Place) -> None:
        self._chosen, self._latest = place, None
        self._choices += 1  # A pass that began before this no longer moves the place.

    def upcoming(self, world: int) -> Place:
        latest = self._latest
        if latest is None:
            return self._chosen
        return latest.start if self._repeats(latest, world) else Place(latest.start.epoch + 1, 0)

    def _repeats(self, latest: Progress, world: int) -> bool:
        was_chosen = self._choices > 0 and latest.start == self._chosen
        return latest.took_one and latest.may_be_peek and (world > 1 or was_chosen)

    def begin(self, start: Place, world: int) -> Progress:
        previous = latest = self._latest
        if latest and self._repeats(latest, world):
            previous = latest.previous
        elif latest:
            latest.previous = None  # Or the passes would form a chain without end.
        may_be_peek = latest is None or not latest.took_one
        watched = previous if world > 1 and self._shuffles else None
        self._latest = Progress(start, start, self._choices, may_be_peek, watched)
        return self._latest

    def advance(self, progress: Progress, consumed: int) -> None:
        """Notes a batch. A loop of a fixed number of steps leaves every pass at the same place."""
        previous = progress.previous
        if previous and not previous.complete and consumed > previous.reached.consumed > 0:
            raise RuntimeError(
                f"the ranks may be on different epochs: this one left epoch "
                f"{previous.start.epoch} early, after {previous.reached.consumed} samples, and "
                "cannot know that the others did. Call loader.set_epoch(n) on every rank before "
                "each epoch"
            )
        progress.reached = Place(progress.start.epoch, consumed)
        if progress.choice == self._choices:
            self._latest = progress
