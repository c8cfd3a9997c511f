"""Handling of keys that are shortcuts on the canvas, but are text input in other widgets."""

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QWidget

_TEXT_INPUT_KEYS = "Return", "Enter", "Space", "Tab", "Backtab", "Del", "Backspace"


def is_text_input_key(key_sequence: QKeySequence) -> bool:
    return key_sequence.toString().removeprefix("Shift+").removeprefix("Num+") in _TEXT_INPUT_KEYS


class ShortcutOverrideFilter(QObject):
    """Delivers text input keys to the focused widget. Otherwise macOS sends them to the menus."""

    def __init__(self, window: QWidget, board_widget: QWidget) -> None:
        super().__init__(window)
        self._board_widget = board_widget
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._on_focus_changed)

    def _on_focus_changed(self, old_widget: QWidget | None, new_widget: QWidget | None) -> None:
        if (
            new_widget is not None
            and new_widget is not self._board_widget
            and new_widget.window() is self.parent()
        ):
            new_widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.ShortcutOverride or not isinstance(event, QKeyEvent):
            return False
        if is_overridden := is_text_input_key(QKeySequence(event.keyCombination())):
            event.accept()
        return is_overridden
