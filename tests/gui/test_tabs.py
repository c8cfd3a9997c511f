"""Tabs, session restore, the command palette, bookmarks and the library tree."""

import shutil

from helpers import GLIDER, translate_cells
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QTabBar

from sparse_life import Pattern, Simulation, load, save
from sparse_life.gui.dialogs.help_browser import HelpDialog


def get_tab_titles(user):
    return [tab.view.snapshot.title for tab in user.workspace.tabs]


def test_tabs_have_separate_undo_stacks_and_share_clipboard(open_window):
    user = open_window(GLIDER)
    user.press_keys("Ctrl+A", "Ctrl+C", "Ctrl+T", "Ctrl+V")
    user.click_cell((11, 21))
    assert user.cells == translate_cells(GLIDER, 10, 20)
    user.press_keys("Ctrl+Tab", "Ctrl+Z")
    assert (user.cells, get_tab_titles(user)) == (GLIDER, ["board.mc", "*Untitled"])
    user.press_keys("Space")
    user.wait_for_generation(1)
    user.press_keys("Ctrl+D", "Shift+Space")
    user.wait_for_generation(0)
    assert [tab.view.snapshot.simulation.generation for tab in user.workspace.tabs] == [1, 0, 0]
    user.press_keys("Ctrl+W")
    user.click_widget(user.window.tab_strip.tab_bar.tabButton(1, QTabBar.ButtonPosition.RightSide))
    user.click_dialog_button("Discard")
    assert get_tab_titles(user) == ["board.mc"]


def test_quit_prompts_for_each_modified_tab(open_window, tmp_path):
    user = open_window(GLIDER)
    user.click_cell((5, 5))
    user.press_keys("Ctrl+T")
    user.click_cell((1, 1))
    user.press_keys("Ctrl+Q")
    user.wait_until(QApplication.activeModalWidget)
    user.click_dialog_button("Save")
    user.wait_until(QApplication.activeModalWidget)
    user.click_dialog_button("Discard")
    user.wait_until(lambda: not user.window.isVisible())
    assert load(tmp_path / "board.mc").population == 6
    assert get_tab_titles(open_window()) == ["board.mc"]


def test_crash_recovery_restores_tabs_views_and_timelines(open_window, tmp_path):
    user = open_window(Simulation(Pattern.soup(20, 20, seed=1), chance=0.9, seed=1))
    boards = []
    for generation, probability_text in enumerate(("0.5", "0.8", "0.7"), 1):
        user.type_text(
            user.window.dock_manager.probability_panel.birth_row.value_field, probability_text
        )
        if generation == 3:
            user.click_cell((15, 15))
        boards.append(user.simulation)
        user.press_keys("Space")
        user.wait_for_generation(generation)
    assert user.window.timeline_bar.slider.event_markers == {(1, False), (2, True)}
    user.press_keys("[", "Ctrl+B")
    user.submit_form("Here")
    final_simulation = user.simulation
    expected_bookmark = user.workspace.view.create_bookmark()
    user.workspace.open_tab(load("acorn"))
    user.wait_until_idle()

    def read_tab_metadata():
        return "".join(path.read_text() for path in tmp_path.glob("recovery/*/tab.json"))

    user.wait_until(
        lambda: (
            '"position": 1' in read_tab_metadata() and '"is_in_front": false' in read_tab_metadata()
        )
    )
    for directory in list((tmp_path / "recovery").iterdir()):
        shutil.copytree(directory, f"{directory}-left", ignore=shutil.ignore_patterns("lock"))

    restarted_user = open_window()
    restarted_user.wait_until(lambda: get_tab_titles(restarted_user) == ["*board.mc", "Acorn"])
    assert restarted_user.simulation == load("acorn")
    restarted_user.press_keys("Ctrl+Tab")
    view = restarted_user.workspace.view
    assert (restarted_user.simulation, view.create_bookmark(), view.bookmarks[0].name) == (
        final_simulation,
        expected_bookmark,
        "Here",
    )
    for board in reversed(boards):
        restarted_user.press_keys("Shift+Space")
        restarted_user.wait_for_generation(board.generation)
        assert restarted_user.simulation == board


def click_button(user, label):
    user.wait_until(QApplication.activeModalWidget)
    buttons = QApplication.activeModalWidget().buttons()
    QTest.mouseClick(
        next(button for button in buttons if label in button.text()), Qt.MouseButton.LeftButton
    )
    user.activate_window()


