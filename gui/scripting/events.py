"""Conversion of key and mouse events on the canvas to the strings of Golly's `getevent`."""

import sys
from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QMouseEvent, QWheelEvent

from ..canvas.canvas import Canvas

_Key = Qt.Key
_KeyboardModifier = Qt.KeyboardModifier
_EventType = QEvent.Type
_KEY_NAMES = {"pgup": "pageup", "pgdown": "pagedown", "ins": "insert", "del": "delete"}
_KEY_NAMES |= {"backspace": "delete", "enter": "return", "backtab": "tab"}
_BUTTON_NAMES = {
    Qt.MouseButton.LeftButton: "left",
    Qt.MouseButton.MiddleButton: "middle",
    Qt.MouseButton.RightButton: "right",
}
# On macOS, Qt maps Cmd to ControlModifier, and Control to MetaModifier.
_CONTROL_KEY_NAME, _META_KEY_NAME = (
    ("cmd", "ctrl") if sys.platform == "darwin" else ("ctrl", "meta")
)
_MODIFIER_NAMES = {
    _KeyboardModifier.AltModifier: "alt",
    _KeyboardModifier.ControlModifier: _CONTROL_KEY_NAME,
    _KeyboardModifier.MetaModifier: _META_KEY_NAME,
    _KeyboardModifier.ShiftModifier: "shift",
}
_RESERVED_KEYS = _Key.Key_Escape, _Key.Key_Shift, _Key.Key_Control, _Key.Key_Alt, _Key.Key_Meta


class ScriptEventFilter(QObject):
    """While enabled, intercepts the canvas's input events and passes them to `send_event`."""

    def __init__(self, canvas: Canvas, send_event: Callable[[str], object]) -> None:
        super().__init__(canvas)
        self._canvas = canvas
        self._send_event = send_event

    def set_enabled(self, is_enabled: bool) -> None:
        for widget in self._canvas, self._canvas.viewport():
            (widget.installEventFilter if is_enabled else widget.removeEventFilter)(self)
        if is_enabled:
            self._canvas.setFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent):
            return self._filter_key_event(event)
        if isinstance(event, QWheelEvent) and (pixel := self._canvas.pointer_pixel):
            if wheel_delta := event.angleDelta().y():
                self._send_event(f"zoom{'in' if wheel_delta > 0 else 'out'} {pixel[0]} {pixel[1]}")
            return True
        if not isinstance(event, QMouseEvent) or event.button() not in _BUTTON_NAMES:
            return False
        self._canvas.set_pointer_position(event.position())
        button = _BUTTON_NAMES[event.button()]
        cell = self._canvas.cell_under_pointer
        if event.type() == _EventType.MouseButtonRelease:
            self._send_event(f"mup {button}")
        elif cell:
            self._canvas.setFocus()
            self._send_event(
                f"click {cell[0]} {cell[1]} {button} {_format_modifiers(event.modifiers())}"
            )
        return True

    def _filter_key_event(self, event: QKeyEvent) -> bool:
        if event.key() in _RESERVED_KEYS:
            return False
        event.accept()  # This prevents the key from triggering a menu shortcut.
        key_name = QKeySequence(event.key()).toString().lower()
        modifiers = event.modifiers()
        # Shift is implicit in a symbol such as >.
        if len(key_name) == 1 and not key_name.isalpha():
            modifiers &= ~_KeyboardModifier.ShiftModifier
        key_name = _KEY_NAMES.get(key_name, key_name)
        if event.type() == _EventType.KeyPress:
            self._send_event(f"key {key_name} {_format_modifiers(modifiers)}")
        elif event.type() == _EventType.KeyRelease and not event.isAutoRepeat():
            self._send_event(f"kup {key_name}")
        return True


def _format_modifiers(modifiers: Qt.KeyboardModifier) -> str:
    return (
        "".join(
            modifier_name
            for modifier, modifier_name in _MODIFIER_NAMES.items()
            if modifiers & modifier
        )
        or "none"
    )


def parse_key_event(event: str) -> QKeySequence:
    """Return the key sequence for an `event` string such as "key f shift"."""
    _, key_name, modifiers = [*event.split(), "", ""][:3]
    prefixes_by_modifier = {
        "alt": "Alt+",
        "cmd": "Ctrl+",
        _CONTROL_KEY_NAME: "Ctrl+",
        _META_KEY_NAME: "Meta+",
        "shift": "Shift+",
    }
    active_prefixes = dict.fromkeys(
        prefix
        for modifier_name, prefix in prefixes_by_modifier.items()
        if modifier_name in modifiers
    )
    return QKeySequence(
        "".join(active_prefixes) + {"pageup": "PgUp", "pagedown": "PgDown"}.get(key_name, key_name)
    )
