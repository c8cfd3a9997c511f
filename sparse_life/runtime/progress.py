"""Progress reporting and cancellation for long-running operations.

An operation calls `run_checkpoint` every few milliseconds, at points where it is safe to stop. Its
caller can install a callback with `set_progress_callback`, and cancels the operation by raising
from that callback. The callback is stored in a context variable, so it is per thread and
intermediate functions need not pass it.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from contextvars import ContextVar
from itertools import batched

type ProgressCallback = Callable[[float | None], None]

_progress_callback: ContextVar[ProgressCallback | None] = ContextVar(
    "progress_callback", default=None
)
_ITEMS_PER_CHECKPOINT = 2048


class CancelledError(Exception):
    """Raised by a progress callback to cancel the running operation."""


class DeadlineExceededError(CancelledError):
    """The operation exceeded the timeout of its `Deadline`."""


def set_progress_callback(callback: ProgressCallback | None) -> AbstractContextManager[object]:
    return _progress_callback.set(callback)


def scale_progress(start: float, width: float) -> AbstractContextManager[object]:
    """Within this context, report progress from 0 to 1 as `start` to `start + width`."""
    outer_callback = _progress_callback.get()
    return set_progress_callback(
        outer_callback
        and (
            lambda fraction: outer_callback(None if fraction is None else start + width * fraction)
        )
    )


def suppress_progress() -> AbstractContextManager[object]:
    """Within this context, report no progress fraction. Cancellation still works."""
    outer_callback = _progress_callback.get()
    return set_progress_callback(outer_callback and (lambda fraction: outer_callback(None)))


def add_checkpoint_callback(callback: Callable[[], None]) -> AbstractContextManager[object]:
    """Within this context, also call `callback` at each checkpoint. It may raise to cancel."""
    outer_callback = _progress_callback.get()

    def run_callbacks(fraction: float | None) -> None:
        callback()
        if outer_callback:
            outer_callback(fraction)

    return set_progress_callback(run_callbacks)


class Deadline:
    """A timeout of `seconds` from construction. If `seconds` is None, it never expires."""

    def __init__(self, seconds: float | None) -> None:
        self._expiry_time = None if seconds is None else time.perf_counter() + seconds

    def enforce_timeout(self) -> AbstractContextManager[object]:
        """Within this context, a checkpoint raises DeadlineExceededError after the timeout."""
        return add_checkpoint_callback(self._raise_if_expired)

    def _raise_if_expired(self) -> None:
        if self._expiry_time is not None and time.perf_counter() > self._expiry_time:
            raise DeadlineExceededError


def run_checkpoint(progress: float | None = None) -> None:
    if callback := _progress_callback.get():
        callback(progress)


def iter_with_checkpoints[T](items: Iterable[T]) -> Iterator[T]:
    """Yield `items`, and run a checkpoint before each batch of `_ITEMS_PER_CHECKPOINT`."""
    for batch in batched(items, _ITEMS_PER_CHECKPOINT, strict=False):
        run_checkpoint()
        yield from batch
