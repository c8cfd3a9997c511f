"""Form dialogs with validated input fields, and parsers for those fields."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QWidget

from sparse_life.errors import ParseError, SparseLifeError, quote_text
from sparse_life.values.parsers import parse_generations

from ..widgets import ErrorLabel, NoWheelComboBox, create_label

_StandardButton = QDialogButtonBox.StandardButton


class FormField(NamedTuple):
    label: str
    default_text: str
    parser: Callable[[str], Any] = str
    choices: Sequence[str] = ()  # If not empty, the field is a combo box.


def _create_input_widget(field: FormField) -> QLineEdit | NoWheelComboBox:
    if not field.choices:
        return QLineEdit(field.default_text)
    combo_box = NoWheelComboBox()
    combo_box.addItems(field.choices)
    combo_box.setCurrentText(field.default_text)
    return combo_box


class FormDialog(QDialog):
    """A dialog that calls `on_submit` with the parsed values of `fields`.

    If a parser or `on_submit` raises SparseLifeError, the dialog shows the message and stays open.
    """

    def __init__(
        self,
        parent: QWidget,
        title: str,
        hint: str,
        fields: list[FormField],
        on_submit: Callable[..., object],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(380)
        self._fields = fields
        self._on_submit = on_submit
        self.input_widgets = [_create_input_widget(field) for field in fields]
        self.error_label = ErrorLabel()
        button_box = QDialogButtonBox(_StandardButton.Ok | _StandardButton.Cancel)
        button_box.accepted.connect(self.accept)
        button_box.rejected.connect(self.reject)
        form_layout = QFormLayout(self)
        for field, input_widget in zip(fields, self.input_widgets, strict=True):
            form_layout.addRow(field.label, input_widget)
        for widget in (
            create_label(hint, word_wrap=True, is_muted=True),
            self.error_label,
            button_box,
        ):
            form_layout.addRow(widget)
        if isinstance(self.input_widgets[0], QLineEdit):
            self.input_widgets[0].selectAll()

    def accept(self) -> None:
        values = []
        for field, input_widget in zip(self._fields, self.input_widgets, strict=True):
            try:
                text = (
                    input_widget.currentText()
                    if isinstance(input_widget, NoWheelComboBox)
                    else input_widget.text()
                )
                values.append(field.parser(text))
            except SparseLifeError as error:
                self._show_error(error)
                input_widget.setFocus()
                return
        try:
            self._on_submit(*values)
        except SparseLifeError as error:  # The combination of values is invalid.
            self._show_error(error)
        else:
            super().accept()

    def _show_error(self, error: SparseLifeError) -> None:
        self.error_label.set_error(str(error))
        self.resize(self.width(), self.heightForWidth(self.width()))


def parse_target_generation(text: str) -> tuple[int, bool]:
    """Return (generation, is_relative). `is_relative` is True if `text` starts with + or -."""
    text = text.strip()
    if text.startswith(("+", "-")):
        return parse_generations(text[1:]) * (-1 if text[0] == "-" else 1), True
    return parse_generations(text), False


def parse_coordinate(text: str) -> int:
    """Parse `text` as a sum of terms such as 1,000 or 2^64: for example, "1e30 + 5"."""
    terms = re.split(r"(?<![eE])(?=[-+])", "".join(text.split()))
    try:
        return sum(parse_target_generation(term)[0] for term in terms[not terms[0] :] or [""])
    except SparseLifeError:
        raise ParseError(
            f"a coordinate must be an integer such as -120 or 1e30+5, got {quote_text(text)}"
        ) from None
