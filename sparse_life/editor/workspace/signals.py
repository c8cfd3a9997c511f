"""Synchronous signals, for code that cannot depend on Qt."""

from collections.abc import Callable


class Signal[**Arguments]:
    """A list of callbacks. `emit` calls them in connection order, on the calling thread."""

    def __init__(self) -> None:
        self._callbacks: list[Callable[Arguments, object]] = []

    def connect(self, callback: Callable[Arguments, object]) -> None:
        self._callbacks.append(callback)

    def emit(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
        for callback in self._callbacks:
            callback(*args, **kwargs)
