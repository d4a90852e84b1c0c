"""Batches in page-locked memory, from which CUDA uploads asynchronously."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Generic, TypeVar

T = TypeVar("T")


def pinned(values: Any) -> Any:
    """A copy in PyTorch's own pinned memory.

    Only that allocator knows when an upload on any stream has finished. A pinned buffer of the
    loader's could be filled again while `to(device, non_blocking=True)` still read it.
    """
    import torch

    return torch.from_numpy(values).pin_memory()


class OneAhead(Generic[T]):
    """Converts each item of `take` on another thread, while the caller works on the one before."""

    def __init__(self, take: Callable[[], Any], convert: Callable[[Any], T]) -> None:
        import torch

        device = torch.cuda.current_device()  # A new thread would start a context on device 0.
        self._thread = ThreadPoolExecutor(1, "millrace-pin", torch.cuda.set_device, (device,))
        self._take, self._convert = take, convert
        self._pending: list[Future[T]] = []

    def __call__(self) -> T:
        while len(self._pending) < 2:
            try:
                self._pending.append(self._thread.submit(self._convert, self._take()))
            except Exception as error:  # It is raised in its turn.
                self._pending.append(Future())
                self._pending[-1].set_exception(error)
        self._pending[0].exception()  # Waits first, so that Ctrl-C loses no item.
        return self._pending.pop(0).result()
