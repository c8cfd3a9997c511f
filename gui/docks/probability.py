"""The probability panel: the birth and death probabilities, and the random seed."""

import math

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QGridLayout, QPushButton, QTabWidget, QVBoxLayout, QWidget

from sparse_life.chance import DETERMINISTIC_CHANCE, Chance
from sparse_life.editor.operations import parameters
from sparse_life.editor.snapshot import Snapshot
from sparse_life.editor.workspace.workspace import Workspace
from sparse_life.rules.random_stream import generate_seed
from sparse_life.rules.transition import EvaluationMethod
from sparse_life.values.parsers import parse_seed

from ..probability_format import format_percentage, parse_percentage
from ..widgets import (
    DirectJumpSlider,
    ErrorLabel,
    ValidatedLineEdit,
    create_label,
    disable_click_focus,
)
from .lifetime import LifetimeWidget
from .probability_table import ProbabilityTablePanel

# The slider is linear up to 99%. Above that, each segment appends a 9: 99.9%, 99.99% and so on.
_STEPS_PER_UNIT = 1000
_LINEAR_STEPS = 990
_STEPS_PER_NINE = 20
_NINE_COUNTS = range(3, 13)
_SLIDER_STEPS = _LINEAR_STEPS + _STEPS_PER_NINE * (len(_NINE_COUNTS) + 1)

DETERMINISTIC_RUN_HINT = "At 100% the game is exact, and can jump ahead exponentially."
NOISY_RUN_HINT = "Exponential jumps need 100%. Below that, each step is computed."
TABLE_ACTIVE_HINT = "A table is in force, in place of the rule and these sliders."
LARGER_THAN_LIFE_HINT = "Larger than Life has no exponential jumps. Each step is computed."
BOUNDED_BOARD_HINT = "A bounded board jumps only at 100%, once it has begun to repeat itself."


def _convert_to_probability(position: int) -> float:
    if position <= _LINEAR_STEPS:
        return position / _STEPS_PER_UNIT
    segment_index = (position - _LINEAR_STEPS - 1) // _STEPS_PER_NINE
    return (
        float("0." + "9" * _NINE_COUNTS[segment_index]) if segment_index < len(_NINE_COUNTS) else 1
    )


def _convert_to_slider_position(probability: float) -> int:
    if probability == 1:
        return _SLIDER_STEPS
    nine_count = min(round(-math.log10(1 - probability)), _NINE_COUNTS[-1])
    if nine_count < _NINE_COUNTS[0]:
        return min(round(probability * _STEPS_PER_UNIT), _LINEAR_STEPS)
    return _LINEAR_STEPS + _STEPS_PER_NINE * (_NINE_COUNTS.index(nine_count) + 1)


class _ProbabilityRow:
    def __init__(self, grid: QGridLayout, row: int, name: str, error_label: ErrorLabel) -> None:
        self.label = create_label(name)
        self.slider = DirectJumpSlider(name)
        self.value_field = ValidatedLineEdit(parse_percentage, error_label)
        self.value_field.setFixedWidth(
            self.value_field.fontMetrics().horizontalAdvance("99.999% ") + 8
        )
        self.value_field.setToolTip("Type a probability: 0.906, 90.6% or 1-1e-9")
        self.controls = self.slider, self.value_field
        for column, widget in enumerate((self.label, self.slider, self.value_field)):
            grid.addWidget(widget, row, column)

    def set_probability(self, probability: float) -> None:
        self.value_field.show_value(format_percentage(probability))
        self.slider.show_value(_convert_to_slider_position(probability), _SLIDER_STEPS)


