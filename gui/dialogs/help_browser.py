"""The dialog that displays the manual, opened from the Help menu."""

from importlib.resources import files
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QImage, QTextDocument
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QPushButton,
    QTextBrowser,
    QVBoxLayout,
    QWidget,
)

from ..widgets import populate_layout

_DIALOG_WIDTH_PIXELS = 900
_MAX_IMAGE_WIDTH_PIXELS = 830


class _HelpBrowser(QTextBrowser):
    def loadResource(self, resource_type: int, name: QUrl | str) -> Any:
        content = super().loadResource(resource_type, name)
        if resource_type != QTextDocument.ResourceType.ImageResource.value or content is None:
            return content
        image = QImage.fromData(content)
        if image.width() <= _MAX_IMAGE_WIDTH_PIXELS:
            return image
        return image.scaledToWidth(
            _MAX_IMAGE_WIDTH_PIXELS, Qt.TransformationMode.SmoothTransformation
        )


class HelpDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Guide")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        docs_directory = Path(str(files("sparse_life.docs")))
        self.text_browser = _HelpBrowser(openExternalLinks=True)
        back_button = QPushButton("Back", autoDefault=False)
        self.text_browser.setSearchPaths([str(docs_directory)])
        self.text_browser.setSource(QUrl.fromLocalFile(str(docs_directory / "window.md")))
        back_button.setEnabled(False)
        back_button.clicked.connect(self.text_browser.backward)
        self.text_browser.backwardAvailable.connect(back_button.setEnabled)
        button_box = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        button_box.addButton(back_button, QDialogButtonBox.ButtonRole.ResetRole)
        button_box.rejected.connect(self.close)
        populate_layout(QVBoxLayout(self), self.text_browser, button_box)
        self.resize(_DIALOG_WIDTH_PIXELS, 660)
