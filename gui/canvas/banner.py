"""Message banners that overlay the canvas. They take no focus and do not change the layout."""

import re
from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QProgressBar, QPushButton, QWidget

from ..theme import Theme
from ..widgets import create_label, populate_layout

_MARGIN_PIXELS = 10
_LONG_WORD_REGEX = re.compile(r"\S{40}(?=\S)")
_PROGRESS_BAR_STEPS = 1000
_MIN_DISPLAYED_PROGRESS = 0.02
_WARNING_TIMEOUT_MILLISECONDS = 8000
_CLICK_BLOCK_MILLISECONDS = 800


class Banner(QFrame):
    """A line of text with an optional progress bar and an optional button."""

    def __init__(self, parent_widget: QWidget, is_at_top: bool) -> None:
        super().__init__(parent_widget)
        self._parent_widget = parent_widget
        self._is_at_top = is_at_top
        self._on_click: Callable[[], object] | None = None
        self._style_sheet = ""
        self.label = create_label(word_wrap=True)
        self.progress_bar = QProgressBar(textVisible=False)
        self.progress_bar.setFixedSize(110, 8)
        self.button = QPushButton()
        self.button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.button.clicked.connect(self._on_button_clicked)
        self._expiry_timer = QTimer(self, singleShot=True, interval=_WARNING_TIMEOUT_MILLISECONDS)
        self._expiry_timer.timeout.connect(self._on_expiry_timeout)
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        layout = self._layout = QHBoxLayout(self)
        layout.setContentsMargins(12, 6, 10, 6)
        layout.setSpacing(12)
        populate_layout(
            layout, self.label, self.progress_bar, self.button, stretch_widget=self.label
        )
        self.setCursor(Qt.CursorShape.ArrowCursor)
        self._click_blocker = QWidget(parent_widget, visible=False)
        self._click_blocker.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self._click_blocker_timer = QTimer(
            self, singleShot=True, interval=_CLICK_BLOCK_MILLISECONDS
        )
        self._click_blocker_timer.timeout.connect(self._click_blocker.hide)
        parent_widget.installEventFilter(self)
        self.hide()

    def hideEvent(self, event: QHideEvent) -> None:
        """Block clicks on the banner's area briefly, so that a late click does not draw a cell."""
        if self.isHidden() and self.button.text():
            self._click_blocker.setGeometry(self.geometry())
            self._click_blocker.stackUnder(self)
            self._click_blocker.show()
            self._click_blocker_timer.start()

    def _on_button_clicked(self) -> None:
        """Call the `on_click` callback. Hide the banner first, unless it shows a progress bar."""
        if self.progress_bar.isHidden():
            self.hide()
        if self._on_click:
            self._on_click()

    def _on_expiry_timeout(self) -> None:
        if self.underMouse():
            self._expiry_timer.start()
        else:
            self.hide()

    def set_colours(self, theme: Theme, border_colour: str) -> None:
        style_sheet = (
            f"Banner {{ background: {theme.window_colour}; border: 1px solid {border_colour};"
            f" border-radius: 6px }} QLabel {{ color: {theme.text_colour} }}"
        )
        if style_sheet != self._style_sheet:
            self._style_sheet = style_sheet
            self.setStyleSheet(style_sheet)

    def show_message(
        self,
        text: str,
        button_text: str = "",
        on_click: Callable[[], object] | None = None,
        *,
        auto_hide: bool = False,
    ) -> None:
        self._on_click = on_click
        if auto_hide:
            self._expiry_timer.start()
        else:
            self._expiry_timer.stop()
        self._show_content(text, button_text, has_progress_bar=False)

    def show_progress(
        self, text: str, fraction: float | None, on_cancel: Callable[[], object] | None
    ) -> None:
        # Up to _MIN_DISPLAYED_PROGRESS the bar would look empty, so make it indeterminate.
        self.progress_bar.setMaximum(
            _PROGRESS_BAR_STEPS if fraction and fraction > _MIN_DISPLAYED_PROGRESS else 0
        )
        self.progress_bar.setValue(round((fraction or 0) * _PROGRESS_BAR_STEPS))
        self._on_click = on_cancel
        self._show_content(text, "Stop (Esc)" if on_cancel else "", has_progress_bar=True)

    def _show_content(self, text: str, button_text: str, has_progress_bar: bool) -> None:
        # A zero-width space allows a line break inside a long word.
        text = _LONG_WORD_REGEX.sub("\\g<0>\N{ZERO WIDTH SPACE}", text)
        if self.isHidden() or (text, button_text) != (self.label.text(), self.button.text()):
            self.label.setText(text)
            self.button.setText(button_text)
            self.button.setVisible(bool(button_text))
            self.progress_bar.setVisible(has_progress_bar)
            self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents, not button_text)
            self.show()
            self._update_geometry()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._update_geometry()
        return False

    def _update_geometry(self) -> None:
        """Centre the banner over its parent, and wrap the text only if it exceeds the width."""
        self.ensurePolished()
        self.label.setWordWrap(False)
        self._layout.invalidate()
        width, height = self._layout.totalSizeHint().width(), self._layout.totalSizeHint().height()
        if width > self._parent_widget.width() - 2 * _MARGIN_PIXELS:
            self.label.setWordWrap(True)
            width = self._parent_widget.width() - 2 * _MARGIN_PIXELS
            height = self.heightForWidth(width)
        top = (
            _MARGIN_PIXELS
            if self._is_at_top
            else self._parent_widget.height() - height - _MARGIN_PIXELS
        )
        self.setGeometry((self._parent_widget.width() - width) // 2, top, width, height)
