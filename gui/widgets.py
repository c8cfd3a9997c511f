"""Shared widgets, and helpers for layouts and text."""

import html
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QEvent, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPalette, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QMessageBox,
    QSlider,
    QStyle,
    QStyleOptionSlider,
    QWidget,
)

from sparse_life.errors import SparseLifeError

_MAX_TOOLTIP_LENGTH = 800


def create_label(text: str = "", *, word_wrap: bool = False, is_muted: bool = False) -> QLabel:
    """Return a plain-text label. By default a QLabel interprets its text as markup."""
    label = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=word_wrap)
    if is_muted:
        label.setForegroundRole(QPalette.ColorRole.PlaceholderText)
    return label


def create_question_box(
    parent: QWidget,
    title: str,
    text: str,
    buttons: QMessageBox.StandardButton = QMessageBox.StandardButton.NoButton,
) -> QMessageBox:
    """Return a plain-text message box with `buttons` and Cancel, which is deleted on close."""
    buttons |= QMessageBox.StandardButton.Cancel
    message_box = QMessageBox(QMessageBox.Icon.Question, title, text, buttons, parent)
    message_box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    message_box.setTextFormat(Qt.TextFormat.PlainText)
    return message_box


def truncate_text(text: str, max_length: int) -> str:
    return text[:max_length] + "…" if len(text) > max_length else text


def format_tooltip(text: str) -> str:
    escaped_text = html.escape(truncate_text(text, _MAX_TOOLTIP_LENGTH))
    return f"<p style='white-space: pre-wrap'>{escaped_text}</p>" if text else ""


def format_sentence(message: str) -> str:
    return message[:1].upper() + message[1:] + ("" if message.endswith((".", "?")) else ".")


def populate_layout(
    layout: QBoxLayout, *items: QWidget | QLayout, stretch_widget: QWidget | None = None
) -> None:
    """Add `items` to `layout` in order. Only `stretch_widget` has a non-zero stretch factor."""
    for item in items:
        if isinstance(item, QWidget):
            layout.addWidget(item, 1 if item is stretch_widget else 0)
        else:
            layout.addLayout(item)


def create_row_layout(*widgets: QWidget, stretch_widget: QWidget | None = None) -> QHBoxLayout:
    row = QHBoxLayout()
    populate_layout(row, *widgets, stretch_widget=stretch_widget)
    return row


def disable_click_focus(*widgets: QWidget) -> None:
    """Make `widgets` focusable only by Tab, so Enter and Space reach the canvas after a click."""
    for widget in widgets:
        widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)


class DirectJumpSlider(QSlider):
    """A slider on which a click in the groove moves the handle there and starts a drag."""

    def __init__(self, accessible_name: str) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setAccessibleName(accessible_name)
        disable_click_focus(self)

    def show_value(self, value: int, maximum: int) -> None:
        """Set `value` and `maximum` without emitting signals, except during a drag."""
        if not self.isSliderDown():
            with QSignalBlocker(self):
                self.setMaximum(maximum)
                self.setPageStep(max(maximum // 20, 1))
                self.setValue(value)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        option = QStyleOptionSlider()
        self.initStyleOption(option)
        handle_rect = self.style().subControlRect(
            QStyle.ComplexControl.CC_Slider, option, QStyle.SubControl.SC_SliderHandle, self
        )
        x = round(event.position().x())
        if not handle_rect.left() <= x <= handle_rect.right():
            offset = x - handle_rect.width() // 2
            slider_span = self.width() - handle_rect.width()
            self.setSliderDown(True)
            self.setValue(QStyle.sliderValueFromPosition(0, self.maximum(), offset, slider_span))
        super().mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        self.setSliderDown(False)


class NoWheelComboBox(QComboBox):
    """A combo box that ignores mouse wheel events."""

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def event(self, event: QEvent) -> bool:
        """Handle letters as a keyboard search of the items, overriding the command shortcuts."""
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            has_no_command_modifier = not event.modifiers() & ~Qt.KeyboardModifier.ShiftModifier
            if has_no_command_modifier and event.text().isalpha():
                event.accept()
                return True
        return super().event(event)


class ErrorLabel(QLabel):
    """A label for a validation error. It is hidden while there is no error."""

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.setForegroundRole(QPalette.ColorRole.BrightText)  # the theme's error colour
        self.hide()

    def set_error(self, message: str) -> None:
        self.setText(format_sentence(message))
        self.setVisible(bool(message))


class ValidatedLineEdit(QLineEdit):
    """A line edit that parses its text. Qt's spin boxes are limited in range and precision."""

    value_entered = Signal(object)
    input_finished = Signal()  # Enter was pressed, so the focus can return to the canvas.

    def __init__(self, parser: Callable[[str], Any], error_label: ErrorLabel) -> None:
        super().__init__()
        self._parser = parser
        self._error_label = error_label
        self._committed_text = ""
        self.editingFinished.connect(self._commit_text)
        self.returnPressed.connect(self._on_return_pressed)

    def show_value(self, text: str) -> None:
        """Set the committed value to `text`, and display it unless the user is editing."""
        self._committed_text = text
        if not self.isModified() and text != self.text():
            self.setText(text)
            self.setCursorPosition(0)

    def revert_text(self) -> None:
        """Restore the committed text, and clear the error message."""
        self.setText(self._committed_text)
        self.setCursorPosition(0)
        self._error_label.set_error("")

    def _commit_text(self) -> bool:
        if not self.isModified():
            return True
        try:
            value = self._parser(self.text())
        except SparseLifeError as error:
            self._error_label.set_error(str(error))
            if not self.hasFocus():
                self.setText(self._committed_text)
            return False
        self._error_label.set_error("")
        self.setModified(False)
        self.value_entered.emit(value)
        return True

    def _on_return_pressed(self) -> None:
        if self._commit_text():
            self.input_finished.emit()
