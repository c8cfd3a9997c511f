"""Lanes, snapping and the Finder dock."""

import re

import pytest
from helpers import GLIDER, parse_cells, translate_cells
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication

from sparse_life import Pattern, census, find, identify, load
from sparse_life.editor.operations import paste
from sparse_life.editor.operations.edits import SnappedPasteEdit
from sparse_life.geometry import Box

SHIFT_MODIFIER = Qt.KeyboardModifier.ShiftModifier
CONTROL_MODIFIER = Qt.KeyboardModifier.ControlModifier
NO_MODIFIER = Qt.KeyboardModifier.NoModifier


def begin_paste(user, pattern_name, view_box=Box(-60, -60, 240, 240)):  # noqa: B008
    user.workspace.view.fit_camera(view_box)
    user.workspace.submit_action(lambda editor: paste.begin_file_paste(editor, pattern_name))
    user.wait_until_idle()
    return user


def snap_to_cell(user, cell, expected_hint):
    """Move the pointer to `cell`, and cycle orientations until the hint has `expected_hint`."""
    position = QPointF(user.get_cell_position(cell))
    no_button = Qt.MouseButton.NoButton
    move_event = QMouseEvent(
        QEvent.Type.MouseMove, position, position, no_button, no_button, NO_MODIFIER
    )
    QApplication.sendEvent(user.canvas.viewport(), move_event)  # QTest would reuse stale modifiers.
    hint_cache = user.window.dock_manager.guide_controller._hint_cache
    for _ in range(4):
        user.wait_until(
            lambda: isinstance(user.canvas.mouse_controller.paste_edit, SnappedPasteEdit)
        )
        user.wait_until(
            lambda: hint_cache._cached_key == user.canvas.mouse_controller.paste_edit.snap
        )
        if expected_hint in user.canvas.hint_text:
            return
        user.press_keys("O")
    raise AssertionError(user.canvas.hint_text)


