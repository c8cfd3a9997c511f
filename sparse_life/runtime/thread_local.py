"""A lazily created value for each thread, such as the scratch buffers of a kernel."""

import threading
from collections.abc import Callable


class ThreadLocal[T](threading.local):
    """A container whose `value` is the result of one call of `factory` in each thread."""

    def __init__(self, factory: Callable[[], T]) -> None:
        # `threading.local` repeats this call in each thread, at its first attribute access.
        self.value = factory()
