"""Long calls of the library, which show their progress and stop at Ctrl-C."""

import queue
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

from . import _checks, _core
from ._errors import Error

T = TypeVar("T")
Progress = bool | Callable[[str, int, int], object] | None

TICK = 0.1
QUIET_START = 0.5  # Quicker work shows no bar unless one is asked for.


class Bar:
    """One line that rewrites itself, which terminals and notebooks both understand."""

    def __init__(self, delay: float) -> None:
        self._due = time.monotonic() + delay
        self._width = 0

    def __call__(self, stage: str, done: int, total: int) -> None:
        if time.monotonic() < self._due:
            return
        line = f"{stage} {done:,}"
        if total:
            filled = "#" * (20 * min(done, total) // total)
            line = f"{stage} [{filled:-<20}] {done:,} / {total:,}"
        print(f"\r{line:<{self._width}}", end="", file=sys.stderr, flush=True)
        self._width = len(line)

    def close(self) -> None:
        if self._width:
            print(f"\r{'':<{self._width}}\r", end="", file=sys.stderr, flush=True)


def _display_for(progress: Progress) -> Callable[[str, int, int], object] | None:
    if progress is None:
        watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        return Bar(QUIET_START) if watched else None
    if callable(progress):
        return progress
    return Bar(0) if _checks.flag("progress", progress) else None


class Work:
    """Runs one call on a thread of its own, so that the caller's is free for Python's signals."""

    def __init__(self, progress: Progress = False) -> None:
        self.job = _core.Job()
        self._display = _display_for(progress)
        self._requests: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self.abandoned = False

    def on_caller(self, function: Callable[[], T]) -> T:
        """For the working thread. A user's iterator may be tied to the thread that made it."""
        answer: queue.SimpleQueue[T] = queue.SimpleQueue()
        self._requests.put(lambda: answer.put(function()))
        while not self.abandoned:
            with suppress(queue.Empty):
                return answer.get(timeout=TICK)
        raise InterruptedError

    def run(self, function: Callable[..., T], *arguments: Any) -> T:
        outcome: Future[T] = Future()

        def work() -> None:
            try:
                outcome.set_result(function(*arguments))
            except BaseException as error:
                outcome.set_exception(error)
            self._requests.put(lambda: None)

        thread = threading.Thread(target=work, name="millrace")  # A daemon if the caller is one.
        try:
            thread.start()
            self._serve(outcome.done)
        except BaseException:
            self.abandoned = True
            self.job.stop()
            with suppress(RuntimeError):  # It never started.
                thread.join(0.5)
            raise
        finally:
            if isinstance(self._display, Bar):
                self._display.close()
        thread.join()
        if thread.daemon and type(outcome.exception()) is Error:
            raise SystemExit  # The work was cancelled since Python is exiting.
        return outcome.result()

    def _serve(self, finished: Callable[[], bool]) -> None:
        due = 0.0
        while not finished():
            try:
                request = self._requests.get(timeout=TICK)
            except queue.Empty:
                pass
            else:
                request()
            if time.monotonic() >= due:
                due = time.monotonic() + TICK
                self._show()
        self._show()

    def _show(self) -> None:
        stage, done, total = self.job.progress()
        if self._display and stage:
            self._display(stage, done, total)
