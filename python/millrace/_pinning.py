"""Batches in page-locked memory, from which CUDA uploads asynchronously."""

from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


def pinned(values: Any) -> Any:
    """A copy in PyTorch's own pinned memory.

    Only that allocator knows when an upload on any stream has finished. A pinned buffer of the
    loader's could be filled again while `to(device, non_blocking=True)` still read it.
    """
    import torch

    return torch.from_numpy(values).pin_memory()


def one_ahead(source: Iterator[Any], convert: Callable[[Any], T]) -> Generator[T, None, None]:
    """Converts each item on another thread, while the caller works on the one before."""
    import torch

    device = torch.cuda.current_device()  # A new thread would start a context on device 0.
    with ThreadPoolExecutor(1, "millrace-pin", torch.cuda.set_device, (device,)) as thread:
        pending = None
        while True:
            try:
                item = next(source, None)
            except Exception:
                if pending:
                    yield pending.result()  # A failure comes in its turn.
                raise
            ready, pending = pending, None if item is None else thread.submit(convert, item)
            if ready:
                yield ready.result()
            if not pending:
                return
