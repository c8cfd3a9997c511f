"""Data loss prevention: quits, kills, corrupt recovery data, lossy formats and hung scripts."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import GLIDER, RELEASE_2
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from sparse_life import Pattern, Simulation, load, save
from sparse_life.geometry import Box

RULE_TABLE = "@RULE Mine\n@TABLE\nn_states:3\nneighborhood:Moore\nsymmetries:none\n"


def click_button(user, label):
    user.wait_until(QApplication.activeModalWidget)
    buttons = QApplication.activeModalWidget().buttons()
    button = next(button for button in buttons if label in button.text())
    QTest.mouseClick(button, Qt.MouseButton.LeftButton)
    user.activate_window()


def get_tab_titles(user):
    return [user.workspace.get_tab_title(tab) for tab in user.workspace.tabs]


def read_tab_metadata(tmp_path):
    return [json.loads(path.read_text()) for path in tmp_path.glob("recovery/*/tab.json")]


def simulate_kill(user, tmp_path, is_ready):
    """Wait until `is_ready` accepts the metadata, then close without cleaning up.

    Return the recovery directories, which are in the state that a killed process leaves.
    """
    user.wait_until(lambda: is_ready(read_tab_metadata(tmp_path)))
    user.window.autosave_service._poll_timer.stop()
    user.wait_until(lambda: not user.window.autosave_service._is_writing)
    shutil.copytree(tmp_path / "recovery", tmp_path / "kept", ignore=shutil.ignore_patterns("lock"))
    user.close_window()
    shutil.rmtree(tmp_path / "recovery")
    return list((tmp_path / "kept").rename(tmp_path / "recovery").iterdir())


@pytest.mark.parametrize("is_killed", [False, True])
def test_tab_with_extinct_pattern_is_restored(open_window, tmp_path, is_killed):
    user = open_window(GLIDER)
    user.press_keys("Ctrl+T")
    user.click_cell((3, 3))
    user.press_keys("Space")
    user.wait_for_generation(1)
    if is_killed:
        simulate_kill(user, tmp_path, lambda tabs: any(tab["last_generation"] for tab in tabs))
    else:
        user.press_keys("Ctrl+Q")
        click_button(user, "Keep All")
        user.wait_until(lambda: not user.window.isVisible())
    restarted_user = open_window()
    restarted_user.wait_until(lambda: get_tab_titles(restarted_user) == ["board.mc", "*Untitled"])
    restarted_user.wait_until_idle()
    assert ("recovered" in restarted_user.notification_text) == is_killed
    restarted_user.press_keys("Ctrl+R")
    assert restarted_user.cells == {(3, 3)}


def test_active_tab_step_and_selection_are_restored(open_window):
    user = open_window(GLIDER)
    user.click_cell((7, 7))
    user.workspace.open_tab(load("acorn"))
    user.workspace.submit_action(lambda editor: editor.player.set_speed(2, 30))
    user.press_keys("Ctrl+A", "Ctrl+D", "Ctrl+Shift+Tab", "Ctrl+Q")
    click_button(user, "Keep All")
    user.wait_until(lambda: not user.window.isVisible())
    restarted_user = open_window()
    restarted_user.wait_until(
        lambda: get_tab_titles(restarted_user) == ["*board.mc", "Acorn", "Acorn copy"]
    )
    snapshot = restarted_user.snapshot
    assert (snapshot.title, snapshot.speed_level, snapshot.step_unit) == ("Acorn", 2, 30)
    assert snapshot.selection == load("acorn").bounds


def test_running_tabs_do_not_starve_autosave_of_other_tab(open_window, tmp_path):
    user = open_window(GLIDER)
    for _ in range(3):
        user.workspace.open_tab(load("glider"))
        user.press_keys("Return")
    user.press_keys("Ctrl+T")
    user.click_cell((3, 3))
    user.wait_until(lambda: any(tab["is_modified"] for tab in read_tab_metadata(tmp_path)))
    assert len(read_tab_metadata(tmp_path)) > 1


@pytest.mark.parametrize(
    ("file_name", "old_text", "new_text"),
    [
        ("lock", None, ""),
        ("lock", None, "1\nsparse-life\nanother-computer\nmachine\nboot\n"),
        ("tab.json", '"position": 0', '"position": Infinity'),
        ("tab.json", '"last_generation": 0', '"last_generation": 1e999'),
        ("tab.json", '"generation": 0', '"generation": "0"'),
        ("tab.json", '"unit": 1', '"unit": -1'),
        ("tab.json", None, "[" * 100_000),
        ("path", None, "a\0b"),
    ],
    ids=range(8),
)
def test_board_is_recovered_from_corrupt_directory(
    open_window, tmp_path, file_name, old_text, new_text
):
    user = open_window(GLIDER)
    user.click_cell((7, 7))
    [directory] = simulate_kill(user, tmp_path, lambda tabs: tabs and tabs[0]["is_modified"])
    assert old_text is None or old_text in (directory / file_name).read_text()
    (directory / file_name).write_text(
        new_text
        if old_text is None
        else (directory / file_name).read_text().replace(old_text, new_text)
    )
    restarted_user = open_window()
    assert (restarted_user.cells, restarted_user.snapshot.is_modified) == (GLIDER | {(7, 7)}, True)


def test_board_newer_than_metadata_is_marked_modified(open_window, tmp_path):
    user = open_window(GLIDER)
    user.press_keys("Space")
    [directory] = simulate_kill(
        user, tmp_path, lambda tabs: tabs and tabs[0]["has_run_since_saved"]
    )
    save(newer_simulation := Simulation(Pattern([(5, 5)]), generation=1), directory / "now.mc")
    restarted_user = open_window()
    assert (restarted_user.simulation, restarted_user.snapshot.is_modified) == (
        newer_simulation,
        True,
    )
    restarted_user.press_keys("Ctrl+R")
    assert restarted_user.cells == GLIDER


def test_release_2_recovery_directories_and_settings_are_restored(
    open_window, tmp_path, monkeypatch
):
    shutil.copytree(RELEASE_2, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    user = open_window()
    user.wait_until(lambda: get_tab_titles(user) == ["*generations.rle", "b0.rle", "Zoë's ripples"])
    boards = [tab.view.snapshot.simulation for tab in user.workspace.tabs]
    assert boards == [load(f"files/{name}.rle") for name in ("first-tab", "b0", "rule-file")]
    assert (user.workspace.view.bookmarks[0].name, user.canvas.theme.board_colour) == (
        "Here",
        "#ffffff",
    )
    assert user.window.action_registry["next"].shortcut() == QKeySequence("J")
    assert (
        user.workspace.options.shows_lanes,
        user.window.dock_manager.objects_panel.isVisible(),
    ) == (
        True,
        True,
    )
    user.workspace.submit_action(lambda editor: editor.player.seek_to_generation(4))
    user.wait_for_generation(4)
    assert user.simulation.states == load("files/generations.rle").advance().states


def test_lossy_save_prompts_for_confirmation(open_window, tmp_path):
    save(Pattern(GLIDER), path := tmp_path / "a.cells")
    user = open_window(path)
    original_text = path.read_text()
    user.click_cell((5, 5))
    user.type_text(user.window.dock_manager.pattern_panel.rule_field, "B36/S23")
    user.press_keys("Ctrl+S")
    assert "rule (B36/S23)" in QApplication.activeModalWidget().informativeText()
    assert path.read_text() == original_text
    click_button(user, "Anyway")
    assert (load(path).population, user.snapshot.is_modified) == (6, True)
    user.press_keys("Ctrl+S")
    click_button(user, "Another")
    user.wait_until(QApplication.activeModalWidget)
    user.choose_file(tmp_path / "a")
    assert (load(tmp_path / "a.rle"), user.snapshot.is_modified) == (user.simulation, False)


@pytest.mark.parametrize("rule", ["B3/S23", "Mine"])
def test_save_does_not_discard_embedded_rule_file(open_window, tmp_path, rule):
    (path := tmp_path / "a.rle").write_text(
        text := f"x = 1, y = 1, rule = {rule}\no!\n{RULE_TABLE}"
    )
    user = open_window(path)
    user.type_text(user.window.dock_manager.pattern_panel.rule_field, "B36/S23")
    user.press_keys("Ctrl+S")
    assert Path(QApplication.activeModalWidget().selectedFiles()[0]).name == "a-edited.rle"
    assert path.read_text() == text


@pytest.mark.parametrize(
    ("source", "keeps_globals"),
    [
        ("while True: pass", True),
        ("time.sleep(999)", True),
        ("while True: print('x' * 99)", True),
        ("while True:\n try: time.sleep(9)\n except BaseException: pass", False),
        ("sum(range(10**15))", False),
    ],
)
def test_esc_stops_any_script_and_console_keeps_focus(open_window, source, keeps_globals):
    user = open_window(GLIDER)
    console = user.window.dock_manager.console_panel
    user.press_keys("F12")
    user.wait_until(lambda: console.repl_widget)
    user.type_text(console.repl_widget.input, "import time; kept = 42")
    console._submit_line(f"board.advance()\nprint('begun' * 2)\n{source}")
    user.wait_until(lambda: re.search("begunbegun|x{99}", console.repl_widget.output.toPlainText()))
    user.press_keys("Esc")
    user.wait_until(lambda: "Stopped" in console.repl_widget.output.toPlainText())
    expected_generation = (
        0 if source.startswith("sum") else 1
    )  # It holds the GIL, so it cannot commit.
    assert (user.simulation.generation, QApplication.focusWidget()) == (
        expected_generation,
        console.repl_widget.input,
    )
    user.type_text(
        console.repl_widget.input, "board.pattern = Pattern([(globals().get('kept', 7), 0)])"
    )
    assert user.cells == {(42 if keeps_globals else 7, 0)}


def test_script_working_directory_and_crash_are_isolated_from_window(open_window, tmp_path):
    user = open_window(GLIDER)
    working_directory = Path.cwd()
    console = user.window.dock_manager.console_panel
    (tmp_path / "beside.py").write_text("CELL = 8, 9")
    (tmp_path / "a.py").write_text("from beside import CELL\nsave(Pattern([CELL]), 'out.rle')")
    (tmp_path / "b.py").write_text(
        "import os\nboard.advance()\nos.write(1, b'last\\n')\nos.abort()"
    )
    user.press_keys("F12")
    user.wait_until(lambda: console.repl_widget)
    for name in "a.py", "b.py", "a.py":
        user.window.run_script(tmp_path / name)
    user.wait_until_idle()
    user.wait_until(
        lambda: all(
            text in console.repl_widget.output.toPlainText() for text in ("last", "unexpectedly")
        )
    )
    assert (load(tmp_path / "out.rle").bounds, Path.cwd()) == (Box(8, 9, 1, 1), working_directory)
    assert user.simulation.generation == 0


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_startup_error_without_terminal_opens_dialog(tmp_path):
    (program := tmp_path / "zenity").write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/shown\n')
    program.chmod(0o755)
    display_variables = "DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"
    environment = {
        name: value for name, value in os.environ.items() if name not in display_variables
    }
    code = "from sparse_life.__main__ import open_window; open_window()"
    subprocess.run([sys.executable, "-c", code], env=environment | {"PATH": str(tmp_path)})
    assert "There is no display" in (tmp_path / "shown").read_text()
