"""Golly's scripts in the window."""

from functools import partial
from textwrap import dedent

import pytest
from helpers import GLIDER, translate_cells
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from sparse_life import load


@pytest.fixture
def user(open_window, tmp_path):
    user = open_window(GLIDER)

    def run_script(source, wait=True):
        (tmp_path / "a.py").write_text("import golly as g\n" + dedent(source))
        user.window.run_script(tmp_path / "a.py")
        if wait:
            user.wait_until_idle()

    user.run_script = run_script
    return user


def get_tab_titles(user):
    return [user.workspace.get_tab_title(tab) for tab in user.workspace.tabs]


def test_notification_is_hidden_when_script_replaces_its_pattern(user):
    user.press_keys("I")
    user.wait_until(lambda: "spaceship" in user.notification_text)
    user.run_script("g.new('other')")
    assert not user.cells
    assert user.notification_text == ""


def test_script_is_one_undo_step_in_each_tab(user):
    user.run_script("""
        g.run(4); g.update(); g.setcell(9, 9, 1); g.update()
        g.addlayer(); g.new("second"); g.putcells([0, 0, 1, 0]); g.update(); g.setcell(5, 5, 1)
        g.setbase(10); g.setstep(2); g.select([0, 0, 2, 2])
    """)
    user.wait_until(
        lambda: get_tab_titles(user) == ["*board.mc", "*second"] and len(user.cells) == 3
    )
    assert (user.snapshot.selection, user.snapshot.step_unit) == ((0, 0, 2, 2), 100)
    user.press_keys("Ctrl+Z")
    assert not user.cells
    user.press_keys("Ctrl+Tab")
    assert user.cells == translate_cells(GLIDER, 1, 1) | {(9, 9)}
    user.press_keys("Ctrl+Z")
    assert (user.cells, get_tab_titles(user)[0]) == (GLIDER, "board.mc")


def test_golly_new_detaches_tab_from_file(user):
    user.run_script("g.new('other'); g.setcell(0, 0, 1)")
    assert (user.snapshot.path, get_tab_titles(user)) == (None, ["*other"])
    user.press_keys("Ctrl+Z")
    assert (get_tab_titles(user), user.cells) == (["board.mc"], GLIDER)


def test_script_error_commits_changes(user):
    user.run_script(
        "g.run(4); g.addlayer(); g.setcell(1, 1, 1); g.update(); g.setcell(2, 2, 1)\n1 / 0"
    )
    console = user.window.dock_manager.console_panel
    user.wait_until(
        lambda: console.repl_widget and "line 3" in console.repl_widget.output.toPlainText()
    )
    assert (get_tab_titles(user), user.cells) == (["board.mc", "*Untitled"], {(1, 1), (2, 2)})
    assert user.workspace.tabs[0].latest_snapshot.simulation.generation == 4


def run_until_paused(user, source, source_after_pause=""):
    """Run `source`, then block the script until the file `resume` exists or it is stopped."""
    user.waits_for_scripts = False
    pause = "g.show('paused')\nwhile not os.path.exists('resume'): time.sleep(0.01)"
    user.run_script(f"import os, time\n{source}\n{pause}\n{source_after_pause}")
    user.wait_until(lambda: user.notification_text == "paused")


def wait_for_script_end(user):
    user.wait_until(lambda: not user.window.script_runner.is_running)


def test_esc_commits_as_one_undo_step(user):
    run_until_paused(user, "g.setcell(8, 8, 1); g.update(); g.setcell(9, 9, 1)")
    assert user.cells == GLIDER | {(8, 8)}
    user.press_keys("Esc")
    wait_for_script_end(user)
    assert user.cells == GLIDER | {(8, 8), (9, 9)}
    user.press_keys("Ctrl+Z")
    assert (user.cells, user.snapshot.undo_label, get_tab_titles(user)) == (
        GLIDER,
        None,
        ["board.mc"],
    )


def test_stop_button_commits_and_unlocks(user):
    run_until_paused(user, "g.setcell(9, 9, 1); print('partial', end='')")
    user.wait_until(lambda: user.snapshot.progress_status)
    user.window.notifications.progress_banner.button.click()
    console = user.window.dock_manager.console_panel
    user.wait_until(
        lambda: (
            console.repl_widget and "partial\nStopped" in console.repl_widget.output.toPlainText()
        )
    )
    user.press_keys("Space")
    assert (user.snapshot.progress_status, user.simulation.generation) == (None, 1)
    user.press_keys("Ctrl+Z")
    assert user.cells == GLIDER | {(9, 9)}


def test_updates_add_one_timeline_event(user):
    user.run_script("for i in range(20): g.run(4); g.setcell(-9, 3 * i, 1); g.update()")
    assert [event.generation for event in user.snapshot.latest_event.iter_history()] == [80, 0]


