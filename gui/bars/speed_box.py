"""The speed control in the toolbar."""

from PySide6.QtGui import QValidator
from PySide6.QtWidgets import QSpinBox

from sparse_life.editor.playback import speed
from sparse_life.editor.snapshot import Notification, Snapshot
from sparse_life.editor.workspace.workspace import Workspace
from sparse_life.errors import SparseLifeError


class SpeedSpinBox(QSpinBox):
    """A spin box whose value is a speed level, and whose text describes the step size."""

    _step_unit = 1

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(minimum=speed.MIN_SPEED, maximum=speed.MAX_SPEED)
        self.setKeyboardTracking(False)
        self._workspace = workspace
        self._typed_text = ""
        self.setValue(speed.DEFAULT_SPEED)
        self.setFixedWidth(self.fontMetrics().horizontalAdvance("Step 35,328 at 60/s") + 34)
        self.setToolTip("Speed (+ and -). Type a step, such as 30 or 2^20, or a rate, such as 4/s")
        self.setAccessibleName("Speed")
        self.valueChanged.connect(lambda value: self._submit_speed(value, None))
        self.lineEdit().textEdited.connect(lambda text: setattr(self, "_typed_text", text))
        self.editingFinished.connect(self._commit_typed_text)
        workspace.snapshot_changed.connect(self._update_value)

    def textFromValue(self, value: int) -> str:
        return f"Step {speed.format_speed(value, self._step_unit)}"

    def valueFromText(self, text: str) -> int:
        """Return the current value. `_commit_typed_text` parses `text`, which may set the unit."""
        return self.value()

    def validate(self, text: str, position: int) -> tuple[QValidator.State, str, int]:
        return QValidator.State.Acceptable, text, position

    def _commit_typed_text(self) -> None:
        typed_text = self._typed_text
        self._typed_text = ""
        try:
            if typed_text:
                self._submit_speed(*speed.parse_speed(typed_text, self.value()))
        except SparseLifeError as error:
            self._workspace.post_notification(
                Notification(f"The step was not changed: {error}", is_error=True)
            )

    def _submit_speed(self, value: int, step_unit: int | None) -> None:
        self._workspace.submit_action(lambda editor: editor.player.set_speed(value, step_unit))

    def _update_value(self, snapshot: Snapshot) -> None:
        has_changed = (snapshot.speed_level, snapshot.step_unit) != (self.value(), self._step_unit)
        if self._workspace.is_up_to_date and has_changed:
            self._step_unit = snapshot.step_unit
            self.blockSignals(True)
            self.setValue(snapshot.speed_level)
            self.lineEdit().setText(self.textFromValue(snapshot.speed_level))
            self.blockSignals(False)