class ProbabilityPanel(QWidget):
    input_finished = Signal()
    height_requested = Signal(object)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._chance = DETERMINISTIC_CHANCE
        self._gesture_token = object()
        self.error_label = ErrorLabel()
        sliders_page = QWidget()
        self.table_panel = ProbabilityTablePanel(workspace)
        self.tab_widget = QTabWidget(documentMode=True)
        self.tab_widget.addTab(sliders_page, "Sliders")
        self.tab_widget.addTab(self.table_panel, "Table")
        self.tab_widget.currentChanged.connect(self._request_tab_height)
        self.table_panel.input_finished.connect(self.input_finished)
        disable_click_focus(self.tab_widget.tabBar())
        main_layout = QVBoxLayout(self)
        main_layout.setContentsMargins(0, 0, 0, 0)
        self.lifetime_widget = LifetimeWidget(workspace)
        main_layout.addWidget(self.tab_widget)
        grid = QGridLayout(sliders_page)
        self.birth_row = _ProbabilityRow(grid, 0, "Births", self.error_label)
        self.death_row = _ProbabilityRow(grid, 1, "Deaths", self.error_label)
        self.link_checkbox = QCheckBox("The same for births and deaths")
        self.link_checkbox.setChecked(True)
        self.seed_field = ValidatedLineEdit(parse_seed, self.error_label)
        self.seed_field.setPlaceholderText("none yet")
        self.seed_field.setToolTip("The same seed always gives the same run")
        self.reseed_button = QPushButton("Reseed")
        self.reseed_button.setFixedWidth(self.birth_row.value_field.maximumWidth())
        self.hint_label = create_label(DETERMINISTIC_RUN_HINT, word_wrap=True, is_muted=True)
        self.hint_label.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.hint_label.setMinimumHeight(2 * self.fontMetrics().lineSpacing() + 2)
        disable_click_focus(self.link_checkbox, self.reseed_button)

        grid.addWidget(self.link_checkbox, 2, 0, 1, 3)
        for column, widget in enumerate(
            (create_label("Seed"), self.seed_field, self.reseed_button)
        ):
            grid.addWidget(widget, 3, column)
        grid.addWidget(self.error_label, 4, 0, 1, 3)
        grid.addWidget(self.lifetime_widget, 5, 0, 1, 3)
        grid.addWidget(self.hint_label, 6, 0, 1, 3)
        grid.setRowStretch(6, 1)

        for row in self.birth_row, self.death_row:
            self._connect_row(row)
        self.link_checkbox.clicked.connect(
            lambda: self._change_probability(self.birth_row, self._chance.birth)
        )
        self.seed_field.value_entered.connect(self._set_seed)
        self.seed_field.input_finished.connect(self.input_finished)
        self.reseed_button.clicked.connect(lambda: self._set_seed(generate_seed()))
        workspace.snapshot_changed.connect(self._update_controls)
        self._show_chance(self._chance)

    def _request_tab_height(self) -> None:
        is_table = self.tab_widget.currentWidget() is self.table_panel
        height = self.table_panel.full_height if is_table else self.minimumSizeHint().height()
        self.height_requested.emit(height)

    def _connect_row(self, row: _ProbabilityRow) -> None:
        row.slider.valueChanged.connect(
            lambda value: self._change_probability(row, _convert_to_probability(value))
        )
        row.slider.sliderPressed.connect(self._begin_gesture)
        row.value_field.value_entered.connect(lambda value: self._change_probability(row, value))
        row.value_field.input_finished.connect(self.input_finished)

    def _begin_gesture(self) -> None:
        self._gesture_token = object()

    def _change_probability(self, row: _ProbabilityRow, probability: float) -> None:
        is_linked = self.link_checkbox.isChecked()
        chance = self._chance
        chance = Chance(
            probability if is_linked or row is self.birth_row else chance.birth,
            probability if is_linked or row is self.death_row else chance.death,
        )
        gesture_token = self._gesture_token if row.slider.isSliderDown() else None
        self._workspace.submit_action(
            lambda editor: parameters.set_chance(editor, chance, gesture_token),
            error_prefix="Cannot set that",
        )
        self.error_label.set_error("")
        self._show_chance(chance)

    def _set_seed(self, seed: int) -> None:
        self._workspace.submit_action(lambda editor: parameters.set_seed(editor, seed))

    def _show_chance(self, chance: Chance) -> None:
        self._chance = chance
        self.birth_row.set_probability(chance.birth)
        self.death_row.set_probability(chance.death)
        if chance.birth != chance.death:
            self.link_checkbox.setChecked(False)

    def _update_controls(self, snapshot: Snapshot) -> None:
        simulation = snapshot.simulation
        if not self._workspace.is_up_to_date:  # A stale snapshot would briefly revert the controls.
            return
        is_table = simulation.chance.is_rule_override
        for widget in self.link_checkbox, *self.birth_row.controls, *self.death_row.controls:
            widget.setEnabled(not is_table)
        if isinstance(simulation.chance, Chance) and simulation.chance != self._chance:
            self._show_chance(simulation.chance)
        self.seed_field.show_value("" if simulation.seed is None else str(simulation.seed))
        if is_table:
            self.hint_label.setText(TABLE_ACTIVE_HINT)
        elif not simulation.chance.is_deterministic:
            self.hint_label.setText(NOISY_RUN_HINT)
        elif simulation.rule.transition.evaluation_method is EvaluationMethod.RANGE_COUNTS:
            self.hint_label.setText(LARGER_THAN_LIFE_HINT)
        else:
            self.hint_label.setText(
                BOUNDED_BOARD_HINT
                if simulation.rule.topology.is_bounded
                else DETERMINISTIC_RUN_HINT
            )
