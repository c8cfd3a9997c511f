"""Construction tools: moving and rewinding parts, the lookahead, objects and the console."""

import numpy as np
import pytest
from helpers import GLIDER, parse_cells, translate_cells
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from sparse_life import Pattern, Simulation, census, load, loads
from sparse_life.editor.operations.edits import StrokeEdit
from sparse_life.geometry import Box

BLOCK = parse_cells("OO OO")
BLINKER = parse_cells("OOO")
RIGHT_BUTTON = Qt.MouseButton.RightButton


def move_pointer_to(user, cell):
    QTest.mouseMove(user.canvas.viewport(), user.get_cell_position(cell))


@pytest.mark.parametrize(("step_text", "step"), [("30", 30), ("35,328", 35_328), ("46 at 4/s", 46)])
def test_speed_box_accepts_any_step_size(open_window, step_text, step):
    user = open_window(GLIDER)
    user.type_text(user.window.speed_box, step_text)
    user.press_keys("Tab")
    user.wait_for_generation(step)
    user.type_text(user.window.speed_box, "fast")
    user.wait_until(lambda: "not changed" in user.notification_text)
    assert f"{step:,}" in user.window.speed_box.text()


def test_selection_is_translated_advanced_and_rewound(open_window):
    blinker_cells = translate_cells(BLINKER, 9, 0)
    user = open_window(GLIDER | blinker_cells)
    user.press_keys("F4")
    user.click_cell((1, 0))
    user.press_keys("Ctrl+Shift+M")
    user.submit_form("0", "-7")
    user.press_keys("Ctrl+.")
    user.submit_form("-9")
    user.press_keys(".", ",", ".")
    assert user.cells == translate_cells(GLIDER, -2, -9) | blinker_cells
    user.press_keys("Ctrl+Shift+Space")
    assert user.cells == translate_cells(GLIDER, -2, -9) | parse_cells("O O O", 10, -1)
    user.press_keys("Esc", "F2")
    user.drag_mouse((3, 3), (4, 3))
    user.press_keys("Ctrl+A", ",")
    assert "can be rewound" in user.notification_text


def test_floating_paste_is_nudged_shows_overlap_and_has_context_menu(open_window):
    user = open_window(BLOCK)
    user.press_keys("Ctrl+A", "Ctrl+C", "Ctrl+V")
    move_pointer_to(user, (1, 1))
    user.press_keys("Shift+Right")
    assert user.has_colour(user.canvas.theme.overlap_colour, (1, 1))
    assert user.has_colour(user.canvas.theme.paste_colour, (2, 1))
    user.click_cell((1, 1), button=RIGHT_BUTTON)
    menu = QApplication.activePopupWidget()
    assert user.window.action_registry["rewind"] in menu.actions()
    menu.close()
    user.click_cell((1, 1))
    assert user.cells == BLOCK | translate_cells(BLOCK, 1, 0)


def test_symmetric_fill_and_reset_to_last_edit(open_window):
    user = open_window(set())
    user.press_keys("Space")
    user.wait_for_generation(1)
    user.press_keys("Ctrl+5")
    QApplication.activeModalWidget().input_widgets[-1].setCurrentText("Quarter turn")
    user.submit_form("9x8")
    assert "needs a square" in QApplication.activeModalWidget().error_label.text()
    user.submit_form("9x9")
    filled_simulation = user.simulation
    cells = filled_simulation.pattern.to_array()
    assert np.array_equal(cells, np.rot90(cells))
    user.press_keys("Space", "Space")
    user.wait_for_generation(3)
    user.press_keys("Ctrl+Shift+R")
    user.wait_until(lambda: user.simulation == filled_simulation)


def test_forum_copy_preserves_seeded_evolution(open_window):
    board = (
        load("marked-gun").replace(chance=0.9, seed=5, comments=["ends with [/code]"]).advance(9)
    )
    open_window(board).press_keys("Ctrl+Shift+C")
    text = QApplication.clipboard().text()
    assert text.startswith("[code]")
    assert text.count("[/code]") == 1
    assert loads(text).advance(20).states == board.advance(20).states


def test_gif_export_uses_theme_and_frame_rate(open_window, tmp_path):
    user = open_window(GLIDER)
    user.press_keys("Ctrl+Shift+E")
    user.submit_form("200x200", "4", "1", "5")
    user.wait_until(QApplication.activeModalWidget)
    user.choose_file(tmp_path / "a.gif")
    with Image.open(tmp_path / "a.gif") as image:
        assert image.info["duration"] == 200
        assert image.convert("RGB").getpixel((2, 2)) == user.canvas.theme.colour_scheme.background


