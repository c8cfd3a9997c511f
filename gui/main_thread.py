"""Dispatch of callbacks from other threads to the UI thread."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Qt, Signal


class MainThreadDispatcher(QObject):
    _call_posted = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._call_posted.connect(self._invoke_callback, Qt.ConnectionType.QueuedConnection)

    def post_call(self, function: Callable[[], None]) -> None:
        self._call_posted.emit(function)

    def _invoke_callback(self, function: Callable[[], None]) -> None:
        function()
