"""Saving, unsaved-changes prompts, recovery, settings and the pattern library."""

import os
import shutil
import subprocess
import sys
import threading
import warnings
from pathlib import Path

import pytest
from helpers import GLIDER, RELEASE_1, translate_cells
from PySide6.QtCore import QMimeData, QPoint, QPointF, QSettings, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from sparse_life import Pattern, load, save
from sparse_life.gui.dialogs.shortcuts import ShortcutsDialog
from sparse_life.gui.window import MainWindow
from sparse_life.quadtree.store import node_store

LEFT_BUTTON = Qt.MouseButton.LeftButton


def test_save_as_save_and_open_round_trip(open_window, tmp_path):
    user = open_window("glider")
    user.type_text(user.window.dock_manager.pattern_panel.name_field, "Mine")
    user.type_text(
        user.window.dock_manager.pattern_panel.comments_field, "still typing", enter=False
    )
    user.press_keys("Ctrl+S")
    user.choose_file(tmp_path / "mine")
    saved_simulation = load(tmp_path / "mine.rle")
    assert (saved_simulation.name, saved_simulation.comments, saved_simulation.pattern.cells()) == (
        "Mine",
        ("still typing",),
        GLIDER,
    )
    assert user.window.windowTitle() == "mine.rle - Sparse Life"
    user.click_cell((5, 5))
    assert user.window.windowTitle() == "*mine.rle - Sparse Life"
    user.press_keys("Ctrl+S", "Ctrl+N")
    assert user.cells == set()
    user.press_keys("Ctrl+O")
    user.choose_file(tmp_path / "mine.rle")
    assert user.cells == GLIDER | {(5, 5)}


@pytest.mark.parametrize("key", ["Ctrl+N", "Ctrl+Q"])
@pytest.mark.parametrize("choice", ["Save", "Discard", "Cancel"])
def test_unsaved_changes_prompt_applies_choice(open_window, tmp_path, key, choice):
    user = open_window(GLIDER)
    user.click_cell((5, 5))
    user.press_keys(key)
    user.click_dialog_button(choice)
    assert load(tmp_path / "board.mc").population == 5 + (choice == "Save")
    is_board_retained = user.window.isVisible() and user.cells == GLIDER | {(5, 5)}
    assert is_board_retained == (choice == "Cancel")


def test_undo_to_saved_state_suppresses_prompt(open_window):
    user = open_window(GLIDER)
    user.click_cell((5, 5))
    user.press_keys("Ctrl+Z", "Ctrl+N")
    assert (QApplication.activeModalWidget(), user.cells) == (None, set())


def test_failed_save_reports_error_and_keeps_file_and_board(open_window, tmp_path, monkeypatch):
    def raise_disk_full(descriptor):
        raise OSError(28, "No space left on device")

    user = open_window(GLIDER)
    user.window.autosave_service.close()  # Otherwise the autosave failure is reported too.
    user.click_cell((5, 5))
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    user.press_keys("Ctrl+Q")
    user.click_dialog_button("Save")
    assert user.notification_text == "Cannot save board.mc: no space left on device."
    assert user.window.isVisible()
    assert (user.snapshot.is_modified, load(tmp_path / "board.mc").population) == (True, 5)


def drop_file(user, path):
    mime_data = QMimeData()
    mime_data.setUrls([QUrl.fromLocalFile(str(path))])
    event_arguments = (
        Qt.DropAction.CopyAction,
        mime_data,
        LEFT_BUTTON,
        Qt.KeyboardModifier.NoModifier,
    )
    with warnings.catch_warnings(action="ignore"):  # Older PySide6 has only this deprecated form.
        QApplication.sendEvent(user.window, QDragEnterEvent(QPoint(500, 300), *event_arguments))
    QApplication.sendEvent(user.window, QDropEvent(QPointF(500, 300), *event_arguments))
    user.wait_until_idle()


def test_drop_opens_valid_file_and_rejects_malformed_file(open_window, tmp_path):
    user = open_window("acorn")
    (tmp_path / "bad.rle").write_text("x = 3, y = 3\nbo$2b%!")
    drop_file(user, tmp_path / "bad.rle")
    assert "bad.rle: line 2" in user.notification_text
    assert user.simulation == load("acorn")
    save(Pattern(GLIDER), tmp_path / "good.rle")
    drop_file(user, tmp_path / "good.rle")
    assert (user.cells, user.notification_text) == (GLIDER, "")


