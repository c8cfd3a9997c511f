"""SIGINT and SIGTERM handling.

Python discards a KeyboardInterrupt that is raised in a finalizer or in a callback from C, so such
code defers SIGINT.
"""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def defer_interrupts() -> Iterator[Callable[[], None]]:
    """Defer SIGINT until this context exits. Yield a function that delivers a pending one."""
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield lambda: None
        return
    pending_frames: list[FrameType | None] = []

    def deliver_pending_signal() -> None:
        if pending_frames:
            handler(signal.SIGINT, pending_frames.pop())

    signal.signal(signal.SIGINT, lambda _, frame: pending_frames.append(frame))
    try:
        yield deliver_pending_signal
    finally:
        signal.signal(signal.SIGINT, handler)
        deliver_pending_signal()


@contextmanager
def handle_sigterm_as_interrupt() -> Iterator[None]:
    """Handle the first SIGTERM like Ctrl-C, and ignore later ones. Main thread only."""

    def handle_sigterm(_: int, frame: FrameType | None) -> None:
        signal.signal(signal.SIGTERM, lambda *_: None)  # `timeout` sends it twice.
        handler = signal.getsignal(signal.SIGINT)
        # A shell's background job ignores SIGINT.
        (handler if callable(handler) else signal.default_int_handler)(signal.SIGINT, frame)

    previous_handler = signal.signal(signal.SIGTERM, handle_sigterm)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous_handler)
