"""The context for start-up work, such as importing Numba, whose objects live until exit."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from .signals import defer_interrupts


@contextmanager
def defer_gc_and_interrupts() -> Iterator[None]:
    """Suspend garbage collection and SIGINT. On exit, exempt all live objects from collection."""
    gc.disable()
    try:
        with defer_interrupts():
            yield
    finally:
        gc.freeze()
        gc.enable()
