"""The welcome panel, which is shown at the first launch."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QLabel, QPushButton, QVBoxLayout, QWidget

from ..widgets import create_row_layout, disable_click_focus, populate_layout

_WELCOME_HTML = """<p>This is <b>Conway's Game of Life</b>. In each generation a live cell survives
if it has two or three live neighbours, and a dead one is born if it has three. That is all, yet
some patterns glide, and some are guns that fire for ever.</p>
<table cellspacing=3>{}</table>"""
_SHORTCUT_DESCRIPTIONS = {
    "Enter": "runs and pauses",
    "Space": "takes one step",
    "Drag": "draws cells",
    "Wheel": "zooms; F shows it all",
    "Ctrl+F": "finds more patterns",
    "F6": "shows the future",
    "Ctrl+P": "finds any command",
}


class WelcomePanel(QWidget):
    help_requested = Signal()
    dismissed = Signal()

    def __init__(self) -> None:
        super().__init__()
        rows = (
            f"<tr><td><b>{_format_native_shortcut(shortcut)}</b>&nbsp;</td><td>{description}</td></tr>"
            for shortcut, description in _SHORTCUT_DESCRIPTIONS.items()
        )
        text_label = QLabel(
            _WELCOME_HTML.format("".join(rows)), textFormat=Qt.TextFormat.RichText, wordWrap=True
        )
        self.help_button = QPushButton("Read the Guide")
        self.dismiss_button = QPushButton("Got It")
        disable_click_focus(self.help_button, self.dismiss_button)
        self.help_button.clicked.connect(self.help_requested)
        self.dismiss_button.clicked.connect(self.dismissed)
        layout = QVBoxLayout(self)
        populate_layout(
            layout, text_label, create_row_layout(self.help_button, self.dismiss_button)
        )
        layout.addStretch()


def _format_native_shortcut(shortcut: str) -> str:
    return (
        QKeySequence(shortcut).toString(QKeySequence.SequenceFormat.NativeText)
        if "+" in shortcut
        else shortcut
    )
