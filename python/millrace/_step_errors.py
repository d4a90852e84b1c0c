"""The way of a Python step's exception from a loader's thread to the caller.

The library holds a failure until its batch is taken. An exception's traceback may lead back to the
loader, and the garbage collector cannot see a cycle that runs through the library. So the
exception stays in Python, and the library carries a stand-in that refers to it weakly.
"""

import weakref
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")


class StandIn(Exception):
    def __init__(self, keeper: Any) -> None:
        self.keeper = keeper


class StepErrors:
    """Keeps the exceptions of a pipeline's steps. It must live as long as the pipeline."""

    def __init__(self) -> None:
        self._kept = weakref.WeakKeyDictionary[StandIn, BaseException]()

    def wrap(self, step: Callable[..., T]) -> Callable[..., T]:
        kept = weakref.proxy(self._kept)

        def call(*arguments: Any) -> T:
            try:
                return step(*arguments)
            except BaseException as error:
                stand_in = [StandIn(kept)]
                kept[stand_in[0]] = error
            raise stand_in.pop()  # The traceback keeps this frame, which must not keep the key.

        return call


def unwrapping(work: Callable[..., T], *arguments: Any) -> T:
    """Calls `work`, and raises the exception of any step that failed in it."""
    try:
        return work(*arguments)
    except StandIn as stand_in:
        error = [stand_in.keeper.pop(stand_in)]
    if isinstance(error[0], StopIteration):  # It would end the caller's loop as if all were well.
        raise RuntimeError("a transform raised StopIteration") from error.pop()
    raise error.pop()
