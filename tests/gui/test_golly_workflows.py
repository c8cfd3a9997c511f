"""Golly's archives, rules and editing commands in the window."""

import zipfile

import numpy as np
from helpers import GLIDER, parse_cells, translate_cells
from PySide6.QtCore import Qt

from sparse_life import Simulation, States, load
from sparse_life.geometry import Box
from sparse_life.gui.dialogs.forms import FormDialog

RING = parse_cells("OOOOO O...O O.O.O O...O OOOOO")


def execute_commands(user, *commands, selection=None):
    if selection:
        user.workspace.submit_action(lambda editor: editor.set_selection(Box(*selection)))
    for command_name in commands:
        user.workspace.execute_command(command_name)
        user.wait_until_idle()


def test_zip_with_several_patterns_opens_as_library_directory(open_window, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "set.zip", "w") as archive:
        archive.writestr("a.rle", "x = 1, y = 1\no!")
        archive.writestr("more/b.rle", "x = 2, y = 1, rule = Own\n2o!")
        table = "@RULE Own\n@TABLE\nn_states:2\nneighborhood:vonNeumann\nsymmetries:none\n"
        archive.writestr("rules/Own.rule", table)
        archive.writestr("never.py", "raise SystemExit(1)")
    user = open_window(GLIDER)
    library = user.window.dock_manager.library_panel
    user.window.file_controller.open_file(path)
    user.wait_until(
        lambda: any(
            row.item.name == "set.zip" and row.item.file_count for row in library.model.rows[:1]
        )
    )
    assert [row.item.name for row in library.model.rows[:3]] == ["set.zip", "more", "a.rle"]
    user.window.file_controller.open_file(path / "more" / "b.rle")
    user.wait_until_idle()
    assert (str(user.simulation.rule), user.snapshot.path) == ("Own", None)
    assert load(path / "a.rle").population == 1


def test_unknown_rule_is_displayed_and_saved_but_not_run(open_window, tmp_path):
    (path := tmp_path / "odd.rle").write_text("x = 3, y = 1, rule = NoSuchRule\nA.C!")
    user = open_window(path)
    assert "for viewing only" in user.notification_text
    assert "unknown" in user.window.tab_strip.rule_label.rule_text
    user.press_keys("Space")
    user.wait_until(
        lambda: (
            "cannot be run" in user.notification_text and user.window.notifications.is_showing_error
        )
    )
    user.window.file_controller.save_to_path(tmp_path / "again.rle")
    user.wait_until_idle()
    assert (tmp_path / "again.rle").read_text().endswith("rule = NoSuchRule\nA.C!\n")


def test_tile_invert_and_paste_in_place_edit_selection(open_window):
    user = open_window({(1, 1), (2, 2)})
    execute_commands(user, "tile", selection=(0, 0, 5, 3))
    assert user.cells == parse_cells("O.O.O .O.O. O.O.O")
    execute_commands(user, "invert", "cut")
    assert not user.cells
    execute_commands(user, "paste in place")
    assert user.cells == parse_cells(".O.O. O.O.O .O.O.")


def test_flood_fill_and_line_tools_draw_cells(open_window):
    user = open_window(RING)
    execute_commands(user, "fill")
    user.click_cell((1, 1))
    square = {(x, y) for x in range(5) for y in range(5)}
    assert user.cells == square
    user.click_cell((8, 8))
    assert (user.cells, "open" in user.notification_text) == (square, True)
    user.click_cell((0, 0), button=Qt.MouseButton.RightButton)
    execute_commands(user, "line")
    user.drag_mouse((0, 0), (1, 5), (3, 3))
    assert user.cells == {(i, i) for i in range(4)}


def test_disjoint_selections_move_together(open_window):
    user = open_window(GLIDER | translate_cells(GLIDER, 8, 0) | translate_cells(GLIDER, 16, 0))
    execute_commands(user, "select")
    user.click_cell((1, 0))
    user.drag_mouse((15, -1), (19, 3), modifier=Qt.KeyboardModifier.ControlModifier)
    execute_commands(user, "nudge down")
    assert user.cells == translate_cells(GLIDER, 0, 1) | translate_cells(
        GLIDER, 8, 0
    ) | translate_cells(GLIDER, 16, 1)


def test_change_state_replaces_matching_cells(open_window):
    user = open_window(Simulation(States({(0, 0): 1, (1, 0): 3, (2, 0): 1}), "WireWorld"))
    execute_commands(user, "change state")
    dialog = user.window.findChildren(FormDialog)[-1]
    dialog.input_widgets[1].setCurrentIndex(2)
    dialog.accept()
    user.wait_until_idle()
    assert user.simulation.states.counts() == {2: 2, 3: 1}


def test_zoomed_out_render_preserves_state_values():
    array = np.repeat(np.repeat([[1, 2], [3, 0]], 8, 0), 8, 1)
    array[::4, ::4] = 1
    board = Simulation(States.from_array(np.tile(array, (20, 20))), "WireWorld")
    raster = board.states.to_render_source(board.rule.transition).render_region(0, 0, 2, 2, 3)
    assert (raster.pixels.tolist(), raster.has_intensities) == ([[1, 2], [3, 1]], False)