def test_board_is_recovered_after_process_kill(open_window, tmp_path):
    user = open_window(GLIDER)
    user.type_text(user.window.dock_manager.probability_panel.birth_row.value_field, "0.5")
    user.click_cell((5, 5))
    edited_simulation = user.simulation
    user.press_keys("Space")
    user.wait_for_generation(1)
    recovery_directory = tmp_path / "recovery"
    unsaved_simulation = user.simulation
    user.wait_until(
        lambda: [load(path) for path in recovery_directory.glob("*/now.mc")] == [unsaved_simulation]
    )
    (tab_directory,) = recovery_directory.iterdir()  # Before a second window adds a directory.
    assert open_window().simulation == load("gosper-gun")  # An open window's tabs stay locked.

    # Simulate a killed process: the files remain, with a stale lock.
    shutil.copytree(tab_directory, recovery_directory / "1", ignore=shutil.ignore_patterns("lock"))
    code = "import os; from PySide6.QtCore import QLockFile as L; l = L('lock'); l.lock()"
    subprocess.run([sys.executable, "-c", code + "; os._exit(9)"], cwd=recovery_directory / "1")
    assert (recovery_directory / "1" / "lock").exists()
    user.close_window()

    (recovery_directory / "2").mkdir()
    (recovery_directory / "2" / "now.mc").touch()
    restarted_user = open_window()
    tabs = restarted_user.workspace.tabs
    restarted_user.wait_until(
        lambda: (
            "Cannot recover" in restarted_user.notification_text
            and any(tab.latest_snapshot.is_modified for tab in tabs)
        )
    )
    restarted_user.workspace.activate_tab(
        next(tab for tab in tabs if tab.latest_snapshot.is_modified)
    )
    restarted_user.wait_until_idle()
    assert (restarted_user.simulation, restarted_user.snapshot.path) == (
        unsaved_simulation,
        tmp_path / "board.mc",
    )
    restarted_user.press_keys("Ctrl+Z")
    assert restarted_user.simulation == edited_simulation
    restarted_user.press_keys("Ctrl+Q")
    restarted_user.wait_until(QApplication.activeModalWidget)
    restarted_user.click_dialog_button("Discard")
    assert unsaved_simulation not in [
        load(path) for path in recovery_directory.glob("*/now.mc") if path.stat().st_size
    ]


def test_save_removes_autosaved_board(open_window, tmp_path):
    user = open_window(GLIDER)
    user.click_cell((5, 5))
    user.wait_until(lambda: list(tmp_path.glob("recovery/*/now.mc")))
    user.press_keys("Ctrl+S")
    user.wait_until(lambda: not list(tmp_path.glob("recovery/*/now.mc")))


def block_worker(user):
    """Block the worker, as a long command would, until the returned event is set."""
    release_event = threading.Event()
    user.workspace.submit_action(lambda editor: release_event.wait(30))
    return release_event


def press_keys_without_waiting(*keys):
    for key in keys:
        QTest.keySequence(QApplication.focusWidget(), QKeySequence(key))


def test_save_during_open_does_not_overwrite_previous_file(open_window, tmp_path):
    user = open_window(GLIDER)
    save(load("acorn"), tmp_path / "other.rle")
    release_event = block_worker(user)
    user.window.file_controller.open_without_prompt(tmp_path / "other.rle")
    press_keys_without_waiting("Ctrl+S")
    release_event.set()
    user.wait_until_idle()
    assert load(tmp_path / "board.mc").population == 5


def test_esc_after_save_does_not_cancel_save(open_window, tmp_path):
    user = open_window(GLIDER)
    user.click_cell((5, 5))
    release_event = block_worker(user)
    press_keys_without_waiting("Ctrl+S", "Esc")
    release_event.set()
    user.wait_until_idle()
    assert load(tmp_path / "board.mc").population == 6


def test_failed_copy_leaves_clipboard_unchanged(open_window):
    user = open_window(GLIDER)
    QApplication.clipboard().setText("xs4_33")
    user.press_keys("Ctrl+C")
    assert (user.notification_text, QApplication.clipboard().text()) == (
        "Nothing is selected.",
        "xs4_33",
    )
    user.press_keys("Ctrl+Shift+O")
    assert user.simulation == load("xs4_33")


