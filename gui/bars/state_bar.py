"""The drawing state selector, shown above the canvas for rules with more than two states."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QColor, QIcon, QPixmap
from PySide6.QtWidgets import QButtonGroup, QHBoxLayout, QToolButton, QWidget

from sparse_life.editor.workspace.workspace import Workspace
from sparse_life.rendering.palette import create_state_palette
from sparse_life.rules.transition import Transition

from ..theme import THEMES, Theme
from ..widgets import (
    NoWheelComboBox,
    create_label,
    disable_click_focus,
    format_tooltip,
    populate_layout,
)

_SWATCH_COUNT = 8  # Higher states appear only in the combo box.
_SWATCH_SIZE = QSize(16, 16)


class StateBar(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(visible=False)
        self._workspace = workspace
        self._theme = THEMES["dark"]
        self._displayed_key: object = None
        self.state_combo = NoWheelComboBox()
        self.swatch_buttons = QButtonGroup(self)
        self.state_combo.setAccessibleName("Drawing state")
        self.state_combo.setSizeAdjustPolicy(
            NoWheelComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.state_combo.setMinimumContentsLength(20)
        # No button is checked for a state above _SWATCH_COUNT.
        self.swatch_buttons.setExclusive(False)
        self._pick_button = QToolButton(autoRaise=True)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(10, 3, 6, 3)
        layout.setSpacing(2)
        populate_layout(layout, create_label("Draw with "), self.state_combo)
        layout.addSpacing(8)
        for state in range(1, _SWATCH_COUNT + 1):
            button = QToolButton(autoRaise=True)
            button.setCheckable(True)
            button.setIconSize(_SWATCH_SIZE)
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            self.swatch_buttons.addButton(button, state)
            layout.addWidget(button)
        layout.addWidget(self._pick_button)
        layout.addStretch()
        disable_click_focus(self.state_combo, self._pick_button)
        self.state_combo.activated.connect(lambda index: self._select_state(index + 1))
        self.swatch_buttons.idClicked.connect(self._select_state)
        workspace.snapshot_changed.connect(lambda _: self._update_controls())
        workspace.view_changed.connect(self._update_controls)

    def set_pick_action(self, action: QAction) -> None:
        self._pick_button.setDefaultAction(action)

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        self._update_controls()

    def _select_state(self, state: int) -> None:
        self._workspace.set_options(drawing_state=state, tool="draw")

    def _update_controls(self) -> None:
        transition = self._workspace.snapshot.simulation.rule.transition
        state = self._workspace.drawing_state
        if (transition, self._theme) != self._displayed_key:
            self._displayed_key = transition, self._theme
            self._populate_states(transition)
            self.setVisible(transition.states > 2)
        self.state_combo.setCurrentIndex(state - 1)
        for button in self.swatch_buttons.buttons():
            button.setChecked(self.swatch_buttons.id(button) == state)

    def _populate_states(self, transition: Transition) -> None:
        colours = create_state_palette(transition, self._theme.colour_scheme)
        state_names = transition.state_names
        self.state_combo.clear()
        for button in self.swatch_buttons.buttons():
            button.setVisible(self.swatch_buttons.id(button) < transition.states)
        for state in range(1, transition.states):
            swatch = QPixmap(_SWATCH_SIZE)
            swatch.fill(QColor(*colours[state].tolist()))
            name = f"{state}: {state_names[state]}" if state in state_names else f"State {state}"
            self.state_combo.addItem(QIcon(swatch), name)
            if state <= _SWATCH_COUNT:
                self.swatch_buttons.button(state).setIcon(QIcon(swatch))
                self.swatch_buttons.button(state).setToolTip(format_tooltip(name))