def test_lookahead_reports_effect_of_floating_eater(open_window):
    user = open_window(GLIDER)
    panel = user.window.dock_manager.lookahead_panel
    user.press_keys("F6")
    user.wait_until(lambda: "moves things on" in panel.caption_label.text())
    user.press_keys("Ctrl+F")
    # The library is scanned on a background thread.
    user.wait_until(lambda: user.window.dock_manager.library_panel.model.library_items)
    user.type_text(user.window.dock_manager.library_panel.search_field, "eater")
    move_pointer_to(user, (-5, 8))
    user.wait_until(
        lambda: panel.caption_label.text() == "At generation 1,000: the stamp adds an eater 1."
    )
    user.wait_until(lambda: user.canvas.lanes)
    move_pointer_to(user, (8, 8))
    user.wait_until(
        lambda: panel.caption_label.text().endswith("adds an eater 1; removes a glider going SE.")
    )
    user.click_cell((8, 8))
    user.drag_mouse((-5, 0), (-5, 0), release=False)
    user.wait_until(lambda: "nothing changes" in panel.caption_label.text())
    user.press_keys("Esc")
    user.click_widget(panel.settled_checkbox)
    user.wait_until(lambda: panel.caption_label.text().startswith("Settled by"))
    assert panel.lookahead_view.lookahead.simulation.population == 7
    user.type_text(user.window.dock_manager.probability_panel.birth_row.value_field, "0.9")
    user.wait_until(lambda: panel.lookahead_view.lookahead.occupancy_map)


def test_objects_panel_lists_selects_finds_and_replaces_objects(open_window):
    blocks = translate_cells(BLOCK, 8, 0) | translate_cells(BLOCK, 8, 6)
    user = open_window(GLIDER | blocks)
    panel = user.window.dock_manager.objects_panel
    hover_controller = user.window.dock_manager.hover_controller
    user.press_keys("F7")
    user.wait_until(lambda: panel.object_list.topLevelItemCount() == 2)
    move_pointer_to(user, (2, 2))
    assert hover_controller.hover_label.text() == "Glider going SE, period 4, xq4_153"
    user.wait_until(lambda: user.canvas.highlighted_lanes)
    assert user.canvas.highlighted_lanes[0].displacement == (1, 1)
    position = panel.object_list.visualItemRect(panel.object_list.topLevelItem(0)).center()
    QTest.mouseClick(panel.object_list.viewport(), Qt.MouseButton.LeftButton, pos=position)
    user.wait_until_idle()
    assert user.has_colour(user.canvas.theme.overlap_colour, (8, 0))
    user.click_widget(panel.select_button)
    assert user.snapshot.floating_selection.clip.pattern.cells() == blocks
    user.press_keys("Esc", "F4")
    user.click_cell((0, 6))
    user.click_cell((8, 0))
    user.click_widget(panel.find_button)
    assert user.notification_text.startswith("2 copies")
    QApplication.clipboard().setText("3o!")
    user.click_widget(panel.replace_button)
    assert user.cells == GLIDER | translate_cells(BLINKER, 8, 0) | translate_cells(BLINKER, 8, 6)


def test_collision_gallery_filters_and_pastes_pond(open_window):
    user = open_window(set())
    panel = user.window.dock_manager.finder_panel
    user.press_keys("F8")
    user.wait_until(lambda: panel.gallery.count() == 71)
    user.type_text(panel.filter_field, "pond")
    user.click_cell((0, 0))
    assert (user.simulation.population, census(user.simulation).objects) == (10, {"xs8_6996": 1})


def find_first_difference(first, second):
    while first.pattern == second.pattern:
        first, second = (simulation.advance(engine="sets") for simulation in (first, second))
    return first.generation, first.pattern ^ second.pattern


def run_divergence_search(user):
    user.press_keys("Ctrl+Shift+B")
    QApplication.activeModalWidget().accept()
    user.activate_window()
    return user.simulation.generation, user.workspace.view.highlight


def test_divergence_search_finds_first_noise_event(open_window):
    noisy_simulation = load("gosper-gun").replace(chance=0.999, seed=3)
    assert run_divergence_search(open_window(noisy_simulation)) == find_first_difference(
        noisy_simulation, noisy_simulation.replace(chance=1)
    )


def test_divergence_search_compares_variant_and_selection(open_window):
    block = translate_cells(BLOCK, 8, 9)
    user = open_window(GLIDER)
    user.press_keys("Ctrl+D")
    user.drag_mouse((8, 9), (9, 9), (9, 10), (8, 10))
    glider = Simulation(Pattern(GLIDER))
    glider_and_block = Simulation(Pattern(GLIDER | block))
    pattern_pairs = [
        (glider.advance(generation).pattern, glider_and_block.advance(generation).pattern)
        for generation in range(60)
    ]
    interaction_generation = next(
        generation
        for generation, (glider_pattern, combined_pattern) in enumerate(pattern_pairs)
        if glider_pattern | Pattern(block) != combined_pattern
    )
    assert run_divergence_search(user)[0] == interaction_generation
    user.press_keys("Ctrl+R", "F4")
    user.click_cell((8, 9))
    last_intact_generation = max(
        generation
        for generation, (_, combined_pattern) in enumerate(pattern_pairs)
        if not Pattern(block) - combined_pattern
    )
    assert run_divergence_search(user)[0] == last_intact_generation + 1


