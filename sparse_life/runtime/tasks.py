"""Background tasks with cancellation, progress and a future."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from typing import Self

from .progress import CancelledError, run_checkpoint, set_progress_callback

_POLL_INTERVAL_SECONDS = 0.05


class Task[T]:
    """A cancellable call of `function`, which calls `run_checkpoint` every few milliseconds.

    Any exception from `function`, including `SystemExit`, is stored in `future` and does not
    propagate to the thread.
    """

    def __init__(
        self, function: Callable[[], T], on_checkpoint: Callable[[], object] | None = None
    ) -> None:
        self.future: Future[T] = Future()
        self.progress: float | None = None  # The completed fraction, if `function` reports it.
        self._function = function
        self._on_checkpoint = on_checkpoint
        self._cancel_event = threading.Event()

    @property
    def is_cancelled(self) -> bool:
        return self._cancel_event.is_set()

    def cancel(self) -> None:
        """Cancel from any thread. `future` gets CancelledError, unless the function ends first."""
        self._cancel_event.set()

    def start(self, executor: Executor) -> Self:
        executor.submit(self.run)
        return self

    def run(self) -> None:
        """Call the function on this thread, and store its result or exception in `future`."""
        try:
            with set_progress_callback(self._on_progress):
                self._raise_if_cancelled()
                result = self._function()
        except BaseException as error:
            self.future.set_exception(error)
        else:
            self.future.set_result(result)

    def _on_progress(self, progress: float | None) -> None:
        self._raise_if_cancelled()
        if progress is not None:
            self.progress = progress
        if self._on_checkpoint:
            self._on_checkpoint()

    def _raise_if_cancelled(self) -> None:
        if self.is_cancelled:
            raise CancelledError


def wait_cancellable[T](
    futures: Iterable[Future[T]], timeout_seconds: float = _POLL_INTERVAL_SECONDS
) -> set[Future[T]]:
    """Run a checkpoint, wait for any of `futures`, and return those that are done.

    The result is empty after `timeout_seconds`, so call this in a loop.
    """
    run_checkpoint()
    return wait(futures, timeout_seconds, FIRST_COMPLETED).done