def test_save_after_run_prompts_before_overwriting_initial_pattern(open_window, tmp_path):
    user = open_window(GLIDER)
    user.click_cell((5, 5))
    user.press_keys("Space")
    user.wait_for_generation(1)
    user.press_keys("Ctrl+S")
    dialog = QApplication.activeModalWidget()
    assert Path(dialog.selectedFiles()[0]) == tmp_path / "board-1.mc"
    dialog.reject()
    user.activate_window()
    user.press_keys("Ctrl+N")
    buttons = QApplication.activeModalWidget().buttons()
    QTest.mouseClick(
        next(button for button in buttons if "Last Edited" in button.text()), LEFT_BUTTON
    )
    user.activate_window()
    assert (load(tmp_path / "board.mc").pattern.cells(), user.cells) == (GLIDER | {(5, 5)}, set())


def test_layout_theme_and_recent_files_persist(open_window, tmp_path):
    user = open_window(GLIDER)
    user.window.action_registry["light"].trigger()
    user.window.dock_manager.docks["Population"].close()
    user.press_keys("L", "Ctrl+Q")
    restarted_user = open_window()
    assert restarted_user.get_cell_colour((0, 0)).name() == "#ffffff"
    assert (
        restarted_user.window.dock_manager.docks["Population"].isVisible(),
        restarted_user.workspace.options.shows_grid,
    ) == (
        False,
        False,
    )
    menu = restarted_user.window.file_controller.recent_menu
    menu.popup(QPoint())
    QTest.mouseClick(menu, LEFT_BUTTON, pos=menu.actionGeometry(menu.actions()[0]).center())
    restarted_user.activate_window()
    assert restarted_user.snapshot.path == tmp_path / "board.mc"


def test_library_searches_pastes_and_opens_patterns(open_window):
    user = open_window(set())
    library = user.window.dock_manager.library_panel
    user.wait_until(lambda: len(library.model.library_items) >= 30)
    user.wait_until(lambda: library.model.get_thumbnail(library.model.library_items[0].path))
    user.press_keys("Ctrl+F")
    user.type_text(library.search_field, "glider")
    user.click_cell((11, 21))
    assert user.cells == translate_cells(GLIDER, 10, 20)
    user.press_keys("Ctrl+Z")
    user.type_text(library.search_field, "corderman 5,206", enter=False)
    assert [entry.name for entry in library.model.library_items] == ["Acorn"]
    user.click_widget(library.open_button)
    assert user.simulation == load("acorn")
    assert user.snapshot.path is None  # So Save cannot overwrite a bundled pattern.


def test_library_lists_user_directories_and_escapes_markup(open_window, tmp_path):
    (tmp_path / "own" / "deep").mkdir(parents=True)
    markup = "<h1>big</h1> [*] &amp;"
    save(load("glider").replace(name=markup, comments=[markup]), tmp_path / "own/deep/a.rle.gz")
    (tmp_path / "own" / "broken.rle").write_bytes(b"\x1f\x8b\0")
    user = open_window()
    user.window.dock_manager.library_panel.add_directory(tmp_path / "own")
    user.close_window()

    user = open_window(tmp_path / "own/deep/a.rle.gz")
    library = user.window.dock_manager.library_panel
    user.wait_until(lambda: "broken.rle" in {entry.name for entry in library.model.library_items})
    user.type_text(library.search_field, "big</", enter=False)
    assert (
        library.description_view.toPlainText()
        == user.window.dock_manager.pattern_panel.comments_field.toPlainText()
        == markup
    )
    assert "&lt;h1&gt;" in library.model.index(0).data(Qt.ItemDataRole.ToolTipRole)
    formats = {
        label.textFormat() for label in user.window.findChildren(QLabel) if "<h1" in label.text()
    }
    assert formats <= {Qt.TextFormat.PlainText}


def test_shortcuts_dialog_lists_keys_without_duplicates(open_window):
    user = open_window()
    user.press_keys("F1")
    dialog_text = user.window.findChild(ShortcutsDialog).text_browser.toPlainText()
    assert all(
        word in dialog_text for word in ("Ctrl+R", "Reset", "F4", "Next Step", "Scale 1:8", "Wheel")
    )
    keys = [key.toString() for action in user.canvas.actions() for key in action.shortcuts()]
    assert len(keys) == len(set(keys))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
