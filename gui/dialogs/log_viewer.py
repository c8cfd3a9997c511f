"""The dialog that displays the log file, opened from the Help menu."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase, QTextCursor
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QPlainTextEdit, QVBoxLayout, QWidget

from .. import log_file
from ..widgets import create_label, populate_layout


class LogDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Log")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.text_view = QPlainTextEdit(readOnly=True)
        self.text_view.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        try:
            self.text_view.setPlainText(log_file.read_log())
            self.text_view.setPlaceholderText("The log is empty.")
        except OSError as error:
            self.text_view.setPlaceholderText(f"Cannot read the log: {error.strerror}.")
        self.text_view.moveCursor(QTextCursor.MoveOperation.End)
        self.path_label = create_label(str(log_file.get_log_path()), word_wrap=True)
        self.path_label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        button_box = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        button_box.rejected.connect(self.close)
        populate_layout(QVBoxLayout(self), self.path_label, self.text_view, button_box)
        self.resize(900, 500)