def test_four_snarks_snap_into_loop_and_hint_shows_period(open_window):
    user = begin_paste(open_window(GLIDER), "snark")
    for expected_hint in "flies on SW", "flies on NW", "flies on NE", "loop of period":
        user.wait_until(lambda: user.canvas.lanes)
        lane = next(lane for lane in user.canvas.lanes if lane.period_count is None)
        step_count = 70 if expected_hint == "flies on NE" else 40
        cell = [
            coordinate + step_count * step
            for coordinate, step in zip(lane.edges[0], lane.displacement, strict=True)
        ]
        if "loop" in expected_hint:  # The last snark is on the initial glider's diagonal.
            cell = [sum(lane.edges[0]) // 2] * 2
        snap_to_cell(user, tuple(cell), expected_hint)
        hint_text = user.canvas.hint_text
        user.click_cell(tuple(cell), modifier=SHIFT_MODIFIER)
    identity = identify(user.simulation)
    assert (identity.kind, hint_text) == ("oscillator", f"A loop of period {identity.period}")
    assert user.simulation.population == 5 + 4 * (load("snark").population - 5)


def test_eater_snaps_to_stream_and_control_key_disables_snap(open_window):
    user = begin_paste(open_window(load("gosper-gun").advance(300)), "eater")
    snap_to_cell(user, (55, 38), "is eaten")
    user.click_cell((55, 38))
    advanced_simulation = user.simulation.advance(3000)
    assert advanced_simulation.population == advanced_simulation.advance(3000).population
    user = begin_paste(open_window(GLIDER), "snark")
    snap_to_cell(user, (60, 60), "flies on")
    user.click_cell((60, 60), modifier=CONTROL_MODIFIER)
    # The snark's file includes a glider.
    assert user.simulation.population == 5 + load("snark").population


def test_conduit_snaps_to_syringe_output_herschel(open_window):
    user = begin_paste(open_window(GLIDER), "syringe")
    snap_to_cell(user, (60, 60), "becomes a signal")
    user.click_cell((60, 60))
    snap_to_cell(begin_paste(user, "l112"), (75, 60), "takes the signal")
    input_generation = user.canvas.mouse_controller.paste_edit.snap.input_generation
    user.click_cell((75, 60))
    assert (
        find(
            load("herschel"), user.simulation.advance(input_generation + 112), isolated=False
        ).count
        == 1
    )


def test_crossing_search_retimes_glider_for_selected_product(open_window):
    second_glider = Pattern(GLIDER).flip_x().translate(70, -9).cells()
    user = open_window(GLIDER | second_glider)
    finder = user.window.dock_manager.finder_panel
    user.press_keys("F4")
    user.click_cell((1, 0))
    user.wait_until(lambda: "misses" in user.canvas.hint_text)
    user.press_keys("C")
    user.wait_until(lambda: finder.gallery.count() > 20)
    user.type_text(finder.filter_field, "pond")
    assert census(user.simulation).objects == {"xs8_6996": 1}
    user.wait_until(lambda: "makes 1 pond" in user.canvas.hint_text)
    assert second_glider < user.cells


@pytest.mark.parametrize("y_offset", [0, 3, 10])
def test_crossing_search_retimes_guns_to_annihilate_streams(open_window, y_offset):
    gun = load("gosper-gun").pattern
    second_gun = gun.flip_x().translate(150, y_offset)
    user = open_window((gun | second_gun).cells())
    finder = user.window.dock_manager.finder_panel
    user.workspace.submit_action(lambda editor: editor.set_selection(second_gun.bounds))
    user.wait_until_idle()
    user.press_keys("C")
    user.wait_until(lambda: finder.gallery.count() > 10)
    user.type_text(finder.filter_field, "nothing")
    assert user.simulation.advance(900).population == user.simulation.advance(9000).population
    finder.filter_field.setText("pond")
    assert "at first" in finder.caption_label.text()


def test_marker_click_selects_placement_and_double_click_applies_it(open_window):
    user = begin_paste(open_window("herschel"), "eater", Box(-30, -30, 60, 60))
    finder = user.window.dock_manager.finder_panel
    initial_cells = user.cells
    user.press_keys("P")
    user.wait_until(lambda: "were tried" in finder.caption_label.text())
    marker_cell = finder._progress_holder[0].results[-1].marker_cell
    user.click_cell(marker_cell)
    selected_result = finder.gallery.selected_result
    assert (user.cells, selected_result.marker_cell) == (initial_cells, marker_cell)
    position = QPointF(user.get_cell_position(marker_cell))
    left_button = Qt.MouseButton.LeftButton
    double_click_event = QMouseEvent(
        QEvent.Type.MouseButtonDblClick, position, position, left_button, left_button, NO_MODIFIER
    )
    QApplication.sendEvent(user.canvas.viewport(), double_click_event)
    user.wait_until_idle()
    assert user.cells == initial_cells | selected_result.highlight_cells.cells()


def test_synthesis_is_rejected_if_cells_obstruct_gliders(open_window):
    pond = load("pond").pattern
    block_positions = [(x, y) for x in range(-60, 60, 5) for y in (-30, 30)]
    obstacle_cells = {
        (x + dx, y + dy) for x, y in block_positions for dx in (0, 1) for dy in (0, 1)
    }
    user = open_window(pond.cells() | obstacle_cells)
    finder = user.window.dock_manager.finder_panel
    initial_cells = user.cells
    user.workspace.submit_action(lambda editor: editor.set_selection(pond.bounds))
    user.wait_until_idle()
    user.press_keys("G")
    user.wait_until(finder.gallery.count)
    user.type_text(finder.current_form.rewind_field, "200", enter=False)
    user.click_widget(finder.apply_button)
    assert "in the way" in user.notification_text
    assert user.cells == initial_cells


def test_placement_shortcut_finds_and_applies_catalyst(open_window):
    user = begin_paste(open_window("herschel"), "eater")
    finder = user.window.dock_manager.finder_panel
    user.press_keys("P")
    user.wait_until(lambda: "were tried" in finder.caption_label.text())
    assert user.workspace.view.highlight.population == 7
    user.click_widget(finder.apply_button)
    finder.gallery.setCurrentRow(1)
    user.click_widget(finder.apply_button)
    eater = user.simulation.pattern - load("herschel").pattern
    assert (eater.population, user.snapshot.selection) == (7, None)
    assert not eater - user.simulation.advance(5000).pattern


def test_synthesis_replaces_selection_with_gliders(open_window):
    user = open_window("pond")
    finder = user.window.dock_manager.finder_panel
    pond = user.cells
    user.press_keys("Ctrl+A", "G")
    user.wait_until(finder.gallery.count)
    user.type_text(finder.current_form.rewind_field, "100", enter=False)
    user.click_widget(finder.apply_button)
    assert (user.simulation.population, user.simulation.advance(400).pattern.cells()) == (10, pond)
    assert user.simulation.advance(90).population == 10


def test_rewind_key_inverts_advance_key_for_any_selection(open_window):
    user = open_window("acorn")
    initial_cells = user.cells
    user.press_keys("Ctrl+A", ".", ".", ".", ",", ",", ",")
    assert user.cells == initial_cells


def test_step_back_from_start_offers_predecessor_search(open_window):
    user = open_window("acorn")
    finder = user.window.dock_manager.finder_panel
    initial_cells = user.cells
    user.press_keys("Shift+Space")
    user.click_widget(user.window.notifications.notification_banner.button)
    user.wait_until(finder.gallery.count)
    user.click_widget(finder.current_form.next_solution_button)
    user.wait_until(lambda: finder.gallery.count() == 2)
    user.click_widget(finder.apply_button)
    assert "one possible past" in user.notification_text
    assert user.simulation.advance().pattern.cells() == initial_cells


def test_solver_stabilises_selection_and_fills_unknown_cells(open_window):
    table = parse_cells("OOOO O..O")
    user = open_window(table)
    finder = user.window.dock_manager.finder_panel
    user.press_keys("Ctrl+A", "Shift+S")
    user.wait_until(finder.gallery.count)
    user.click_widget(finder.apply_button)
    assert table < user.cells == user.simulation.advance().pattern.cells()
    user.press_keys("Ctrl+T")
    user.workspace.execute_command("unknown cells")
    assert not finder.current_form.widen_checkbox.isChecked()
    user.click_widget(finder.current_form.paint_button)
    user.drag_mouse((0, 0), (2, 0), (2, 1), (0, 1), (0, 2), (2, 2))
    user.type_text(finder.current_form.period_field, "2")
    user.wait_until(lambda: "3 cells" in finder.caption_label.text())


def test_esc_stops_soup_search_and_keeps_results(open_window):
    user = open_window(set())
    finder = user.window.dock_manager.finder_panel
    user.workspace.execute_command("soups")
    user.type_text(finder.current_form.soup_count_field, "1e9")
    user.wait_until(finder.gallery.count)
    user.press_keys("Esc")
    assert re.match(r"Stopped\. .* in [\d,]+ soups", finder.caption_label.text())
    apgcode = finder.gallery.selected_result.search_text
    user.click_widget(finder.apply_button)
    user.wait_until_idle()
    assert apgcode in census(user.simulation).objects


def test_probability_dock_estimates_selection_lifetime(open_window):
    user = open_window(GLIDER | translate_cells(parse_cells("OOO"), 20, 0))
    panel = user.window.dock_manager.probability_panel
    user.workspace.submit_action(lambda editor: editor.set_selection(Box(0, 0, 3, 3)))
    user.type_text(panel.birth_row.value_field, "1-1e-6")
    user.wait_until(
        lambda: (
            "spaceship should last about 250,000 generations"
            in panel.lifetime_widget.estimate_label.text()
        )
    )
    assert panel.birth_row.value_field.text() == "1-1e-6"
    user.click_widget(panel.lifetime_widget.fragility_button)
    user.wait_until(lambda: "16 of the 16" in user.notification_text)
    assert user.workspace.view.highlight
    panel.birth_row.slider.setValue(panel.birth_row.slider.maximum() - 30)
    user.wait_until_idle()
    assert user.simulation.chance.birth == 0.999999999999
