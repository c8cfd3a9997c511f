"""The editor for the table of probabilities by cell state and neighbour count."""

from PySide6.QtCore import QEvent, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem, QVBoxLayout, QWidget

from sparse_life.chance import DETERMINISTIC_CHANCE, NEIGHBOUR_COUNTS, TABLE_PRESETS, ChanceTable
from sparse_life.editor.editor import Editor
from sparse_life.editor.operations import parameters
from sparse_life.editor.snapshot import Snapshot
from sparse_life.editor.workspace.workspace import Workspace
from sparse_life.errors import SparseLifeError

from ..probability_format import format_percentage, parse_percentage
from ..widgets import ErrorLabel, NoWheelComboBox, disable_click_focus, populate_layout

_NO_TABLE_LABEL = "No table: the rule and the sliders"
_PRESET_DESCRIPTIONS = {
    "sparks": "rare births on 2",
    "frailty": "rare deaths on 2 and 3",
    "crowding": "some survive on 4",
    "thermal": "any outcome may flip",
}
_EXTRA_HEIGHT_ROWS = 9  # the height of the titles, tabs and preset combo box, in rows
_COLUMN_PREFIXES = "b", "s"


class _ProbabilityTableWidget(QTableWidget):
    def event(self, event: QEvent) -> bool:
        """Handle digits and letters as text input, overriding the command shortcuts."""
        is_shortcut_override = event.type() == QEvent.Type.ShortcutOverride
        if is_shortcut_override and isinstance(event, QKeyEvent) and event.text().isalnum():
            event.accept()
            return True
        return super().event(event)


class ProbabilityTablePanel(QWidget):
    """A table that shows the effective probabilities of the rule and sliders until it is edited."""

    input_finished = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._displayed_key: object = None
        # The value of the sliders before a table overrode them.
        self._slider_chance = DETERMINISTIC_CHANCE
        self.preset_combo = NoWheelComboBox()
        self.preset_combo.setPlaceholderText("Your own table")
        self.preset_combo.setSizeAdjustPolicy(
            NoWheelComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.preset_combo.addItem(_NO_TABLE_LABEL)
        for name in TABLE_PRESETS:
            self.preset_combo.addItem(f"{name.title()}: {_PRESET_DESCRIPTIONS[name]}", name)
        self.table_widget = _ProbabilityTableWidget(len(NEIGHBOUR_COUNTS), len(_COLUMN_PREFIXES))
        self.table_widget.setHorizontalHeaderLabels(["Birth on", "Survival on"])
        self.table_widget.setVerticalHeaderLabels([f" {count} " for count in NEIGHBOUR_COUNTS])
        self.table_widget.setToolTip(
            "The chance to be alive next, by live neighbours. Type 0.004 or 0.4%"
        )
        self.table_widget.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        row_height = self.fontMetrics().height() + 1
        self.table_widget.verticalHeader().setMinimumSectionSize(row_height)
        self.table_widget.verticalHeader().setDefaultSectionSize(row_height)
        self.full_height = (len(NEIGHBOUR_COUNTS) + _EXTRA_HEIGHT_ROWS) * row_height
        self.error_label = ErrorLabel()
        disable_click_focus(self.preset_combo)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(9, 4, 9, 0)
        layout.setSpacing(4)
        populate_layout(layout, self.preset_combo, self.table_widget, self.error_label)
        self.preset_combo.activated.connect(self._apply_preset)
        self.table_widget.itemChanged.connect(self._change_entry)
        workspace.snapshot_changed.connect(self._update_table)

    def _apply_preset(self) -> None:
        self._submit_changes(self.preset_combo.currentData(), reset_table=True)
        self.input_finished.emit()

    def _change_entry(self, item: QTableWidgetItem) -> None:
        try:
            probability = parse_percentage(item.text())
        except SparseLifeError as error:
            self.error_label.set_error(str(error))
            self._displayed_key = None
            self._update_table(self._workspace.snapshot)
            return
        self._submit_changes(
            f"{_COLUMN_PREFIXES[item.column()]}{item.row()}={probability!r}", reset_table=False
        )

    def _submit_changes(self, changes: str | None, reset_table: bool) -> None:
        slider_chance = self._slider_chance

        def apply_changes(editor: Editor) -> None:
            rule = editor.simulation.rule
            chance = editor.simulation.chance
            if reset_table and chance.is_rule_override:
                chance = slider_chance
            parameters.set_chance(
                editor, chance.as_table(rule).with_changes(changes) if changes else chance
            )

        self.error_label.set_error("")
        self._displayed_key = None  # This reverts the entries if the change is rejected.
        self._workspace.submit_action(apply_changes, error_prefix="Cannot set the table")

    def _update_table(self, snapshot: Snapshot) -> None:
        rule, chance = display_key = snapshot.simulation.rule, snapshot.simulation.chance
        if display_key == self._displayed_key or not self._workspace.is_up_to_date:
            return
        self._displayed_key = display_key
        self.setEnabled(bool(rule.transition.life_like_counts) and not rule.transition.has_b0)
        if not self.isEnabled():
            self.table_widget.clearContents()
            return
        self._slider_chance = self._slider_chance if isinstance(chance, ChanceTable) else chance
        table = chance.as_table(rule)
        base_table = self._slider_chance.as_table(rule)
        matching_presets = (
            name for name in TABLE_PRESETS if base_table.with_changes(name) == table
        )
        is_table = chance.is_rule_override
        self.preset_combo.setCurrentIndex(
            self.preset_combo.findData(next(matching_presets, "")) if is_table else 0
        )
        with QSignalBlocker(self.table_widget):
            for column, probabilities in enumerate((table.birth, table.survival)):
                for row, probability in enumerate(probabilities):
                    item = self.table_widget.item(row, column) or QTableWidgetItem()
                    item.setText(format_percentage(probability))
                    font = item.font()
                    font.setBold(probability > 0)
                    item.setFont(font)
                    item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
                    if not item.tableWidget():
                        self.table_widget.setItem(row, column, item)