@pytest.mark.parametrize("display", [{}, {"DISPLAY": "invalid"}])
def test_missing_display_reports_one_line_error(display):
    display_variables = "DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"
    environment = {
        name: value for name, value in os.environ.items() if name not in display_variables
    }
    result = subprocess.run(
        [sys.executable, "-m", "sparse_life"],
        env=environment | display,
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "display" in result.stderr or (display and "README" in result.stderr)


def test_save_prompts_for_name_if_file_has_second_pattern(open_window, tmp_path):
    text = "x = 3, y = 1, rule = B3/S23\n3o!\nx = 2, y = 2, rule = B3/S23\n2o$2o!\n"
    (tmp_path / "gun.rle").write_text(text)
    user = open_window(tmp_path / "gun.rle")
    user.click_cell((5, 5))
    user.press_keys("Ctrl+S")
    assert Path(QApplication.activeModalWidget().selectedFiles()[0]).name == "gun-edited.rle"
    assert (tmp_path / "gun.rle").read_text() == text


def test_new_clears_notification_and_rule_error(open_window):
    user = open_window("glider")
    panel = user.window.dock_manager.pattern_panel
    user.press_keys("I")
    assert "spaceship" in user.notification_text
    user.type_text(panel.rule_field, "B9/S")
    assert panel.error_label.isVisible()
    user.press_keys("Ctrl+N")
    assert (user.notification_text, panel.rule_field.text(), panel.error_label.isVisible()) == (
        "",
        "B3/S23",
        False,
    )


def test_release_1_recovery_directory_and_settings_are_restored(open_window, tmp_path, monkeypatch):
    shutil.copytree(RELEASE_1, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    user = open_window()
    initial_simulation = load("files/noisy.mc")
    edited_simulation = initial_simulation.advance(5)
    edited_simulation = edited_simulation.replace(
        pattern=edited_simulation.pattern | Pattern([(0, 0)])
    )
    assert (user.simulation, user.snapshot.path) == (
        edited_simulation.advance(5),
        Path("noisy.rle"),
    )
    for expected in edited_simulation, initial_simulation:
        user.press_keys("Ctrl+Z")
        assert user.simulation == expected

    window = user.window
    canvas = user.canvas
    workspace = user.workspace
    assert (
        canvas.theme.board_colour,
        workspace.options.shows_grid,
        workspace.options.shows_changes,
    ) == (
        "#ffffff",
        False,
        True,
    )
    assert (
        window.dock_manager.docks["Population"].isVisible(),
        window.dock_manager.lab_panel.sweep_panel.runs_field.text(),
    ) == (
        False,
        "3",
    )
    assert "777 MB" in window.engine_status.memory_button.text()
    user.wait_until(
        lambda: (
            "Zoë's acorn"
            in {entry.name for entry in window.dock_manager.library_panel.model.library_items}
        )
    )
    window.file_controller.recent_menu.aboutToShow.emit()
    recent_labels = [action.text() for action in window.file_controller.recent_menu.actions()]
    assert recent_labels[-2:] == ["files/noisy.rle", "files/plain.cells"]

    assert "recovered" in user.notification_text
    user.press_keys("Ctrl+N")
    user.click_dialog_button("Discard")
    assert user.notification_text == ""


def test_window_opens_and_paints_while_store_lock_is_held(open_window):
    user = open_window("acorn")
    lock_acquired = threading.Event()
    release_event = threading.Event()

    def hold_store_lock():
        with node_store.lock:
            lock_acquired.set()
            results.append(release_event.wait(60))

    results = []
    lock_thread = threading.Thread(target=hold_store_lock)
    lock_thread.start()
    lock_acquired.wait()
    second_window = MainWindow(
        QSettings(str(user.directory / "other.ini"), QSettings.Format.IniFormat)
    )
    second_window.grab()
    for command_name in "zoom out", "zoom in", "fit":
        user.workspace.execute_command(command_name)
    assert user.is_drawn_alive((1, 0))
    release_event.set()
    lock_thread.join()
    second_window.close_without_prompt()
    second_window.deleteLater()
    assert results == [True]


def test_every_command_has_menu_action(open_window):
    def iter_actions(menu):
        for action in menu.actions():
            yield from iter_actions(action.menu()) if action.menu() else [action]

    window = open_window().window
    menu_actions = [
        action for menu in window.action_registry.menus for action in iter_actions(menu)
    ]
    assert [
        name
        for name in window.workspace.commands
        if window.action_registry[name] not in menu_actions
    ] == []
