"""Drawing, displaying and saving patterns with more than two states."""

import pytest
from helpers import GLIDER
from PySide6.QtCore import QPoint
from PySide6.QtGui import QColor

from sparse_life import Simulation, States, load

WIRE_STATES = {(0, 0): 2, (1, 0): 1, (2, 0): 3, (3, 0): 3, (3, 5): 3}


def test_palette_and_pick_tool_set_drawing_state(open_window):
    user = open_window(Simulation(States(WIRE_STATES), "WireWorld"))
    state_bar = user.window.state_bar
    assert (state_bar.isVisible(), state_bar.state_combo.count()) == (True, 3)
    user.click_widget(state_bar.swatch_buttons.button(3))
    user.click_cell((0, 2))
    user.press_keys("F3")
    user.click_cell((0, 0))
    user.press_keys("F2")
    user.click_cell((1, 2))
    assert user.simulation.states.cells() == WIRE_STATES | {(0, 2): 3, (1, 2): 2}
    user.press_keys("Ctrl+Z", "Ctrl+Z")
    assert user.simulation.states.cells() == WIRE_STATES


def test_rule_file_colours_are_displayed(open_window):
    table = "@TABLE\nn_states:4\nneighborhood:Moore\nsymmetries:none\n"
    user = open_window(
        Simulation(States(WIRE_STATES), f"@RULE Mine\n{table}@COLORS\n3 200 100 50\n")
    )
    assert user.get_cell_colour((3, 5)) == QColor(200, 100, 50)


def test_moved_selection_and_save_preserve_states(open_window):
    user = open_window(Simulation(States(WIRE_STATES), "LifeHistory"))
    user.press_keys("Ctrl+A", "Shift+Right", "Esc", "Ctrl+S")
    expected_states = {(x + 1, y): state for (x, y), state in WIRE_STATES.items()}
    user.wait_until(lambda: load(user.directory / "board.mc").states.cells() == expected_states)


def test_history_shortcut_toggles_history_rule(open_window):
    user = open_window(GLIDER)
    assert not user.window.state_bar.isVisible()
    user.press_keys("H", "Space")
    user.wait_for_generation(1)
    assert user.simulation.states.counts() == {1: 5, 2: 2}
    user.press_keys("Shift+H")
    assert user.simulation.states.counts() == {1: 5}
    user.press_keys("H")
    assert (str(user.simulation.rule), len(user.cells)) == ("B3/S23", 5)


@pytest.mark.parametrize("keys", [(), ("Shift+L",)])
def test_click_toggles_cell_under_pointer_on_hexagonal_grid(open_window, keys):
    user = open_window(Simulation(States({(0, 0): 1, (4, 4): 1}), "B2/S34H"))
    user.press_keys(*keys)
    position = user.get_cell_position((1, 3)) + QPoint(3, 0)  # Avoid the edge between hexagons.
    user.click_cell(position)
    assert len(user.cells) == 3
    pixel_colour = user.canvas.viewport().grab().toImage().pixelColor(position)
    assert pixel_colour == QColor(user.canvas.theme.cell_colour)