def test_quit_can_keep_all_tabs_or_save_last_edit(open_window, tmp_path):
    user = open_window(GLIDER)
    user.press_keys("Space")
    user.wait_for_generation(1)
    user.click_cell((9, 9))
    edited_simulation = user.simulation
    user.press_keys("Space")
    user.wait_for_generation(2)
    user.press_keys("Ctrl+D", "Ctrl+Q")
    click_button(user, "Keep All")
    user.wait_until(lambda: not user.window.isVisible())
    restarted_user = open_window()
    restarted_user.wait_until(
        lambda: get_tab_titles(restarted_user) == ["*board.mc", "*board copy"]
    )
    restarted_user.press_keys("Ctrl+W")
    click_button(restarted_user, "Last Edited")
    restarted_user.wait_until(QApplication.activeModalWidget)
    restarted_user.choose_file(tmp_path / "edited.rle")
    assert load(tmp_path / "edited.rle") == edited_simulation


def test_command_palette_runs_command_and_rebinds_shortcut(open_window):
    user = open_window(GLIDER)
    user.press_keys("Ctrl+P")
    palette = QApplication.activeModalWidget()
    user.type_text(palette.search_field, "next gen", enter=False)
    palette.shortcut_field.setKeySequence(QKeySequence("F"))
    assert "Fit the Pattern no longer has it" in palette.status_label.text()
    user.type_text(palette.search_field, "next gen")
    user.wait_for_generation(1)
    user.close_window()
    restarted_user = open_window("glider")
    restarted_user.press_keys("F")
    restarted_user.wait_for_generation(1)


def test_default_layout_has_two_docks_and_f9_toggles_docks(open_window):
    user = open_window()

    def get_visible_docks():
        return {name for name, dock in user.window.dock_manager.docks.items() if dock.isVisible()}

    assert get_visible_docks() == {"Probability", "Welcome"}
    assert user.canvas.width() > 0.75 * user.window.width()
    user.click_widget(user.window.dock_manager.welcome_panel.help_button)
    help_dialog = user.window.findChild(HelpDialog)
    assert "Build a circuit" in help_dialog.text_browser.toPlainText()
    help_dialog.close()
    user.activate_window()
    user.press_keys("F6", "F9")
    assert get_visible_docks() == set()
    user.press_keys("F9")
    assert get_visible_docks() == {"Probability", "Future"}


def test_offscreen_indicator_is_drawn_and_bookmark_restores_view(open_window):
    user = open_window(GLIDER)
    user.press_keys("Ctrl+B")
    user.submit_form("Home & dry")
    user.workspace.view.centre_on_cell(-(10**30), 0)
    edge_position = QPoint(user.canvas.width() - 22, user.canvas.height() // 2)
    assert (
        user.canvas.grab().toImage().pixelColor(edge_position).name()
        == user.canvas.theme.accent_colour
    )
    user.window.bookmarks_menu.aboutToShow.emit()
    user.window.bookmarks_menu.actions()[0].trigger()
    assert user.is_drawn_alive((1, 0))


def test_library_tree_groups_formats_of_one_pattern(open_window, tmp_path):
    (tmp_path / "own" / "ships").mkdir(parents=True)
    for name in "a.rle", "a.cells":
        save(Simulation(Pattern(GLIDER), name="Mine"), tmp_path / "own/ships" / name)
    user = open_window()
    library = user.window.dock_manager.library_panel
    user.press_keys("Ctrl+F")
    library.add_directory(tmp_path / "own")

    def click_row(row_index):
        position = library.list_view.visualRect(library.model.index(row_index)).center()
        QTest.mouseClick(library.list_view.viewport(), Qt.MouseButton.LeftButton, pos=position)
        return [(row.item.name, row.depth) for row in library.model.rows]

    user.wait_until(
        lambda: (
            library.model.rows
            and library.model.rows[1:]
            and library.model.rows[1].item.name == "ships"
        )
    )
    assert click_row(2)[:3] == [("own", 0), ("ships", 1), ("Bundled", 0)]
    assert click_row(1)[1:3] == [("ships", 1), ("Mine", 2)]
    click_row(2)
    assert library.source_label.text().endswith("a.rle, and a.cells")
    user.click_widget(library.new_tab_button)
    assert (get_tab_titles(user)[1], user.cells) == ("a.rle", GLIDER)


def test_long_rulestring_is_fully_visible(open_window):
    rule = (
        "MAP"
        + "ARYWfhZofugWaH7oaIDogBZofuhogOiAaIDogIAAgAAWaH7oaIDogGiA6ICAAIAAaIDogIAAgACAAIAAAAAAAQ"
    )
    label = open_window(Simulation(Pattern(GLIDER), rule)).window.tab_strip.rule_label
    assert label.text().replace("\N{ZERO WIDTH SPACE}", "").endswith(rule)
    assert label.height() >= label.heightForWidth(label.width())
