"""The dialogs that handle a script's input requests."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QInputDialog, QLabel, QMessageBox, QWidget

from sparse_life.scripts.protocol import ChoiceRequest, FileDialogRequest, TextInputRequest

from ..widgets import truncate_text

_DEFAULT_DIALOG_TITLE = "Script"
_MAX_TEXT_LENGTH = 3000
_FileMode = QFileDialog.FileMode

type ResponseCallback = Callable[[Any], object]


def create_dialog(request: object, window: QWidget, send_response: ResponseCallback) -> QDialog:
    """Return a dialog for `request` that calls `send_response` when it closes."""
    match request:
        case TextInputRequest():
            dialog: QDialog = _create_text_dialog(request, window, send_response)
        case ChoiceRequest():
            dialog = _create_choice_dialog(request, window, send_response)
        case _:
            assert isinstance(request, FileDialogRequest)
            dialog = _create_file_dialog(request, window, send_response)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return dialog


def _create_text_dialog(
    request: TextInputRequest, window: QWidget, send_response: ResponseCallback
) -> QDialog:
    dialog = QInputDialog(window)
    dialog.setWindowTitle(request.title or _DEFAULT_DIALOG_TITLE)
    dialog.setLabelText(truncate_text(request.prompt, _MAX_TEXT_LENGTH))
    dialog.setTextValue(request.default_text)
    for label in dialog.findChildren(QLabel):
        label.setTextFormat(Qt.TextFormat.PlainText)
        # With a buddy, "&" in the prompt would mark a mnemonic.
        label.setBuddy(None)  # type: ignore[arg-type]
        label.setMinimumWidth(380)
    dialog.finished.connect(
        lambda is_accepted: send_response(dialog.textValue() if is_accepted else None)
    )
    return dialog


def _create_choice_dialog(
    request: ChoiceRequest, window: QWidget, send_response: ResponseCallback
) -> QDialog:
    heading = request.heading.strip()
    text = request.text
    icons = QMessageBox.Icon
    message_box = QMessageBox(window)
    message_box.setIcon(
        icons.Warning if request.is_warning else icons.Question if heading else icons.Information
    )
    message_box.setWindowTitle(_DEFAULT_DIALOG_TITLE)
    message_box.setTextFormat(Qt.TextFormat.PlainText)
    message_box.setText(truncate_text(f"{heading}\n\n{text}".strip(), _MAX_TEXT_LENGTH))
    message_box.setDetailedText(text if len(text) > _MAX_TEXT_LENGTH else "")
    labels_by_button: dict[object, str] = {}
    for label in request.button_labels:
        button_roles = QMessageBox.ButtonRole
        is_cancel = label == request.cancel_label
        button = message_box.addButton(
            label.replace("&", "&&"),
            button_roles.RejectRole if is_cancel else button_roles.AcceptRole,
        )
        labels_by_button[button] = label
        if label == request.button_labels[0]:
            message_box.setDefaultButton(button)
    message_box.finished.connect(
        lambda: send_response(
            labels_by_button.get(message_box.clickedButton(), request.cancel_label)
        )
    )
    return message_box


def _create_file_dialog(
    request: FileDialogRequest, window: QWidget, send_response: ResponseCallback
) -> QDialog:
    dialog = QFileDialog(window, request.title, request.directory)
    file_modes = {"existing": _FileMode.ExistingFile, "folder": _FileMode.Directory}
    dialog.setFileMode(file_modes.get(request.mode, _FileMode.AnyFile))
    if request.mode == "new":
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(request.filters)
    dialog.selectFile(request.file_name)
    dialog.finished.connect(
        lambda is_accepted: send_response(dialog.selectedFiles()[0] if is_accepted else "")
    )
    return dialog