def test_console_and_script_files_modify_board(open_window, tmp_path):
    user = open_window(GLIDER)
    console = user.window.dock_manager.console_panel
    user.press_keys("F12")
    user.wait_until(lambda: console.repl_widget)

    def wait_for_output(text):
        user.wait_until(lambda: text in console.repl_widget.output.toPlainText())

    for line in (
        "for x in 10, 20:",
        "    board.paste('block', x)",
        "",
        "6 * 7, board.pattern.population",
    ):
        user.type_text(console.repl_widget.input, line)
    wait_for_output("(42, 13)")
    user.type_text(console.repl_widget.input, "board.pattern = Pattern(); 1 / 0")
    wait_for_output("ZeroDivisionError")
    assert not user.cells
    user.press_keys("Ctrl+Z", "Ctrl+Z")
    assert user.cells == GLIDER

    (tmp_path / "a.py").write_text("board.advance(4)\nview.centre = 7, 8\nopen_tab(documents[0])\n")
    user.workspace.execute_command("script")
    user.choose_file(tmp_path / "a.py")
    first_view = user.workspace.tabs[0].view
    assert (first_view.snapshot.simulation.generation, first_view.camera.centre, user.cells) == (
        4,
        (7, 8),
        GLIDER,
    )

    infinite_loop_source = (
        "board.advance(); print(7777)\nwhile True:\n  try: pass\n  except Exception: pass\n"
    )
    (tmp_path / "b.py").write_text(infinite_loop_source)
    user.window.run_script(tmp_path / "b.py")
    wait_for_output("7777")
    user.press_keys("Esc")
    wait_for_output("Stopped")
    assert user.simulation.generation == 1


def test_divergence_search_defaults_to_original_of_duplicate_tab(open_window):
    user = open_window("block")
    user.workspace.open_tab(Simulation(Pattern(GLIDER | translate_cells(GLIDER, 0, 40))))
    user.workspace.open_tab(load("acorn"))
    user.press_keys("Ctrl+Shift+Tab", "Ctrl+D")
    user.workspace.submit_action(StrokeEdit([(8, 8), (9, 8), (8, 9), (9, 9)], 1).apply)
    user.press_keys("Ctrl+Shift+B")
    assert QApplication.activeModalWidget().input_widgets[0].currentText() == "The tab Untitled"
    QApplication.activeModalWidget().accept()
    user.activate_window()
    assert "It breaks at generation" in user.notification_text
    assert user.snapshot.title == "*Untitled copy"


def test_rule_commands_focus_rule_field(open_window):
    user = open_window(GLIDER)
    field = user.window.dock_manager.pattern_panel.rule_field
    user.press_keys("Ctrl+I")
    assert QApplication.focusWidget() is field
    user.press_keys("Esc")
    user.click_widget(user.window.tab_strip.rule_label)
    assert (QApplication.focusWidget(), field.selectedText()) == (field, "B3/S23")
    user.press_keys("Esc", "Ctrl+P")
    user.type_text(QApplication.activeModalWidget().search_field, "rule")
    user.activate_window()
    assert QApplication.focusWidget() is field


def test_forum_copy_of_selection_omits_file_comments(open_window):
    user = open_window(
        Simulation(Pattern(GLIDER | {(9, 9)}), name="All", comments=["Of the whole"])
    )
    user.workspace.submit_action(lambda editor: editor.set_selection(Box(0, 0, 3, 3)))
    user.press_keys("Ctrl+Shift+C")
    text = "[code]\nx = 3, y = 3, rule = B3/S23\nbo$2bo$3o!\n[/code]\n"
    assert QApplication.clipboard().text() == text


def test_click_without_prior_mouse_move_pastes_at_pointer(open_window):
    user = open_window(GLIDER)
    user.press_keys("Ctrl+A", "Ctrl+X")
    user.workspace.view.pointer_pixel = None  # as after a dialog
    user.press_keys("Ctrl+V")
    QTest.mouseClick(
        user.canvas.viewport(), Qt.MouseButton.LeftButton, pos=user.get_cell_position((6, 4))
    )
    user.wait_until_idle()
    assert user.cells == translate_cells(GLIDER, 5, 3)


def test_comments_display_as_paragraphs_and_edit_as_lines(open_window):
    lines = ["A long line of prose that has been broken at some width by", "its author.", "Second"]
    user = open_window(Simulation(Pattern(GLIDER), comments=lines))
    comments_field = user.window.dock_manager.pattern_panel.comments_field
    assert comments_field.toPlainText() == f"{lines[0]} {lines[1]}\nSecond"
    user.show_parent_dock(comments_field)
    comments_field.setFocus()
    QTest.keyClicks(comments_field, ">")
    user.press_keys("Esc")
    assert user.simulation.comments == (f">{lines[0]}", *lines[1:])


def test_long_apgcode_is_truncated_and_copyable(open_window):
    user = open_window("pulsar")
    user.workspace.submit_action(StrokeEdit([(x, y) for x in (70, 71) for y in (70, 71)], 1).apply)
    user.press_keys("I")
    assert "…" in user.notification_text
    user.click_widget(user.window.notifications.notification_banner.button)
    assert loads(QApplication.clipboard().text()).population in (52, 60, 76)
