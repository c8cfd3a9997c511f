"""Snapping before the guide is computed, and the state that the Finder restores."""

import pytest
from helpers import GLIDER, parse_cells
from PySide6.QtCore import Qt

from sparse_life import Pattern, Rule, census, load
from sparse_life.editor.operations import parameters, paste
from sparse_life.geometry import Box
from sparse_life.gui.canvas.hover_controller import HoverController
from sparse_life.gui.docks.finder import forms

TABLE = parse_cells("OOOO O..O")


def test_click_snaps_before_guide_is_computed(open_window, monkeypatch):
    # Disable the background computation of the guide.
    monkeypatch.setattr(HoverController, "_request_index", lambda self: None)
    user = open_window(GLIDER)
    user.workspace.view.fit_camera(Box(-60, -60, 240, 240))
    user.workspace.submit_action(lambda editor: paste.begin_file_paste(editor, "snark"))
    user.wait_until_idle()
    user.click_cell((60, 60), modifier=Qt.KeyboardModifier.ShiftModifier)
    snark = user.simulation.pattern - Pattern(GLIDER)
    assert snark.population == load("snark").population - 5
    assert census(user.simulation.advance(1000).pattern ^ snark).objects == {"xq4_153": 1}
    user.click_cell((150, -50))  # Outside the snap distance of every lane.
    assert user.simulation.population == 2 * load("snark").population
    assert not user.snapshot.floating_clip


def test_stabilise_leaves_unknown_cells_form_unchanged(open_window):
    user = open_window(TABLE)
    finder = user.window.dock_manager.finder_panel
    form = finder.select_form(forms.UnknownCellsForm)
    form.period_field.setText("3")
    user.press_keys("Ctrl+A", "Shift+S")
    user.wait_until(finder.gallery.count)
    assert (form.widen_checkbox.isChecked(), form.period_field.text()) == (False, "3")


def paint_unknown_cells(user):
    user.workspace.execute_command("unknown cells")
    finder = user.window.dock_manager.finder_panel
    user.click_widget(finder.current_form.paint_button)
    user.drag_mouse((0, 0), (2, 0), (2, 1), (0, 1), (0, 2), (2, 2))
    return finder


@pytest.mark.parametrize("had_history", [False, True])
def test_applying_solution_restores_rule(open_window, had_history):
    user = open_window(set())
    if had_history:
        user.workspace.submit_action(parameters.toggle_history_rule)
        user.wait_until_idle()
    rule = user.simulation.rule
    finder = paint_unknown_cells(user)
    painted_simulation = user.simulation
    user.type_text(finder.current_form.period_field, "2")
    user.wait_until(finder.gallery.count)
    user.click_widget(finder.apply_button)
    assert (user.simulation.rule, user.simulation.population) == (rule, 3)
    user.press_keys("Ctrl+Z")
    assert user.simulation == painted_simulation


def test_stop_painting_restores_rule_and_tool(open_window):
    user = open_window(set())
    user.press_keys("F4")
    options = user.workspace.options
    finder = paint_unknown_cells(user)
    user.click_widget(finder.current_form.paint_button)
    assert (user.simulation.rule, user.workspace.options) == (Rule(), options)


@pytest.mark.parametrize("has_painted", [False, True])
def test_form_switch_disables_history_unless_cells_are_painted(open_window, has_painted):
    user = open_window(set())
    finder = paint_unknown_cells(user)
    if not has_painted:
        user.press_keys("Ctrl+Z")
    finder.select_form(forms.SoupsForm)
    user.wait_until_idle()
    assert user.simulation.rule.transition.has_markings == has_painted


def test_search_results_are_listed_per_tab(open_window):
    user = open_window(TABLE)
    finder = user.window.dock_manager.finder_panel
    user.press_keys("Ctrl+A", "Shift+S")
    user.wait_until(finder.gallery.count)
    first_result = finder.gallery.selected_result
    user.press_keys("Ctrl+T")
    assert (finder.gallery.count(), finder.apply_button.isEnabled()) == (0, False)
    user.press_keys("Ctrl+Shift+Tab")
    assert finder.gallery.selected_result is first_result
    user.press_keys("Ctrl+Tab")
    user.click_widget(finder.current_form.next_solution_button)
    assert "no live cells" in finder.error_label.text()
