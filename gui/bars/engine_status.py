"""The toolbar widget that shows the engine, its rate and its memory, and sets the memory limit."""

from decimal import Decimal
from fractions import Fraction

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QToolButton, QWidget

from sparse_life.editor.editor import Editor
from sparse_life.editor.snapshot import Notification, Snapshot
from sparse_life.editor.workspace.workspace import Workspace
from sparse_life.errors import SparseLifeError
from sparse_life.runtime.memory import (
    DEFAULT_LIMIT_MB,
    MEGABYTE,
    memory_budget,
    parse_memory_limit,
    set_memory_limit,
)
from sparse_life.values.limits import MIN_MEMORY_MB

from ..dialogs.forms import FormDialog, FormField
from ..widgets import create_label, disable_click_focus, populate_layout

_MEMORY_LIMIT_KEY = "engines/memory"
_MIN_DISPLAYED_MEMORY_FRACTION = 0.25  # fraction of the memory limit
_ENGINE_NAMES = {"hashlife": "HashLife", "streamlife": "StreamLife", "tiles": "Tiles", "": ""}


class EngineStatusWidget(QWidget):
    def __init__(self, workspace: Workspace, settings: QSettings) -> None:
        super().__init__()
        self._workspace = workspace
        self._settings = settings
        self.engine_label = create_label(is_muted=True)
        self.engine_label.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.engine_label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.engine_label.setToolTip("The engine changes by itself to whichever is quicker")
        self.memory_button = QToolButton(autoRaise=True)
        self.memory_button.hide()
        self.memory_button.setToolTip(
            "What the engines have set aside. Click to change their limit"
        )
        self.memory_button.clicked.connect(self.prompt_memory_limit)
        disable_click_focus(self.memory_button)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        populate_layout(
            layout, self.engine_label, self.memory_button, stretch_widget=self.engine_label
        )
        workspace.snapshot_changed.connect(self._update_labels)
        self._restore_memory_limit()

    def prompt_memory_limit(self) -> None:
        hint = (
            f"For the engines, from {MIN_MEMORY_MB} MB up. With less, long jumps are slower, but"
            f" give the same cells. The default on this computer is {DEFAULT_LIMIT_MB:,} MB."
        )
        field = FormField(
            "Megabytes", str(memory_budget.limit_bytes // MEGABYTE), parse_memory_limit
        )
        FormDialog(self.window(), "Memory Limit", hint, [field], self._on_limit_entered).open()

    def _on_limit_entered(self, megabytes: int) -> None:
        self._settings.setValue(_MEMORY_LIMIT_KEY, megabytes)
        self._workspace.submit_action(lambda editor: self._apply_memory_limit(editor, megabytes))

    def _apply_memory_limit(self, editor: Editor, megabytes: int) -> None:
        editor.player.release_engine()
        set_memory_limit(megabytes)
        if memory_budget.used_bytes > memory_budget.limit_bytes:
            text = "Some memory is still held: the new limit is met from the next start"
            self._workspace.post_notification(Notification(text, is_error=False))

    def _restore_memory_limit(self) -> None:
        try:
            megabytes = parse_memory_limit(
                str(self._settings.value(_MEMORY_LIMIT_KEY, DEFAULT_LIMIT_MB))
            )
        except SparseLifeError as error:
            text = f"A setting was ignored: {error}"
            self._workspace.post_notification(Notification(text, is_error=False, is_important=True))
        else:
            self._workspace.submit_action(lambda editor: set_memory_limit(megabytes))

    def _update_labels(self, snapshot: Snapshot) -> None:
        rate_text = (
            f", {_format_rate(snapshot.generations_per_second)} generations/s"
            if snapshot.generations_per_second
            else ""
        )
        self.engine_label.setText(
            _ENGINE_NAMES[snapshot.engine_name] + rate_text if rate_text else ""
        )
        reserved_megabytes = -(-snapshot.reserved_bytes // MEGABYTE)
        self.memory_button.setText(
            f"Memory: {reserved_megabytes:,} of {memory_budget.limit_bytes // MEGABYTE:,} MB"
        )
        self.memory_button.setVisible(
            snapshot.reserved_bytes > memory_budget.limit_bytes * _MIN_DISPLAYED_MEMORY_FRACTION
        )


def _format_rate(generations_per_second: Fraction) -> str:
    if generations_per_second < 10:
        return f"{float(generations_per_second):.2g}"
    return (
        f"{round(generations_per_second):,}"
        if generations_per_second < 10**7
        else f"{Decimal(round(generations_per_second)):.1e}".replace("+", "")
    )
