"""Per-kernel file locks, so that processes sharing a cache never compile a kernel twice."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

lazy import filelock  # Slow to import, and seldom needed.

_LOCK_TIMEOUT_SECONDS = 20  # The lock holder may be a low-priority process on a busy computer.
_POLL_INTERVAL_SECONDS = 0.03
_is_non_blocking = ContextVar("is_non_blocking", default=False)


class CompileLockBusyError(BaseException):
    """Another process is compiling the kernel. Not an `Exception`, which Numba would wrap."""


def disable_lock_wait() -> AbstractContextManager[object]:
    """Within this context, raise CompileLockBusyError instead of waiting for a compile lock."""
    return _is_non_blocking.set(True)


@contextmanager
def acquire_compile_lock(path: Path, on_wait: Callable[[], None]) -> Iterator[None]:
    """Hold the lock for writing `path`. Call `on_wait` repeatedly while another process holds it.

    The body runs without the lock if `path` exists, if _LOCK_TIMEOUT_SECONDS elapse, or if the file
    system does not support locking.
    """
    with ExitStack() as stack:
        with suppress(OSError, NotImplementedError):  # Locking may be unsupported.
            deadline = time.monotonic() + _LOCK_TIMEOUT_SECONDS
            while not (
                path.exists() or try_acquire_lock(path, stack) or time.monotonic() > deadline
            ):
                if _is_non_blocking.get():
                    raise CompileLockBusyError
                on_wait()
                time.sleep(_POLL_INTERVAL_SECONDS)
        yield


def try_acquire_lock(path: Path, stack: ExitStack) -> bool:
    """Try to lock `path` until `stack` closes or the process exits. Return True on success."""
    try:
        stack.enter_context(filelock.FileLock(path.with_suffix(".lock"), timeout=0))
    except filelock.Timeout:
        return False
    return True
