"""Files that change on disk, failed restores, and the lifetime of notifications."""

import threading

import pytest
from helpers import GLIDER
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from sparse_life import Pattern, load, save
from sparse_life.editor import document_io
from sparse_life.editor.workspace import document_worker
from sparse_life.editor.workspace.autosave_directory import AutosaveDirectory
from sparse_life.errors import MemoryLimitError
from sparse_life.geometry import Box
from sparse_life.gui import file_monitor
from sparse_life.runtime.progress import run_checkpoint

BLOCK = {(0, 0), (0, 1), (1, 0), (1, 1)}


@pytest.fixture(autouse=True)
def _shorten_poll_interval(monkeypatch):
    monkeypatch.setattr(file_monitor, "POLL_INTERVAL_MILLISECONDS", 10)


def click_button(user, label):
    user.wait_until(QApplication.activeModalWidget)
    buttons = QApplication.activeModalWidget().buttons()
    button = next(button for button in buttons if label in button.text().replace("&", ""))
    QTest.mouseClick(button, Qt.MouseButton.LeftButton)
    user.activate_window()


def wait_for_tab_labels(user, *expected_labels):
    tab_bar = user.window.tab_strip.tab_bar
    user.wait_until(lambda: tuple(map(tab_bar.tabText, range(tab_bar.count()))) == expected_labels)


def read_cells(path):
    return load(path).pattern.cells()


def quit_and_keep_tabs(user):
    user.press_keys("Ctrl+Q")
    click_button(user, "Keep All")
    user.wait_until(lambda: not user.window.isVisible())


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir() if path.name != "lock"}


def test_two_tabs_on_one_file_keep_both_edits(open_window, tmp_path):
    path = tmp_path / "board.mc"
    user = open_window(GLIDER)
    user.window.file_controller.open_in_new_tab(path)
    user.wait_until_idle()
    user.click_cell((5, 5))
    user.press_keys("Ctrl+S", "Ctrl+Tab")
    user.click_cell((6, 6))
    user.press_keys("Ctrl+S")
    click_button(user, "Cancel")
    assert read_cells(path) == GLIDER | {(5, 5)}
    user.press_keys("Ctrl+S")
    click_button(user, "Replace")
    assert read_cells(path) == GLIDER | {(6, 6)}
    wait_for_tab_labels(user, "board.mc", "board.mc 2 (changed on disk)")
    user.press_keys("Ctrl+Q")

    user = open_window()
    wait_for_tab_labels(user, "board.mc", "board.mc 2 (changed on disk)")
    user.press_keys("Ctrl+Tab")
    assert user.cells == GLIDER | {(5, 5)}
    user.press_keys("Ctrl+S")
    click_button(user, "Save As")
    user.wait_until(QApplication.activeModalWidget)
    user.choose_file(tmp_path / "other.mc")
    wait_for_tab_labels(user, "board.mc", "other.mc")
    assert read_cells(path) == GLIDER | {(6, 6)}


def test_replace_prompts_again_after_concurrent_change(open_window, tmp_path):
    path = tmp_path / "board.mc"
    user = open_window(GLIDER)
    user.click_cell((5, 5))
    save(load("acorn"), path)
    user.press_keys("Ctrl+Q")
    user.click_dialog_button("Save")
    user.wait_until(QApplication.activeModalWidget)
    save(Pattern(BLOCK), path)
    click_button(user, "Replace")
    assert read_cells(path) == BLOCK
    click_button(user, "Replace")
    user.wait_until(lambda: not user.window.isVisible())
    assert read_cells(path) == GLIDER | {(5, 5)}


def test_deleted_file_is_marked_and_saved_again(open_window, tmp_path):
    user = open_window(GLIDER)
    (tmp_path / "board.mc").unlink()
    wait_for_tab_labels(user, "board.mc (deleted on disk)")
    user.press_keys("Ctrl+W")
    user.click_dialog_button("Cancel")
    user.press_keys("Ctrl+S")
    wait_for_tab_labels(user, "board.mc")
    assert read_cells(tmp_path / "board.mc") == GLIDER
    assert user.notification_text == ""


def test_reload_reads_changed_file(open_window, tmp_path):
    user = open_window(GLIDER)
    save(Pattern(BLOCK), tmp_path / "board.mc")
    user.wait_until(lambda: "was changed" in user.notification_text)
    user.click_widget(user.window.notifications.notification_banner.button)
    user.click_dialog_button("Discard")
    wait_for_tab_labels(user, "board.mc")
    assert user.cells == BLOCK


