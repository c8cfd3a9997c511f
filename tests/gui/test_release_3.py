"""The recovery directories and settings of release 0.3.0 are restored completely."""

import shutil

from helpers import RELEASE_3
from PySide6.QtGui import QKeySequence

from sparse_life import load
from sparse_life.runtime.memory import MEGABYTE, memory_budget

EXPECTED_TITLES = ["*generations.rle", "jvn29.rle", "Zoë's table", "*rule-table"]


def restore_window(open_window, tmp_path, monkeypatch):
    shutil.copytree(RELEASE_3, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    user = open_window()
    user.wait_until(
        lambda: (
            [user.workspace.get_tab_title(tab) for tab in user.workspace.tabs] == EXPECTED_TITLES
        )
    )
    user.wait_until_idle()
    return user


def test_release_3_tabs_are_restored_with_timelines(open_window, tmp_path, monkeypatch):
    user = restore_window(open_window, tmp_path, monkeypatch)
    tabs = user.workspace.tabs
    names = "first-tab", "jvn29", "third-tab", "fourth-tab"
    assert [tab.view.snapshot.simulation for tab in tabs] == [
        load(f"files/{name}.rle") for name in names
    ]
    assert user.workspace.active_tab is tabs[1]
    assert (user.snapshot.speed_level, user.snapshot.step_unit) == (2, 30)
    assert user.snapshot.selection == (-3, -3, 7, 7)
    assert tabs[0].view.bookmarks[0].name == "Here"
    user.workspace.activate_tab(tabs[0])
    user.workspace.submit_action(lambda editor: editor.player.seek_to_generation(3))
    user.wait_for_generation(3)
    assert user.simulation.states == load("files/generations.rle").advance().states


def test_release_3_settings_are_restored(open_window, tmp_path, monkeypatch):
    user = restore_window(open_window, tmp_path, monkeypatch)
    assert user.canvas.theme.board_colour == "#ffffff"
    assert user.workspace.options.shows_lanes
    assert memory_budget.limit_bytes == 900 * MEGABYTE
    assert user.window.action_registry["next"].shortcut() == QKeySequence("J")
    assert user.window.action_registry["script 7119481904e5"].shortcut() == QKeySequence("F9")
    assert user.window.dock_manager.docks["Finder"].isVisible()