def test_tab_titles_and_autosave_update_while_script_runs(user):
    run_until_paused(
        user, "g.setname('first'); g.addlayer(); g.new('second'); g.setcell(7, 7, 1); g.update()"
    )
    assert get_tab_titles(user) == ["*first", "*second"]
    iter_recovery_files = partial(user.directory.glob, "recovery/*/now.mc")
    user.wait_until(
        lambda: any(load(path).pattern.cells() == {(7, 7)} for path in iter_recovery_files())
    )


@pytest.mark.parametrize("keys", ["Ctrl+Q", "Ctrl+W"])
def test_close_prompts_for_uncommitted_changes(user, keys):
    run_until_paused(user, "g.setcell(9, 9, 1)")
    user.press_keys(keys)
    user.wait_until(QApplication.activeModalWidget)
    assert "Save the changes" in QApplication.activeModalWidget().text()
    assert user.cells == GLIDER | {(9, 9)}


def test_locked_tab_rejects_edits(user):
    user.click_cell((4, 4))
    run_until_paused(user, "g.setcell(9, 9, 1)")
    for edit in (
        partial(user.click_cell, (5, 5)),
        partial(user.window.file_controller.open_file, "block"),
        partial(user.window.file_controller.open_without_prompt, "block"),
        *(partial(user.press_keys, keys) for keys in ("Ctrl+Z", "Ctrl+N", "Space", "Return")),
    ):
        user.window.notifications.notification_banner.hide()
        edit()
        user.wait_until_idle()
        assert "script is using this tab" in user.notification_text
    (user.directory / "resume").touch()
    wait_for_script_end(user)
    assert (user.cells, user.simulation.generation) == (GLIDER | {(4, 4), (9, 9)}, 0)


@pytest.mark.parametrize("rename", ["", "g.setname('renamed', 1); g.update()"])
def test_script_sees_edits_made_before_it_locks_a_tab(user, rename):
    other_tab = user.workspace.open_tab()
    user.press_keys("Ctrl+Tab")
    run_until_paused(user, "", f"{rename}\ng.setlayer(1); g.setcell(0, 0, 1); g.setlayer(0)")
    user.press_keys("Ctrl+Tab")
    user.click_cell((2, 2))
    (user.directory / "resume").touch()
    wait_for_script_end(user)
    assert user.workspace.active_tab is other_tab
    assert (user.cells, get_tab_titles(user)[1]) == (
        {(0, 0), (2, 2)},
        "*renamed" if rename else "*Untitled",
    )
    user.press_keys("Ctrl+Z")
    assert user.cells == {(2, 2)}


def test_changes_to_closed_tab_open_new_tab(user):
    other_tab = user.workspace.open_tab()
    user.press_keys("Ctrl+Tab")
    run_until_paused(user, "", "g.setlayer(1); g.setcell(0, 0, 1)")
    user.workspace.close_tab(other_tab)
    (user.directory / "resume").touch()
    wait_for_script_end(user)
    assert (user.cells, get_tab_titles(user)) == ({(0, 0)}, ["board.mc", "*Untitled"])


def test_temporary_layer_closes_without_a_prompt(user):
    user.run_script("g.addlayer(); g.setcell(1, 1, 1); g.update(); g.dellayer()")
    assert (get_tab_titles(user), QApplication.activeModalWidget()) == (["board.mc"], None)


def test_script_receives_prompt_response_keys_and_clicks(user):
    user.run_script(
        """
        seen = [g.getstring("How many?", "3")]
        g.getevent(); g.show("listening")
        while len(seen) < 5:
            seen += filter(None, [g.getevent()])
        g.setclipstr("|".join([*seen, g.getxy()]))
        """,
        wait=False,
    )
    user.wait_until(QApplication.activeModalWidget)
    QApplication.activeModalWidget().accept()
    user.window.activateWindow()
    user.wait_until(lambda: user.notification_text == "listening" and user.window.isActiveWindow())
    QTest.keySequence(user.canvas, QKeySequence("Space"))
    user.click_cell((5, 4))
    expected = "3|key space none|kup space|click 5 4 left none|mup left|5 4"
    user.wait_until(lambda: QApplication.clipboard().text() == expected)
    assert (user.cells, user.simulation.generation) == (GLIDER, 0)


def test_recent_script_shortcut_and_clipboard_script_run(user):
    user.run_script("g.run(4)")
    [command_name] = (
        action_name
        for action_name, (path, _) in user.window.action_registry.get_action_paths().items()
        if path.endswith("a.py")
    )
    user.window.action_registry.rebind_shortcut(command_name, QKeySequence("Ctrl+J"))
    user.press_keys("Ctrl+J")
    assert user.simulation.generation == 8
    QApplication.clipboard().setText("import golly\r\ngolly.reset()\r\n")
    user.workspace.execute_command("script on clipboard")
    user.wait_until_idle()
    assert user.simulation.generation == 0