def test_file_argument_reuses_tab_only_if_file_is_unchanged(open_window, tmp_path):
    path = tmp_path / "board.mc"
    open_window(GLIDER).press_keys("Ctrl+Q")
    user = open_window(path)
    wait_for_tab_labels(user, "board.mc")
    user.press_keys("Ctrl+Q")
    user = open_window(BLOCK)
    wait_for_tab_labels(user, "board.mc (changed on disk)", "board.mc 2")
    assert [tab.displayed_snapshot.simulation.pattern.cells() for tab in user.workspace.tabs] == [
        GLIDER,
        BLOCK,
    ]


def test_cancelled_restore_keeps_directory_and_autosave(open_window, tmp_path, monkeypatch):
    user = open_window(GLIDER)
    user.click_cell((5, 5))
    quit_and_keep_tabs(user)
    [directory] = (tmp_path / "recovery").iterdir()
    expected_files = read_files(directory)

    def block_until_cancelled(self, editor):
        while True:
            run_checkpoint()
            threading.Event().wait(0.001)

    def cancel_restore(window, snapshot):
        if snapshot.progress_status and snapshot.progress_status.label == "Restoring a tab":
            window.cancel_current_action()

    def start_and_cancel(window, file):
        window.workspace.snapshot_changed.connect(lambda snapshot: cancel_restore(window, snapshot))
        original_start_session(window, file)

    original_start_session = type(user.window).start_session
    with monkeypatch.context() as patch:
        patch.setattr(document_worker, "_PROGRESS_DELAY_SECONDS", 0)
        patch.setattr(AutosaveDirectory, "restore_tab", block_until_cancelled)
        patch.setattr(type(user.window), "start_session", start_and_cancel)
        user = open_window()
    user.wait_until(
        lambda: user.notification_text.startswith("Cannot recover board.mc: it was cancelled.")
    )
    user.click_cell((1, 1))
    user.wait_until(lambda: {(1, 1)} in map(read_cells, tmp_path.glob("recovery/*/now.mc")))
    quit_and_keep_tabs(user)
    assert read_files(directory) == expected_files
    user = open_window()
    user.wait_until(
        lambda: (
            {tab.displayed_snapshot.title for tab in user.workspace.tabs}
            == {"*board.mc", "*Untitled"}
        )
    )


@pytest.mark.parametrize("choice", ["Retry", "Keep", "Delete"])
def test_restore_over_memory_limit_offers_choices(open_window, tmp_path, monkeypatch, choice):
    def exceed_limit(source):
        raise MemoryLimitError("the limit is exceeded")

    user = open_window(GLIDER)
    user.click_cell((5, 5))
    quit_and_keep_tabs(user)
    [directory] = (tmp_path / "recovery").iterdir()
    with monkeypatch.context() as patch:
        patch.setattr(document_io, "read_file_with_any_rule", exceed_limit)
        user = open_window()
    user.wait_until(lambda: "Memory Limit" in user.notification_text)
    user.click_widget(user.window.notifications.notification_banner.button)
    click_button(user, choice)
    assert directory.exists() == (choice != "Delete")
    assert user.cells == (GLIDER | {(5, 5)} if choice == "Retry" else set())


@pytest.mark.parametrize("key", ["Ctrl+N", "Ctrl+T"])
def test_notification_is_hidden_when_pattern_is_replaced(open_window, tmp_path, key):
    (tmp_path / "a.rle").write_text("x = 1, y = 1, rule = NoSuchRule\no!")
    user = open_window(tmp_path / "a.rle")
    assert "for viewing only" in user.notification_text
    user.press_keys(key)
    assert user.notification_text == ""


def test_background_tab_notification_includes_tab_name(open_window):
    user = open_window(GLIDER)
    user.press_keys("Ctrl+T")
    user.workspace.submit_action(
        lambda editor: editor.show_warning("a warning"), tab=user.workspace.tabs[0]
    )
    user.wait_until(lambda: user.notification_text)
    assert user.notification_text == "In the tab board.mc: a warning."


def test_forum_copy_reports_copied_region(open_window):
    user = open_window(GLIDER | {(9, 9)})
    user.press_keys("Ctrl+Shift+C")
    assert user.notification_text.startswith("Copied the whole pattern")
    user.workspace.submit_action(lambda editor: editor.set_selection(Box(0, 0, 3, 3)))
    user.press_keys("Ctrl+Shift+C")
    assert user.notification_text.startswith("Copied only the selection")


def test_script_status_persists_until_tab_switch(open_window, tmp_path):
    (tmp_path / "a.py").write_text("import golly as g\ng.show('Done')\ng.addlayer()")
    user = open_window(GLIDER)
    user.window.run_script(tmp_path / "a.py")
    user.wait_until(
        lambda: len(user.workspace.tabs) == 2 and not user.window.script_runner._current_execution
    )
    user.wait_until_idle()
    assert user.notification_text == "Done"
    user.press_keys("Ctrl+Tab")
    assert user.notification_text == ""
